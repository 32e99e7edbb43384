/** The live part of the set-up page: the cell's pictures, its steps, and the recipes that need a new proof. */

import { Anchor, Group, SimpleGrid, Stack, Text } from "@mantine/core";
import { Link } from "react-router";
import { operateUrl, placeName, useCatalog } from "../../api/catalog";
import { api, type Schemas } from "../../api/client";
import { useCell } from "../../live/CellContext";
import { Panel } from "../../ui/layout";
import { CancelButton, isActive, JobProgress, JobState } from "../jobs/status";
import { JogPad } from "../jog/JogPad";
import { PictureView } from "../operate/PictureView";
import { usePose, type PoseSource } from "./pose";
import { PreflightPanel } from "./Preflight";
import classes from "./setup.module.css";
import { StepButton } from "./StepButton";

export function Tip({ pose }: { pose: PoseSource }) {
  return usePose(pose, (tip) => tip && `TCP at ${tip.map((mm) => mm.toFixed(1)).join(", ")} mm`);
}

function StepState({ job }: { job: Schemas["Job"] }) {
  return (
    <Panel title={isActive(job) ? "Current job" : "Last job"} aside={<JobState job={job} />}>
      <Group justify="space-between" wrap="nowrap">
        <Stack gap={4} flex={1}>
          <Text size="sm" c="dimmed">
            {job.title}
          </Text>
          {isActive(job) ? <Text fw={560}>{job.stage}</Text> : <JobProgress job={job} />}
        </Stack>
        <CancelButton job={job} />
      </Group>
    </Panel>
  );
}

function NeedingProof({ ids }: { ids: string[] }) {
  const { cell } = useCell();
  const catalog = useCatalog().data;
  const inUse = api.useQuery("get", "/api/recipes", {
    params: { query: { cell_id: cell.id, in_use: true } },
  });
  if (ids.length === 0 || !catalog) return null;
  return (
    <Panel title="Need a new proof">
      <Stack gap={4}>
        <Text size="sm">
          The camera, its mount or the tool has changed. These do not run until proven again:
        </Text>
        {inUse.data
          ?.filter(({ id }) => ids.includes(id))
          .map((recipe) => (
            <Anchor key={recipe.id} component={Link} to={operateUrl(recipe)} size="sm">
              {placeName(catalog, recipe)}
            </Anchor>
          ))}
      </Stack>
    </Panel>
  );
}

export function Commission({ saved, pose }: { saved: Schemas["CellSetup"]; pose: PoseSource }) {
  const { cell } = useCell();
  const latest = api.useQuery("get", "/api/jobs", { params: { query: { cell_id: cell.id, limit: 1 } } });
  const job = cell.job ?? latest.data?.items[0];
  const step = cell.job?.request.kind === "commission" ? cell.job.request.step : null;
  const { camera, fingers, gripper } = saved.setup;
  return (
    <div className={classes.top}>
      <Stack gap={12} miw={0}>
        <div className={classes.pictures}>
          <PictureView key={camera.place} stream={camera.place!} absent="Press Preview" />
          {!!fingers?.length && <PictureView stream="tactile" absent="No flow yet" />}
        </div>
        {step === "jog" && (
          <JogPad
            axes="base"
            task="A tap creeps, and a hold speeds up. The arm gives way to contact."
            finish="Finish"
          />
        )}
        {step === "freedrive" && (
          <JogPad
            axes="free"
            task="Guide the arm by hand while you hold. No limit of Pegwise's holds then."
            finish="Finish"
          />
        )}
        {job && <StepState job={job} />}
      </Stack>
      <Stack gap={12} miw={0}>
        <Panel title="Steps" aside={<Tip pose={pose} />}>
          <Stack gap="xs">
            <SimpleGrid cols={2} spacing="xs">
              <StepButton step="look">Preview</StepButton>
              <StepButton step="push">Hand push</StepButton>
            </SimpleGrid>
            <Text size="sm" c={saved.force_confirmed ? "dimmed" : undefined}>
              {saved.force_confirmed
                ? "The force's direction is confirmed."
                : "The arm stays still until the hand push has confirmed the force's direction."}
            </Text>
            <SimpleGrid cols={3} spacing="xs">
              <StepButton step="jog">Jog</StepButton>
              <StepButton step="freedrive">Freedrive</StepButton>
              <StepButton step="retract">Retract</StepButton>
            </SimpleGrid>
            {!!fingers?.length && (
              <>
                <Text size="sm" c="dimmed">
                  {saved.fingers_calibrated
                    ? "The fingers are calibrated."
                    : "The fingers are not calibrated."}{" "}
                  Calibrating works the seated peg against its hole for 15 s.
                </Text>
                <StepButton step="calibrate">Calibrate the fingers</StepButton>
              </>
            )}
            {gripper && (
              <>
                <Text size="sm" c="dimmed">
                  Gripper. Activating makes a full stroke, and opening drops the peg.
                </Text>
                <SimpleGrid cols={3} spacing="xs">
                  <StepButton step="activate">Activate</StepButton>
                  <StepButton step="release">Open</StepButton>
                  <StepButton step="grip">Close</StepButton>
                </SimpleGrid>
              </>
            )}
          </Stack>
        </Panel>
        <PreflightPanel withSpace />
        <NeedingProof ids={saved.needing_proof} />
      </Stack>
    </div>
  );
}
