import { Anchor, Group, NativeSelect, Table, Text } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { api, PAGED, type Schemas } from "../../api/client";
import type { paths } from "../../api/schema";
import { Loaded, More } from "../../ui/feedback";
import { dateTime, quantity } from "../../ui/format";
import { Panel } from "../../ui/layout";
import { OutcomeMark, outcomeName, OUTCOMES, startText, type Outcome } from "./outcomes";

type Filter = NonNullable<paths["/api/trials"]["get"]["parameters"]["query"]>;

function TrialRow({ trial }: { trial: Schemas["Trial"] }) {
  return (
    <Table.Tr>
      <Table.Td style={{ whiteSpace: "nowrap" }}>
        <Group gap={6} wrap="nowrap" title={trial.advice ?? undefined}>
          <OutcomeMark trial={trial} />
          {outcomeName(trial.failure)}
          {trial.attempt && (
            <Text span size="xs" c="dimmed">
              {trial.piece_serial ?? `piece ${trial.number}`}
              {trial.attempt > 1 && `, attempt ${trial.attempt}`}
            </Text>
          )}
          {trial.first_outcome && (
            <Text span size="xs" c="dimmed">
              corrected
            </Text>
          )}
        </Group>
      </Table.Td>
      <Table.Td className="numeric">{quantity(trial.cycle_s, 2, "s")}</Table.Td>
      <Table.Td className="numeric">{quantity(trial.peak_force_n, 1, "N")}</Table.Td>
      <Table.Td className="numeric">{quantity(trial.depth_mm, 1, "mm")}</Table.Td>
      <Table.Td className="numeric">{startText(trial)}</Table.Td>
      <Table.Td className="numeric">
        <Anchor component={Link} to={`/jobs/${trial.job_id}`} inherit c="inherit" title="Open its job">
          {dateTime(trial.started_at)}
        </Anchor>
      </Table.Td>
      <Table.Td className="numeric">
        <Anchor component={Link} to={`/trials/${trial.id}`} inherit>
          {trial.has_recording ? "Replay" : "Open"}
        </Anchor>
        {trial.has_recording && (
          <Anchor href={`/api/trials/${trial.id}/recording`} download inherit ml="md">
            <IconDownload size={14} style={{ verticalAlign: -2 }} /> MCAP
          </Anchor>
        )}
      </Table.Td>
    </Table.Tr>
  );
}

export function TrialsTable({ title, filter }: { title: string; filter: Filter }) {
  const [shown, setShown] = useState<Outcome | "all" | "unseated">("all");
  const query = {
    ...filter,
    ...(shown === "unseated" ? { success: false } : shown !== "all" && { outcome: shown }),
  };
  const trials = api.useInfiniteQuery(
    "get",
    "/api/trials",
    { params: { query } },
    { ...PAGED, placeholderData: keepPreviousData },
  );
  const toggle = (
    <NativeSelect
      aria-label="Outcome"
      my={2}
      data={[
        { value: "all", label: "All outcomes" },
        { value: "unseated", label: "All but seated" },
        ...OUTCOMES.map((value) => ({ value, label: outcomeName(value) })),
      ]}
      value={shown}
      onChange={(event) => setShown(event.target.value as typeof shown)}
    />
  );
  return (
    <Panel title={title} aside={toggle} flush>
      <Loaded query={trials}>
        {({ pages }) =>
          pages[0]?.items.length ? (
            <Table verticalSpacing={7}>
              <Table.Thead>
                <Table.Tr>
                  <Table.Th>Outcome</Table.Th>
                  {["Cycle", "Peak force", "Depth", "Start offset x, y", "Started", "Recording"].map(
                    (heading) => (
                      <Table.Th key={heading} className="numeric">
                        {heading}
                      </Table.Th>
                    ),
                  )}
                </Table.Tr>
              </Table.Thead>
              <Table.Tbody>
                {pages
                  .flatMap((page) => page.items)
                  .map((trial) => (
                    <TrialRow key={trial.id} trial={trial} />
                  ))}
              </Table.Tbody>
            </Table>
          ) : (
            <Text size="sm" c="dimmed" p="md">
              {shown === "all" ? "No trials." : "No trial ended that way."}
            </Text>
          )
        }
      </Loaded>
      <More query={trials} />
    </Panel>
  );
}
