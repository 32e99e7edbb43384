import { Code, Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import { api, PAGED, type Schemas } from "../../api/client";
import { useRole } from "../../shell/role";
import { Fold } from "../../ui/controls";
import { Loaded, More } from "../../ui/feedback";
import { dateTime } from "../../ui/format";
import { Page, Panel, Row, Rows } from "../../ui/layout";
import { NotForYou } from "./AdminPage";

function Entry({ entry }: { entry: Schemas["AuditEntry"] }) {
  return (
    <Row>
      <Text size="sm" c="dimmed" w={170}>
        {dateTime(entry.time)}
      </Text>
      <Text size="sm" fw={560} w={200}>
        {entry.user}
        <Text span display="block" size="xs" c="dimmed">
          {entry.via}
        </Text>
      </Text>
      <Text component="div" size="sm" flex="1 1 260px">
        <b>{entry.action}</b> {entry.subject}
        {entry.refusal && <Text size="sm" c="var(--bad)">{`Refused: ${entry.refusal}`}</Text>}
        {entry.details && (
          <Fold label="Request">
            <Code>{entry.details}</Code>
          </Fold>
        )}
      </Text>
    </Row>
  );
}

function Log() {
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed.trim(), 250);
  const log = api.useInfiniteQuery(
    "get",
    "/api/audit",
    { params: { query: { search } } },
    { ...PAGED, placeholderData: keepPreviousData },
  );
  const entries = log.data?.pages.flatMap((page) => page.items);
  return (
    <>
      <TextInput
        type="search"
        label="Search by person, action, part or job"
        maw={420}
        maxLength={120}
        value={typed}
        onChange={(event) => setTyped(event.target.value)}
      />
      <Panel title="Newest first" flush>
        <Loaded query={{ data: entries, error: log.error }}>
          {(rows) => (
            <Rows empty="No entry matches. Try fewer letters.">
              {rows.map((entry) => (
                <Entry key={entry.id} entry={entry} />
              ))}
            </Rows>
          )}
        </Loaded>
        <More query={log} />
      </Panel>
    </>
  );
}

export function AuditPage() {
  const reason = useRole("engineer");
  return (
    <Page title="Audit log" about="Who moved, changed or released what, and what was refused.">
      {reason ? <NotForYou reason={reason} /> : <Log />}
    </Page>
  );
}
