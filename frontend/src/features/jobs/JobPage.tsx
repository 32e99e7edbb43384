import { Anchor, Code, Group, Stack } from "@mantine/core";
import { Link, useParams } from "react-router";
import { api, type Schemas } from "../../api/client";
import { useCells } from "../../live/CellContext";
import { Fold } from "../../ui/controls";
import { Loaded } from "../../ui/feedback";
import { dateTime, plural } from "../../ui/format";
import { Page, Panel } from "../../ui/layout";
import { SourceBadge } from "../../ui/badges";
import { TrialsTable } from "../results/TrialsTable";
import { DemonstrationsTable } from "../touch/DemonstrationsTable";
import { Curves } from "./Curves";
import { JobLog } from "./JobLog";
import { Retry } from "./Retry";
import {
  CancelButton,
  isActive,
  JOB_POLL_MS,
  jobDuration,
  JobLinks,
  JobProgress,
  JobState,
  RecordingLinks,
} from "./status";

function choices(request: Schemas["Job"]["request"]): string {
  if (request.kind === "retract") return "straight out";
  if (request.kind === "commission") return `set-up step ${request.step}`;
  if (request.kind === "tune") return `the newest ${request.pieces} pieces at most`;
  if (request.kind === "import") return plural(request.files.length, "file");
  if (request.kind === "rehearse") return `${request.trials} a lighting at ${request.speed_mm_s} mm/s`;
  const seam = request.skill === "seam";
  switch (request.kind) {
    case "train":
      return `budget ${request.budget}${seam ? "" : `, ${plural(request.arms!, "arm")}, method ${request.method}`}`;
    case "teach":
      return seam ? `method ${request.method}` : `${request.weights_job_id ? "trained" : "shipped"} weights`;
    case "run":
      return seam ? `${request.count} at ${request.speed_mm_s} mm/s` : plural(request.count!, "insertion");
    case "demonstrate":
      return `${request.count} by ${request.by === "person" ? "a person" : "the policy"}`;
    case "lineup":
      return plural(request.arms!, "arm");
  }
}

function settings({ request, seed }: Schemas["Job"]): string {
  const pace = "realtime" in request ? (request.realtime ? ", real time" : ", as fast as possible") : "";
  return `${choices(request)}${pace}, seed ${seed}`;
}

function JobDetail({ job }: { job: Schemas["Job"] }) {
  const { choose } = useCells();
  const took = jobDuration(job);
  return (
    <Page
      title={job.title}
      back={{ to: "/jobs", label: "Jobs" }}
      about={`Job ${job.number} · asked by ${job.requested_by} on ${dateTime(job.created_at)} · ${settings(job)}`}
      actions={
        <>
          <CancelButton job={job} />
          <Retry job={job} />
        </>
      }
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
              <Anchor component={Link} to="/" onClick={() => choose(job.cell_id!)} size="sm">
                Watch live
              </Anchor>
            )}
            <JobLinks job={job} />
            <RecordingLinks job={job} />
            {job.files.map(({ name }) => (
              <Anchor key={name} href={`/api/jobs/${job.id}/files/${name}`} download size="sm">
                {name}
              </Anchor>
            ))}
          </Group>
          <Fold label="Exact request">
            <Code block tabIndex={0}>
              {JSON.stringify({ ...job.request, seed: job.seed }, null, 2)}
            </Code>
          </Fold>
        </Stack>
      </Panel>
      <Curves job={job} />
      <JobLog job={job} />
      {job.kind === "demonstrate" && <DemonstrationsTable filter={{ job_id: job.id }} />}
      {job.kind === "train" && job.part_id && <DemonstrationsTable filter={{ trained_by: job.id }} />}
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
