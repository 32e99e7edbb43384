import { Anchor, Button, Group, SimpleGrid, Stack, Text } from "@mantine/core";
import { Link } from "react-router";
import { api, type Schemas } from "../../api/client";
import { useCell, useCells, useLastHeard } from "../../live/CellContext";
import { usePolled } from "../../live/usePolled";
import { CellState } from "../../shell/StatusBar";
import { SourceBadge } from "../../ui/badges";
import { Loaded } from "../../ui/feedback";
import { dateTime, duration, plural } from "../../ui/format";
import { Page, Panel, Row, Rows } from "../../ui/layout";
import { useOpenAlarms } from "../alarms/open";
import { StopButton } from "../control/commands";
import { ControlButton, holderName, useControl } from "../control/control";
import { isActive, JOB_POLL_MS, JobProgress, JobState } from "../jobs/status";

type Job = Schemas["Job"];

const seated = (job: Job) => (job.trials > 0 ? `${job.successes} of ${job.trials} seated` : "");

function CellCard({ cell }: { cell: Schemas["Cell"] }) {
  const { lost } = useCell();
  const { choose } = useCells();
  const control = useControl(cell.id);
  const alarm = useOpenAlarms().data?.items.find(({ cell_id }) => cell_id === cell.id);
  return (
    <Panel title={cell.name} aside={<SourceBadge simulated={cell.simulated} />}>
      <Stack gap="sm" h="100%" style={{ overflowWrap: "anywhere" }}>
        <Group justify="space-between" gap="xs">
          <Text component="div" size="xl" fw={560}>
            <CellState state={lost ? "unknown" : cell.state} />
          </Text>
          <Text size="sm" c="dimmed">
            Control: {holderName(control)}
          </Text>
        </Group>
        {cell.halt && <Text size="sm">{cell.halt.reason}</Text>}
        {alarm && (
          <Anchor component={Link} to="/alarms" size="sm" fw={560} c="var(--bad)" underline="always">
            Alarm: {alarm.title}
          </Anchor>
        )}
        {cell.job && (
          <div>
            <Text size="sm" fw={560}>
              {cell.job.title}
            </Text>
            <JobProgress job={cell.job} />
            <Text size="sm">{seated(cell.job)}</Text>
          </div>
        )}
        <Group gap="sm" mt="auto">
          <Button
            component={Link}
            to="/"
            onClick={() => choose(cell.id)}
            variant="default"
            aria-label={`Watch ${cell.name}`}
          >
            Watch
          </Button>
          <ControlButton cellId={cell.id} />
          <StopButton cell={cell} ml="auto" aria-label={`Stop ${cell.name}`} />
        </Group>
      </Stack>
    </Panel>
  );
}

function JobRow({ job }: { job: Job }) {
  const when = job.ended_at ? dateTime(job.ended_at) : `${job.stage}, ${Math.floor(100 * job.fraction)}%`;
  return (
    <Row>
      <Text size="sm" flex="1 1 160px">
        <Anchor component={Link} to={`/jobs/${job.id}`} inherit fw={500}>
          {job.title}
        </Anchor>
        <Text span display="block" size="xs" c="dimmed">
          {[job.requested_by, when, seated(job), job.simulated ? "simulated" : "real"]
            .filter(Boolean)
            .join(" · ")}
        </Text>
      </Text>
      <JobState job={job} />
    </Row>
  );
}

function useJobs(query: { state?: Job["state"]; limit: number }) {
  return api.useQuery(
    "get",
    "/api/jobs",
    { params: { query } },
    {
      refetchInterval: ({ state }) => query.state === "running" && !!state.data?.items.length && JOB_POLL_MS,
    },
  );
}

function Jobs() {
  const running = useJobs({ state: "running", limit: 200 }).data?.items ?? [];
  const waiting = useJobs({ state: "queued", limit: 200 }).data?.items ?? [];
  const newest = useJobs({ limit: 10 });
  return (
    <Panel title="Jobs" aside={`${running.length} running, ${waiting.length} waiting`} flush>
      <Loaded query={newest}>
        {({ items }) => {
          const ended = items.filter((job) => !isActive(job));
          const jobs = new Map([...running, ...waiting, ...ended].map((job) => [job.id, job]));
          return (
            <Rows empty="No jobs yet. Teaching a part, under Parts, makes the first one.">
              {[...jobs.values()].map((job) => (
                <JobRow key={job.id} job={job} />
              ))}
            </Rows>
          );
        }}
      </Loaded>
    </Panel>
  );
}

export function OverviewPage() {
  const { cells } = useCells();
  const { lost } = useCell();
  const heardMs = useLastHeard();
  const age = usePolled(() => (lost ? `as of ${duration((Date.now() - heardMs) / 1000)} ago` : "live"), 500);
  return (
    <Page title="Overview" about={`${plural(cells.length, "cell")}, ${age}`}>
      <SimpleGrid cols={{ base: 1, sm: 2, lg: 3 }}>
        {cells.map((cell) => (
          <CellCard key={cell.id} cell={cell} />
        ))}
      </SimpleGrid>
      <Jobs />
    </Page>
  );
}
