/** "Will it work?": the part's newest rehearsal, and the button that starts one. */

import { Checkbox, Group, SimpleGrid, Stack, Table, Text } from "@mantine/core";
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, fieldErrors, http, type Schemas } from "../../api/client";
import { useStartJob } from "../../api/useStartJob";
import { useRole } from "../../shell/role";
import { SourceBadge } from "../../ui/badges";
import { ActionButton, Fold, NumberField } from "../../ui/controls";
import { Problem } from "../../ui/feedback";
import { dateTime, percent, quantity } from "../../ui/format";
import { Figure, Figures, Panel } from "../../ui/layout";
import { CancelButton, isActive, JOB_POLL_MS, JobProgress } from "../jobs/status";
import { outcomeName, type Outcome } from "../results/outcomes";
import { seatedText } from "../results/Summary";

const MOST_LIGHTINGS = 12;
const SETTINGS = [
  { key: "trials", label: "Pieces a lighting", unit: undefined },
  { key: "speed_mm_s", label: "Speed", unit: "mm/s" },
  { key: "offset_mm", label: "Off by up to", unit: "mm" },
  { key: "yaw_deg", label: "Turned by up to", unit: "°" },
] as const;

function trouble({ refused, failures }: Schemas["LightingOutcome"]) {
  const causes = Object.entries(failures).map(
    ([cause, count]) => `${outcomeName(cause as Outcome)}: ${count}`,
  );
  return refused ? `Teach refused. ${refused}` : causes.join(", ");
}

function Found({ job }: { job: Schemas["Job"] }) {
  const size = job.files[0]?.size;
  const { data } = useQuery({
    queryKey: ["rehearsal", job.id, size],
    queryFn: async () =>
      (await http.GET("/api/jobs/{job_id}/rehearsal", { params: { path: { job_id: job.id } } })).data!,
    enabled: !!size,
    placeholderData: keepPreviousData,
  });
  if (!data || job.request.kind !== "rehearse") return null;
  const { overall, lightings, outdated } = data;
  const { speed_mm_s, offset_mm, yaw_deg } = job.request;
  return (
    <>
      <Stack p="md">
        {" "}
        <Problem error={outdated && "The part has been changed since this rehearsal. Rehearse it again."} />
        <Figures>
          <Figure
            label="Expected success"
            note={`95% interval: ${overall.interval.map(percent).join(" to ")}`}
          >
            {percent(overall.successes / overall.trials)}
          </Figure>
          <Figure label="Mean cycle" note={`At ${speed_mm_s} mm/s`}>
            {quantity(overall.mean_cycle_s, 2, "s")}
          </Figure>
          <Figure label="Peak force">{quantity(overall.peak_force_n, 1, "N")}</Figure>
          <Figure label="False successes">{overall.false_successes}</Figure>
        </Figures>
      </Stack>
      <Table>
        <Table.Thead>
          <Table.Tr>
            <Table.Th>Lighting</Table.Th>
            {["Seated", "Mean cycle", "Teaching"].map((heading) => (
              <Table.Th key={heading} className="numeric">
                {heading}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {lightings.map((row) => (
            <Table.Tr key={row.lighting.name}>
              <Table.Td style={{ overflowWrap: "anywhere" }}>
                {row.lighting.name}
                <Text size="xs" c="var(--bad)">
                  {trouble(row)}
                </Text>
              </Table.Td>
              <Table.Td className="numeric">{seatedText(row)}</Table.Td>
              <Table.Td className="numeric">{quantity(row.mean_cycle_s, 2, "s")}</Table.Td>
              <Table.Td className="numeric">{quantity(row.teach_s, 0, "s")}</Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
      <Text size="xs" c="dimmed" px="md" pt="sm">
        Job {job.number}, {dateTime(job.created_at)}. Pieces started up to {offset_mm} mm off and {yaw_deg}°
        turned. A real cell may do worse than its simulation.
      </Text>
    </>
  );
}

export function Rehearsal({ part_id }: { part_id: number }) {
  const job = api.useQuery(
    "get",
    "/api/jobs",
    { params: { query: { kind: "rehearse", part_id, limit: 1 } } },
    { refetchInterval: ({ state }) => !!state.data?.items.some(isActive) && JOB_POLL_MS },
  ).data?.items[0];
  const lightings = api.useQuery("get", "/api/lightings").data ?? [];
  const [settings, setSettings] = useState({ trials: 20, speed_mm_s: 5, offset_mm: 5, yaw_deg: 5 });
  const [picked, setPicked] = useState<number[]>();
  const start = useStartJob();
  const lighting_ids = picked ?? lightings.slice(0, MOST_LIGHTINGS).map(({ id }) => id);
  const errors = fieldErrors(start.error);
  const refusal = useRole("operator") ?? (lighting_ids.length ? null : "Choose a lighting first.");
  return (
    <Panel title="Will it work?" aside={<SourceBadge simulated />} flush>
      {job && <Found key={job.id} job={job} />}
      <Stack p="md" gap="sm">
        {!job && (
          <Text size="sm" c="dimmed">
            Teaches this part and inserts new pieces under each lighting, in simulation. No cell moves.
          </Text>
        )}
        {job && job.state !== "succeeded" && <JobProgress job={job} />}
        <Problem error={start.error} />
        {job && isActive(job) ? (
          <CancelButton job={job} w="fit-content" />
        ) : (
          <>
            <Fold label="Lightings and pieces" forced={Object.keys(errors).length > 0}>
              <Stack gap="sm">
                <Checkbox.Group
                  label="Lightings"
                  value={lighting_ids.map(String)}
                  onChange={(ids) => setPicked(ids.map(Number))}
                >
                  <Group>
                    {lightings.map(({ id, name }) => (
                      <Checkbox key={id} value={String(id)} label={name} />
                    ))}
                  </Group>
                </Checkbox.Group>
                <SimpleGrid cols={{ base: 2, sm: 4 }} spacing="sm">
                  {SETTINGS.map(({ key, ...field }) => (
                    <NumberField
                      key={key}
                      {...field}
                      error={!!errors[key]}
                      value={settings[key]}
                      onChange={(value) => setSettings({ ...settings, [key]: value })}
                    />
                  ))}
                </SimpleGrid>
              </Stack>
            </Fold>
            <ActionButton
              w="fit-content"
              variant={job ? "default" : "filled"}
              refusal={refusal}
              loading={start.isPending}
              onClick={() => start.mutate({ kind: "rehearse", part_id, lighting_ids, ...settings })}
            >
              {job ? "Rehearse again" : "Rehearse"}
            </ActionButton>
          </>
        )}
      </Stack>
    </Panel>
  );
}
