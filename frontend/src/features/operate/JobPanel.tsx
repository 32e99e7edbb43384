import { Anchor, Group, Stack, Text } from "@mantine/core";
import { Link } from "react-router";
import type { Schemas } from "../../api/client";
import { Panel } from "../../ui/layout";
import { CancelButton, isActive, JobLinks, JobProgress, JobState } from "../jobs/status";
import classes from "./operate.module.css";
import { RecentOutcomes } from "./RecentOutcomes";

export function JobPanel({ job }: { job: Schemas["Job"] }) {
  return (
    <Panel
      title={isActive(job) ? "Current job" : "Last job"}
      aside={<JobState job={job} />}
      className={classes.job}
    >
      <Stack gap="sm" flex={1}>
        <Text size="sm" fw={560} style={{ overflowWrap: "anywhere" }}>
          {job.title}
        </Text>
        <JobProgress job={job} />
        {job.trials > 0 && <RecentOutcomes job={job} />}
        <Group justify="space-between" gap="xs" mt="auto" mih={26}>
          <Group gap="md">
            <JobLinks job={job} />
            <Anchor component={Link} to={`/jobs/${job.id}`} size="sm">
              Log
            </Anchor>
          </Group>
          <CancelButton job={job} size="compact-sm" />
        </Group>
      </Stack>
    </Panel>
  );
}
