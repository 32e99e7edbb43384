/** How a job stands, shown alike on every page. */

import { Anchor, Group, Progress, Stack, Text, type ButtonProps } from "@mantine/core";
import { Link } from "react-router";
import { guideUrl, resultUrl } from "../../api/catalog";
import { api, refresh, type Schemas } from "../../api/client";
import { StateBadge, type Tone } from "../../ui/badges";
import { ActionButton } from "../../ui/controls";
import { notifyFailure, Problem } from "../../ui/feedback";
import { duration, words } from "../../ui/format";
import { productionUrl } from "../production/readiness";

type Job = Schemas["Job"];

/** Progress within a job is not announced, so pages that show it poll. */
export const JOB_POLL_MS = 1000;

const TONES: Record<Job["state"], Tone> = {
  queued: "plain",
  running: "active",
  succeeded: "good",
  cancelled: "plain",
  stopped: "caution",
  failed: "bad",
  interrupted: "bad",
};

export const isActive = (job: Job) => job.state === "queued" || job.state === "running";

export const isProduction = ({ request }: Job) => request.kind === "run" && !!request.production;

export const isJogged = (job: Job) =>
  isActive(job) && job.request.kind === "demonstrate" && job.request.by === "person";

export function jobDuration({ started_at, ended_at }: Job): string | null {
  return started_at && ended_at && duration((Date.parse(ended_at) - Date.parse(started_at)) / 1000);
}

export function JobState({ job }: { job: Job }) {
  return (
    <StateBadge tone={TONES[job.state]}>
      {isActive(job) && job.cancel_requested ? "Cancelling" : words(job.state)}
    </StateBadge>
  );
}

/** Stage, progress and time left; or once the job has ended, how it did. */
export function JobProgress({ job }: { job: Job }) {
  if (TONES[job.state] === "bad") return <Problem error={job.message} />;
  if (!isActive(job)) return <Text size="sm">{job.message}</Text>;
  return (
    <Stack gap={6}>
      <Text size="sm">{job.stage}</Text>
      <Progress value={100 * job.fraction} size={6} transitionDuration={0} aria-label="Progress" />
      <Group justify="space-between" fz="xs" c="dimmed">
        <span>{Math.floor(100 * job.fraction)}%</span>
        {job.time_left_s !== null && <span>About {duration(job.time_left_s)} left</span>}
      </Group>
    </Stack>
  );
}

/** Links to what the job made. */
export function JobLinks({ job }: { job: Job }) {
  const { part_id, lighting_id } = job;
  return (
    <>
      {job.skill === "touch" && job.kind !== "run" && part_id && lighting_id && (
        <Anchor component={Link} to={guideUrl({ part_id, lighting_id })} size="sm">
          {isJogged(job) ? "Jog controls" : "Touch steps"}
        </Anchor>
      )}
      {job.kind === "teach" && job.recipe_id && (
        <Anchor component={Link} to={`/recipes/${job.recipe_id}`} size="sm">
          {job.skill === "seam" ? "Teach report" : "Recipe"}
        </Anchor>
      )}
      {job.kind === "import" && (
        <Anchor component={Link} to={`/parts/cad/${job.id}`} size="sm">
          See the parts
        </Anchor>
      )}
      {job.kind === "rehearse" && part_id && (
        <Anchor component={Link} to={`/parts/${part_id}`} size="sm">
          See the part
        </Anchor>
      )}
      {(job.kind === "tune" || isProduction(job)) && part_id && (
        <Anchor component={Link} to={productionUrl(part_id)} size="sm">
          Production
        </Anchor>
      )}
      {job.request.kind === "run" && job.trials > 0 && (
        <Anchor component={Link} to={resultUrl(job.request)} size="sm">
          See results
        </Anchor>
      )}
    </>
  );
}

/** A train job's sample rollouts, or Teach's sweep. */
export function RecordingLinks({ job }: { job: Job }) {
  return job.files
    .filter(({ name }) => name.endsWith(".mcap"))
    .map(({ name }) => (
      <Anchor key={name} component={Link} to={`/jobs/${job.id}/files/${name}`} size="sm">
        Replay {name.replace(".mcap", "").replace("-", ": ")}
      </Anchor>
    ));
}

export function CancelButton({ job, ...props }: { job: Job } & ButtonProps) {
  const cancel = api.useMutation("post", "/api/jobs/{job_id}/cancel", {
    onSuccess: refresh,
    onError: notifyFailure("The job was not cancelled."),
  });
  if (!isActive(job)) return null;
  return (
    <ActionButton
      variant="default"
      refusal={job.cancel_requested ? "The job is already being cancelled." : null}
      loading={cancel.isPending}
      onClick={() => cancel.mutate({ params: { path: { job_id: job.id } } })}
      {...props}
    >
      {isProduction(job) ? "Stop after this cycle" : "Cancel job"}
    </ActionButton>
  );
}
