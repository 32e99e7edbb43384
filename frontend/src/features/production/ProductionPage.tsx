import { Button, Group, Stack, Text } from "@mantine/core";
import { IconCylinder } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";
import { useCatalog, type Catalog } from "../../api/catalog";
import { api, type Schemas } from "../../api/client";
import { useCell } from "../../live/CellContext";
import { SourceBadge, StateBadge } from "../../ui/badges";
import { Empty, Loaded } from "../../ui/feedback";
import { dateTime, plural } from "../../ui/format";
import { Page, Panel } from "../../ui/layout";
import { JobPanel } from "../operate/JobPanel";
import { PictureView } from "../operate/PictureView";
import { Choice, usePlace } from "../operate/RunPanel";
import { PaceControl } from "../operate/TeachOptions";
import { CellPicker } from "../setup/CellPicker";
import classes from "../setup/setup.module.css";
import { Changeover } from "./Changeover";
import { Produce } from "./Produce";
import { useReadiness, type Asked, type Readiness } from "./readiness";
import { Recipes } from "./Recipes";

function SetupSummary({ state: { setup, changed_at }, partId }: { state: Readiness; partId: number }) {
  const feeder = setup?.tray ? `a tray of ${setup.tray.columns * setup.tray.rows}` : "a feeder";
  return (
    <Panel
      title="1. Set-up"
      aside={<StateBadge tone={setup ? "good" : "caution"}>{setup ? "Saved" : "Missing"}</StateBadge>}
    >
      <Group justify="space-between">
        <Text size="sm" flex="1 1 240px">
          {setup
            ? `Pegs from ${feeder}, into ${plural(setup.holes.length, "hole")}. Saved ${dateTime(changed_at!)}.`
            : "Where pegs are picked, where the holes are, and what a jam leads to."}
        </Text>
        <Button component={Link} to={`/production/${partId}/setup`} variant={setup ? "default" : "filled"}>
          {setup ? "Edit set-up" : "Make a set-up"}
        </Button>
      </Group>
    </Panel>
  );
}

function Steps({ catalog, job }: { catalog: Catalog; job?: Schemas["Job"] }) {
  const { cell } = useCell();
  const [place, setPlace] = usePlace(catalog, job);
  const [realtime, setRealtime] = useState(true);
  const { part_id, lighting_id } = place;
  const readiness = useReadiness(part_id);
  const asked: Asked = {
    kind: "run",
    cell_id: cell.id,
    part_id,
    lighting_id,
    realtime: realtime || !cell.simulated,
  };
  return (
    <div className={classes.top}>
      <Loaded query={readiness}>
        {(state) => (
          <Stack key={`${cell.id} ${part_id}`} gap={12} miw={0}>
            <SetupSummary state={state} partId={part_id} />
            <Changeover state={state} asked={asked} />
            <Recipes state={state} asked={asked} catalog={catalog} />
            <Produce state={state} asked={asked} />
          </Stack>
        )}
      </Loaded>
      <Stack gap={12} miw={0} className={classes.first}>
        <Panel title="In the cell" aside={<SourceBadge simulated={cell.simulated} />}>
          <Stack gap="xs">
            <CellPicker label="Cell" />
            <Choice
              label="Part"
              rows={catalog.parts}
              id={part_id}
              onChange={(id) => setPlace({ ...place, part_id: id })}
            />
            <Choice
              label="Lighting now"
              rows={catalog.lightings}
              id={lighting_id}
              onChange={(id) => setPlace({ ...place, lighting_id: id })}
            />
            {cell.simulated && <PaceControl value={realtime} onChange={setRealtime} />}
          </Stack>
        </Panel>
        {job && <JobPanel job={job} />}
        {cell.job && (
          <div className={classes.pictures} style={{ height: 270 }}>
            <PictureView stream="wrist" absent="No picture yet" />
          </div>
        )}
      </Stack>
    </div>
  );
}

export function ProductionPage() {
  const { cell } = useCell();
  const catalog = useCatalog();
  const query = { cell_id: cell.id, limit: 1 };
  const latest = api.useQuery("get", "/api/jobs", { params: { query } }, { gcTime: 0 });
  const find = (
    <Button component={Link} to="/production/pieces" variant="default">
      Find pieces
    </Button>
  );
  return (
    <Page title="Production" about="A fresh peg for each piece, with nobody watching." actions={find}>
      <Loaded query={{ data: latest.data && catalog.data, error: latest.error ?? catalog.error }}>
        {(known) =>
          known.parts.length === 0 ? (
            <Empty icon={IconCylinder} title="No parts yet" next={{ to: "/parts/new", label: "New part" }}>
              Teach a part first. Then set it up here.
            </Empty>
          ) : (
            <Steps catalog={known} job={cell.job ?? latest.data?.items[0]} />
          )
        }
      </Loaded>
    </Page>
  );
}
