import { Anchor, Button, Group, Stack, Table, Text } from "@mantine/core";
import { Link, useNavigate, useParams } from "react-router";
import { guideUrl, operateUrl, resultUrl } from "../../api/catalog";
import { api, type Schemas } from "../../api/client";
import { useCell } from "../../live/CellContext";
import { useRole } from "../../shell/role";
import { ActionButton, DeleteButton } from "../../ui/controls";
import { Loaded, notifyFailure } from "../../ui/feedback";
import { Page, Panel } from "../../ui/layout";
import { SourceBadge } from "../../ui/badges";
import { LightingDrawing } from "../lightings/LightingDrawing";
import { RecipeStatus } from "../recipes/RecipeStatus";
import { seatedText } from "../results/Summary";
import { CadFigures } from "./CadFigures";
import { MeshView, partMeshes } from "./MeshView";
import { PartDrawing } from "./PartDrawing";
import classes from "./parts.module.css";
import { Rehearsal } from "./Rehearsal";
import { describe, specOf } from "./shapes";

function ByLighting({ part_id }: { part_id: number }) {
  const { id: cell_id, simulated } = useCell().cell;
  const lightings = api.useQuery("get", "/api/lightings");
  const recipes = api.useQuery("get", "/api/recipes", { params: { query: { cell_id, part_id } } });
  const sums = api.useQuery("get", "/api/results", { params: { query: { simulated, part_id } } });

  const row = (lighting: Schemas["Lighting"]) => {
    const place = { part_id, lighting_id: lighting.id };
    const own = recipes.data!.filter((recipe) => recipe.lighting_id === lighting.id);
    // The one in use and the newest. A recipe's page lists its other versions.
    const shown = own.filter(
      (recipe) => recipe.in_use || recipe === own.find(({ skill }) => skill === recipe.skill),
    );
    const ran = sums.data?.entries.filter((entry) => entry.lighting_id === lighting.id);
    return (
      <Table.Tr key={lighting.id}>
        <Table.Td fw={560} py={6} miw={190}>
          <Group wrap="nowrap" gap="sm" style={{ overflowWrap: "anywhere" }}>
            <LightingDrawing lighting={lighting} />
            {lighting.name}
          </Group>
        </Table.Td>
        <Table.Td style={{ whiteSpace: "nowrap" }}>
          <Stack gap={4}>
            {own.length === 0 && (
              <Text c="dimmed" inherit>
                Not taught
              </Text>
            )}
            {shown
              .toSorted((a, b) => a.skill.localeCompare(b.skill) || b.version - a.version)
              .map((recipe) => (
                <Group key={recipe.id} gap="xs" wrap="nowrap">
                  <Anchor component={Link} to={`/recipes/${recipe.id}`} inherit>
                    {recipe.skill === "seam" ? "Recipe" : "Touch recipe"} {recipe.version}
                  </Anchor>
                  <RecipeStatus recipe={recipe} />
                </Group>
              ))}
          </Stack>
        </Table.Td>
        <Table.Td className="numeric">
          {ran?.map((result) => (
            <Anchor key={result.skill} component={Link} to={resultUrl(result)} inherit display="block" py={4}>
              {seatedText(result)} seated by {result.skill}
            </Anchor>
          ))}
        </Table.Td>
        <Table.Td className="numeric">
          <Button component={Link} to={operateUrl({ ...place, skill: "seam" })} variant="default">
            {own.some((recipe) => recipe.in_use && recipe.skill === "seam") ? "Run…" : "Teach…"}
          </Button>
          <Button component={Link} to={guideUrl(place)} variant="default" ml="xs">
            Touch…
          </Button>
        </Table.Td>
      </Table.Tr>
    );
  };

  return (
    <Panel title="Recipes by lighting" aside={<SourceBadge simulated={simulated} />} flush>
      <Loaded query={{ data: recipes.data && lightings.data, error: recipes.error ?? lightings.error }}>
        {(rows) => (
          <Table className={classes.lightings}>
            <Table.Tbody>{rows.map(row)}</Table.Tbody>
          </Table>
        )}
      </Loaded>
    </Panel>
  );
}

function PartDetail({ part }: { part: Schemas["Part"] }) {
  const navigate = useNavigate();
  const remove = api.useMutation("delete", "/api/parts/{part_id}", {
    onSuccess: () => navigate("/parts"),
    onError: notifyFailure("The part was not deleted."),
  });
  const locked = part.locked ? "It has results or a job under way. Add a new part instead." : null;
  const actions = (
    <>
      <Button component={Link} to="report" variant="default">
        Report
      </Button>
      <ActionButton
        variant="default"
        refusal={useRole("operator") ?? locked}
        onClick={() => navigate("edit")}
      >
        Change
      </ActionButton>
      <DeleteButton
        refusal={useRole("engineer") ?? locked}
        onClick={() => remove.mutate({ params: { path: { part_id: part.id } } })}
      />
    </>
  );
  return (
    <Page title={part.name} about={describe(part)} back={{ to: "/parts", label: "Parts" }} actions={actions}>
      <div className={classes.split}>
        <Stack miw={0}>
          {part.cad && <Rehearsal part_id={part.id} />}
          <ByLighting part_id={part.id} />
          {!part.cad && <Rehearsal part_id={part.id} />}
        </Stack>
        {part.cad ? (
          <Panel title="From CAD" flush>
            <MeshView urls={partMeshes(part)} travelMm={part.cad.figures.floor_mm} />
            <Stack p="md" pt={0} gap="sm">
              <CadFigures figures={part.cad.figures} />
              <Text size="xs" c="dimmed" style={{ overflowWrap: "anywhere" }}>
                {part.cad.sources.join(", ")}
              </Text>
            </Stack>
          </Panel>
        ) : (
          <Panel title="From above" flush>
            <PartDrawing spec={specOf(part)} photoId={part.photo_id} />
          </Panel>
        )}
      </div>
    </Page>
  );
}

export function PartPage() {
  const path = { part_id: Number(useParams().partId) };
  const part = api.useQuery("get", "/api/parts/{part_id}", { params: { path } });
  return <Loaded query={part}>{(data) => <PartDetail part={data} />}</Loaded>;
}
