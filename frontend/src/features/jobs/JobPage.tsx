import { Anchor, Group, Stack } from "@mantine/core";
import { Link, useParams } from "react-router";
import { api, type Schemas } from "../../api/client";
import { Loaded } from "../../ui/feedback";
import { dateTime } from "../../ui/format";
import { Page, Panel } from "../../ui/layout";
import { SourceBadge } from "../../ui/badges";
import { TrialsTable } from "../results/TrialsTable";
import { Curves } from "./Curves";
import { JobLog } from "./JobLog";
import { CancelButton, isActive, JOB_POLL_MS, jobDuration, JobLinks, JobProgress, JobState } from "./status";

function settings({ request, seed }: Schemas["Job"]): string {
  if (request.kind === "train") return `seed ${seed}, budget ${request.budget}`;
  const own =
    request.kind === "run" ? `${request.count} at ${request.speed_mm_s} mm/s` : `method ${request.method}`;
  return `${own}, ${request.realtime ? "real time" : "as fast as possible"}, seed ${seed}`;
}

function JobDetail({ job }: { job: Schemas["Job"] }) {
  const took = jobDuration(job);
  return (
    <Page
      title={job.title}
      back={{ to: "/jobs", label: "Jobs" }}
      about={`Job ${job.number} · asked by ${job.requested_by} on ${dateTime(job.created_at)} · ${settings(job)}`}
      actions={<CancelButton job={job} />}
    >
      <Panel
        title="Status"
        aside={
          <Group gap="xs">
            {took && `Took ${took}`}
            <SourceBadge simulated={job.simulated} />
            <JobState job={job} />
          </Group>
        }
      >
        <Stack gap="sm">
          <JobProgress job={job} />
          <Group className="links">
            {isActive(job) && job.cell_id && (
              <Anchor component={Link} to="/" size="sm">
                Watch live
              </Anchor>
            )}
            <JobLinks job={job} />
            {job.files.map(({ name }) => (
              <Anchor key={name} href={`/api/jobs/${job.id}/files/${name}`} download size="sm">
                {name}
              </Anchor>
            ))}
          </Group>
        </Stack>
      </Panel>
      <Curves job={job} />
      <JobLog job={job} />
      {job.trials > 0 && <TrialsTable title="Trials" filter={{ job_id: job.id }} />}
    </Page>
  );
}

export function JobPage() {
  const job = api.useQuery(
    "get",
    "/api/jobs/{job_id}",
    { params: { path: { job_id: useParams().jobId! } } },
    { refetchInterval: ({ state }) => !!state.data && isActive(state.data) && JOB_POLL_MS },
  );
  return <Loaded query={job}>{(data) => <JobDetail job={data} />}</Loaded>;
}
