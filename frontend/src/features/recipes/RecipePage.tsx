import { Anchor, Button, Grid, Group, Paper, SimpleGrid, Stack, Text } from "@mantine/core";
import { Link, useParams } from "react-router";
import { operateUrl, placeName, resultUrl, useCatalog } from "../../api/catalog";
import { api, type Schemas } from "../../api/client";
import { Loaded } from "../../ui/feedback";
import { dateTime, plural, quantity } from "../../ui/format";
import { Figure, Figures, Page, Panel } from "../../ui/layout";
import { SourceBadge } from "../../ui/badges";
import { Download } from "../results/Download";
import { TrialsTable } from "../results/TrialsTable";
import { ErrorMap } from "./ErrorMap";
import { Lineage, Moves, Versions } from "./History";
import { ProveButton } from "./ProveButton";
import { RecipeStatus, useCellName } from "./RecipeStatus";

function Report({ report }: { report: Schemas["TeachReport"] }) {
  return (
    <Grid>
      <Grid.Col span={{ base: 12, md: 8 }} display="grid">
        <Panel title="Error over the search area" aside={plural(report.error_map.length, "held-back frame")}>
          <Stack>
            <Text size="sm" c="dimmed">
              How far off the encoder puts the hole. Each dot is a frame that tuning never saw, placed where
              the tool was.
            </Text>
            <ErrorMap points={report.error_map} />
          </Stack>
        </Panel>
      </Grid.Col>
      <Grid.Col span={{ base: 12, md: 4 }} display="grid" style={{ gap: 16 }}>
        <Panel title="Learning">
          <Figures>
            <Figure label="Median error before">{quantity(report.error_before_mm, 3, "mm")}</Figure>
            <Figure label="Median error after">{quantity(report.error_after_mm, 3, "mm")}</Figure>
            <Figure label="Robot time" note={plural(report.frames, "frame")}>
              {quantity(report.robot_s, 1, "s")}
            </Figure>
            <Figure label="Tuning time">{quantity(report.compute_s, 1, "s")}</Figure>
          </Figures>
        </Panel>
        <Panel title="Measured by Teach">
          <Figures>
            <Figure label="Clearance">{quantity(report.clearance_mm, 2, "mm")}</Figure>
            <Figure label="Depth">{quantity(report.depth_mm, 1, "mm")}</Figure>
            <Figure
              label="Camera latency"
              note={report.camera_latency_ms === null ? "Not measured" : undefined}
            >
              {quantity(report.camera_latency_ms, 0, "ms")}
            </Figure>
            <Figure label="Camera roll">{quantity(report.camera_roll_deg, 1, "")}°</Figure>
            <Figure label="Peg in the picture">{quantity(report.peg_width_px, 0, "px")}</Figure>
          </Figures>
        </Panel>
      </Grid.Col>
    </Grid>
  );
}

function RecipeDetail({ recipe }: { recipe: Schemas["RecipeDetail"] }) {
  const catalog = useCatalog().data;
  const cellName = useCellName();
  const unproven = ["unproven", "proving", "candidate"].includes(recipe.status);
  const about = (
    <Group gap="xs">
      <SourceBadge simulated={recipe.simulated} />
      {/* The badge is translucent, and on the grey page its text would lack contrast. */}
      <Paper display="flex" radius="sm">
        <RecipeStatus recipe={recipe} />
      </Paper>
      <span>
        {cellName(recipe.cell_id)} · skill {recipe.skill} · method {recipe.method} ·{" "}
        {recipe.origin ? "imported" : "taught"} {dateTime(recipe.created_at)}
      </span>
      {recipe.job_id && (
        <Anchor component={Link} to={`/jobs/${recipe.job_id}`} inherit>
          Log and curves
        </Anchor>
      )}
    </Group>
  );
  const actions = (
    <>
      <Download
        href={`/api/recipes/${recipe.id}/export`}
        refusal={unproven ? "Only a recipe that passed its proof can be exported." : null}
      >
        Export
      </Download>
      <Button
        component={Link}
        to={`${resultUrl(recipe)}?source=${recipe.simulated ? "simulated" : "real"}`}
        variant="default"
      >
        Results
      </Button>
      <Button component={Link} to={operateUrl(recipe)}>
        Open in Operate
      </Button>
    </>
  );
  return (
    <Page
      title={`Recipe ${recipe.version}${catalog ? `: ${placeName(catalog, recipe)}` : ""}`}
      back={{ to: `/parts/${recipe.part_id}`, label: "Part" }}
      about={about}
      actions={actions}
    >
      {recipe.report && <Report report={recipe.report} />}
      {recipe.status === "imported" && (
        <Panel title="Proof on this cell">
          <Group justify="space-between">
            <Text size="sm">
              {!recipe.simulated && "Seat the peg in the hole by hand. "}The robot pulls the peg out and makes
              ten insertions. If all pass, this goes into use as a new version.
            </Text>
            <ProveButton recipe={recipe} />
          </Group>
        </Panel>
      )}
      <Versions recipe={recipe} />
      <SimpleGrid cols={{ base: 1, md: 2 }}>
        <Lineage recipe={recipe} />
        <Moves recipe={recipe} />
      </SimpleGrid>
      <TrialsTable title="Proof insertions" filter={{ recipe_id: recipe.id, purpose: "proof" }} />
    </Page>
  );
}

export function RecipePage() {
  const path = { recipe_id: useParams().recipeId! };
  const recipe = api.useQuery("get", "/api/recipes/{recipe_id}", { params: { path } });
  return <Loaded query={recipe}>{(data) => <RecipeDetail recipe={data} />}</Loaded>;
}
