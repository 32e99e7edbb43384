import { Anchor, Group, Stack, UnstyledButton } from "@mantine/core";
import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import { Link, useParams } from "react-router";
import { placeName, resultUrl, useCatalog, type Place } from "../../api/catalog";
import { api, type Schemas } from "../../api/client";
import { useCell } from "../../live/CellContext";
import { StateBadge } from "../../ui/badges";
import { Loaded } from "../../ui/feedback";
import { Page, Panel } from "../../ui/layout";
import {
  CancelButton,
  isActive,
  isJogged,
  JOB_POLL_MS,
  JobProgress,
  JobState,
  RecordingLinks,
} from "../jobs/status";
import { JogPad } from "../jog/JogPad";
import { LiveView } from "../operate/LiveView";
import { RecentOutcomes } from "../operate/RecentOutcomes";
import { ArmsControl, PaceControl } from "../operate/TeachOptions";
import { Coverage } from "./Coverage";
import { DemonstrationsTable } from "./DemonstrationsTable";
import { LineupView } from "./LineupView";
import { Demonstrate, Lineup, Prove, Run, Train } from "./steps";
import classes from "./touch.module.css";

type Guide = Schemas["Guide"];

const STEPS = [
  { name: "lineup", title: "Line up the camera", Form: Lineup },
  { name: "demonstrate", title: "Collect disassemblies", Form: Demonstrate },
  { name: "train", title: "Train on", Form: Train },
  { name: "prove", title: "Prove", Form: Prove },
  { name: "run", title: "Run", Form: Run },
] as const;
type StepName = (typeof STEPS)[number]["name"];

/** Where the work was left: at the step with the newest job, or once that is done, at the next. */
function resumeAt(guide: Guide): StepName {
  const numbers = STEPS.map(({ name }) => guide[name].job?.number ?? 0);
  const last = numbers.indexOf(Math.max(...numbers));
  const { done, job } = guide[STEPS[last]!.name];
  return (STEPS[done && job?.state === "succeeded" ? last + 1 : last] ?? STEPS[last]!).name;
}

function StepState({ guide, name }: { guide: Guide; name: StepName }) {
  const { done, job } = guide[name];
  if (job && isActive(job)) return <JobState job={job} />;
  if (name === "demonstrate")
    return <StateBadge tone={done ? "good" : "plain"}>{`${guide.kept} of ${guide.wanted} kept`}</StateBadge>;
  if (done) return <StateBadge tone="good">Done</StateBadge>;
  return job ? <JobState job={job} /> : <StateBadge tone="plain">To do</StateBadge>;
}

function StepJob({ job }: { job: Schemas["Job"] }) {
  return (
    <>
      <JobProgress job={job} />
      {job.trials > 0 && <RecentOutcomes job={job} />}
      <Group gap="4px 16px">
        <Anchor component={Link} to={`/jobs/${job.id}`} size="sm">
          {job.kind === "train" ? "Curves and log" : "Log"}
        </Anchor>
        {job.request.kind === "run" && job.trials > 0 && (
          <Anchor component={Link} to={resultUrl(job.request)} size="sm">
            See results
          </Anchor>
        )}
        <RecordingLinks job={job} />
        <CancelButton job={job} size="compact-sm" ml="auto" />
      </Group>
    </>
  );
}

interface Props {
  guide: Guide;
  part: Schemas["Part"];
  place: Place;
  setArms: (arms: 1 | 2) => void;
}

function Chain({ guide, part, place, setArms }: Props) {
  const { cell } = useCell();
  const [realtime, setRealtime] = useState(true);
  const [open, setOpen] = useState(() => resumeAt(guide));
  const motion = { ...place, cell_id: cell.id, skill: "touch" as const, realtime };
  const jogged = guide.demonstrate.job !== null && isJogged(guide.demonstrate.job);
  return (
    <div className={classes.page}>
      {open === "lineup" && guide.lineup.job && !jogged ? (
        <LineupView job={guide.lineup.job} />
      ) : (
        <LiveView skill="touch">
          {jogged && (
            <JogPad
              task="Hold a button to take the peg out. The arm then puts it back by itself."
              finish="The peg is out"
            />
          )}
        </LiveView>
      )}
      <Panel title="Steps" flush>
        {cell.simulated && (
          <Stack gap="xs" p="md" pt="xs">
            <ArmsControl value={guide.arms} onChange={setArms} />
            <PaceControl value={realtime} onChange={setRealtime} />
          </Stack>
        )}
        <ol className={classes.steps}>
          {STEPS.map(({ name, title, Form }, index) => {
            const { job, done } = guide[name];
            const next = STEPS[index + 1];
            const busy = job !== null && isActive(job);
            return (
              <li key={name} aria-label={title}>
                <UnstyledButton aria-expanded={open === name} onClick={() => setOpen(name)}>
                  {index + 1}. {title}
                  <StepState guide={guide} name={name} />
                </UnstyledButton>
                {open === name && (
                  <Stack gap="xs" px="md" pb="md">
                    {!busy && <Form guide={guide} part={part} place={place} motion={motion} />}
                    {job && <StepJob job={job} />}
                    {done && !busy && next && (
                      <Anchor
                        component="button"
                        size="sm"
                        fw={560}
                        ta="right"
                        onClick={() => setOpen(next.name)}
                      >
                        Next: {next.title}
                      </Anchor>
                    )}
                  </Stack>
                )}
              </li>
            );
          })}
        </ol>
      </Panel>
    </div>
  );
}

export function GuidePage() {
  const { partId, lightingId } = useParams();
  const place = { part_id: Number(partId), lighting_id: Number(lightingId) };
  const { cell } = useCell();
  const [arms, setArms] = useState<1 | 2>();
  const catalog = useCatalog();
  const guide = api.useQuery(
    "get",
    "/api/touch-guide",
    { params: { query: { ...place, cell_id: cell.id, arms } } },
    { refetchInterval: JOB_POLL_MS, placeholderData: keepPreviousData },
  );
  const part = catalog.data?.parts.find(({ id }) => id === place.part_id);
  return (
    <Page
      title={`Touch${catalog.data ? `: ${placeName(catalog.data, place)}` : ""}`}
      back={{ to: `/parts/${partId}`, label: "Part" }}
    >
      <Loaded query={{ data: part && guide.data, error: guide.error ?? catalog.error }}>
        {(data) => (
          <>
            <Chain guide={data} part={part!} place={place} setArms={setArms} />
            <DemonstrationsTable filter={place} />
            <Coverage catalog={catalog.data!} place={place} />
          </>
        )}
      </Loaded>
    </Page>
  );
}
