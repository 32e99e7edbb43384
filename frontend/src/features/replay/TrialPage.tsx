import { Anchor, Group, Text } from "@mantine/core";
import { Link, useParams } from "react-router";
import { placeName, resultUrl, useCatalog } from "../../api/catalog";
import { api, type Schemas } from "../../api/client";
import { SourceBadge } from "../../ui/badges";
import { Loaded } from "../../ui/feedback";
import { dateTime, quantity } from "../../ui/format";
import { Figure, Figures, Page, Panel } from "../../ui/layout";
import { Checks } from "../production/Checks";
import { OutcomeMark, outcomeName, startText } from "../results/outcomes";
import { Notes } from "./Notes";
import { LazyPlayer, ReplayActions } from "./ReplayPage";

function TrialDetail({ trial }: { trial: Schemas["Trial"] }) {
  const catalog = useCatalog().data;
  const params = { path: { trial_id: trial.id } };
  // Asked once, so that the curve beneath does not change while a run goes on.
  const good = api.useQuery(
    "get",
    "/api/trials/{trial_id}/reference",
    { params },
    { staleTime: "static", gcTime: 0 },
  );
  const links = {
    Results: `${resultUrl(trial)}?source=${trial.simulated ? "simulated" : "real"}`,
    Recipe: `/recipes/${trial.recipe_id}`,
    Job: `/jobs/${trial.job_id}`,
  };
  const about = (
    <Group gap="xs">
      <SourceBadge simulated={trial.simulated} />
      {trial.purpose === "proof" ? "A proof by" : "By"} {trial.skill}, {dateTime(trial.started_at)}
      {Object.entries(links).map(([label, to]) => (
        <Anchor key={label} component={Link} to={to} inherit>
          {label}
        </Anchor>
      ))}
    </Group>
  );
  return (
    <Page
      title={`Trial ${trial.serial}${catalog ? `: ${placeName(catalog, trial)}` : ""}`}
      about={about}
      actions={<ReplayActions download={`/api/trials/${trial.id}/recording`} refusal={trial.no_recording} />}
    >
      <Panel title="Verdict" aside={trial.advice}>
        <Figures>
          <Figure
            label="Outcome"
            note={trial.first_outcome ? `First verdict: ${outcomeName(trial.first_outcome)}` : undefined}
          >
            <OutcomeMark trial={trial} /> {outcomeName(trial.failure)}
          </Figure>
          <Figure label="Cycle">{quantity(trial.cycle_s, 2, "s")}</Figure>
          <Figure label="Peak force">{quantity(trial.peak_force_n, 1, "N")}</Figure>
          <Figure label="Depth">{quantity(trial.depth_mm, 1, "mm")}</Figure>
          <Figure label="Start offset x, y">{startText(trial)}</Figure>
        </Figures>
      </Panel>
      <Checks trial={trial} />
      {trial.has_recording ? (
        <LazyPlayer url={`/api/trials/${trial.id}/replay`} good={good.data} untitled />
      ) : (
        <Text size="sm" c="dimmed">
          {trial.no_recording}
        </Text>
      )}
      <Notes trial={trial} />
    </Page>
  );
}

export function TrialPage() {
  const path = { trial_id: useParams().trialId! };
  const trial = api.useQuery("get", "/api/trials/{trial_id}", { params: { path } });
  return <Loaded query={trial}>{(data) => <TrialDetail key={data.id} trial={data} />}</Loaded>;
}
