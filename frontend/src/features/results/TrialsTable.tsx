import { Anchor, Group, Switch, Table, Text } from "@mantine/core";
import { IconDownload } from "@tabler/icons-react";
import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { api, PAGED, type Schemas } from "../../api/client";
import type { paths } from "../../api/schema";
import { Loaded, More } from "../../ui/feedback";
import { dateTime, NONE, quantity } from "../../ui/format";
import { Panel } from "../../ui/layout";
import { OutcomeMark, outcomeName } from "./outcomes";

type Filter = NonNullable<paths["/api/trials"]["get"]["parameters"]["query"]>;

function TrialRow({ trial }: { trial: Schemas["Trial"] }) {
  return (
    <Table.Tr>
      <Table.Td style={{ whiteSpace: "nowrap" }}>
        <Group gap={6} wrap="nowrap" title={trial.advice ?? undefined}>
          <OutcomeMark trial={trial} />
          {outcomeName(trial.failure)}
        </Group>
      </Table.Td>
      <Table.Td className="numeric">{quantity(trial.cycle_s, 2, "s")}</Table.Td>
      <Table.Td className="numeric">{quantity(trial.peak_force_n, 1, "N")}</Table.Td>
      <Table.Td className="numeric">{quantity(trial.depth_mm, 1, "mm")}</Table.Td>
      <Table.Td className="numeric">
        {trial.start_offset_mm
          ? `${trial.start_offset_mm.map((mm) => quantity(mm, 1, "")).join(", ")} mm`
          : NONE}
      </Table.Td>
      <Table.Td className="numeric">
        <Anchor component={Link} to={`/jobs/${trial.job_id}`} inherit c="inherit" title="Open its job">
          {dateTime(trial.started_at)}
        </Anchor>
      </Table.Td>
      <Table.Td className="numeric">
        {trial.has_recording ? (
          <>
            <Anchor component={Link} to={`/trials/${trial.id}`} inherit mr="md">
              Replay
            </Anchor>
            <Anchor href={`/api/trials/${trial.id}/recording`} download inherit>
              <IconDownload size={14} style={{ verticalAlign: -2 }} /> MCAP
            </Anchor>
          </>
        ) : (
          NONE
        )}
      </Table.Td>
    </Table.Tr>
  );
}

export function TrialsTable({ title, filter }: { title: string; filter: Filter }) {
  const [failedOnly, setFailedOnly] = useState(false);
  const query = failedOnly ? { ...filter, success: false } : filter;
  const trials = api.useInfiniteQuery(
    "get",
    "/api/trials",
    { params: { query } },
    { ...PAGED, placeholderData: keepPreviousData },
  );
  const toggle = (
    <Switch
      size="xs"
      label="Failures only"
      checked={failedOnly}
      onChange={(event) => setFailedOnly(event.target.checked)}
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
              {failedOnly ? "No trial has failed." : "No trials."}
            </Text>
          )
        }
      </Loaded>
      <More query={trials} />
    </Panel>
  );
}
