import { Group, Stack, Text } from "@mantine/core";
import { api, type Schemas } from "../../api/client";
import { quantity } from "../../ui/format";
import { OutcomeMark, outcomeName } from "../results/outcomes";
import classes from "./operate.module.css";

const SHOWN = 20;

const summary = (trial: Schemas["Trial"]) =>
  `${outcomeName(trial.failure)}, ${quantity(trial.cycle_s, 1, "s")}, peak ${quantity(trial.peak_force_n, 1, "N")}`;

export function RecentOutcomes({ job }: { job: Schemas["Job"] }) {
  const { data } = api.useQuery("get", "/api/trials", {
    params: { query: { job_id: job.id, limit: SHOWN } },
  });
  const trials = data?.items ?? [];
  const [last] = trials;
  return (
    <Stack gap={6}>
      <Group justify="space-between" fz="xs" c="dimmed">
        <span>{job.kind === "teach" ? "Proof insertions" : "Recent insertions"}</span>
        <span>
          {job.successes} of {job.trials} seated
        </span>
      </Group>
      <ol className={classes.outcomes} aria-label="Recent outcomes">
        {trials.toReversed().map((trial) => (
          <li key={trial.id} title={`${trial.number}. ${summary(trial)}`}>
            <OutcomeMark trial={trial} />
          </li>
        ))}
      </ol>
      {last && (
        <Text size="xs" c="dimmed">
          Last: {summary(last)}. {last.advice}
        </Text>
      )}
    </Stack>
  );
}
