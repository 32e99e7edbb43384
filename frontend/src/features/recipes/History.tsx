import { Anchor, List, Table, Text } from "@mantine/core";
import { Link } from "react-router";
import { placeName, useCatalog } from "../../api/catalog";
import { api, refresh, type Schemas } from "../../api/client";
import { useRole } from "../../shell/role";
import { ActionButton } from "../../ui/controls";
import { Loaded, notifyFailure } from "../../ui/feedback";
import { dateTime } from "../../ui/format";
import { Panel } from "../../ui/layout";
import { RecipeStatus } from "./RecipeStatus";

type Recipe = Schemas["Recipe"];
type Detail = Schemas["RecipeDetail"];

export function UseButton({ recipe, back }: { recipe: Recipe; back: boolean }) {
  const use = api.useMutation("post", "/api/recipes/{recipe_id}/use", {
    onSuccess: refresh,
    onError: notifyFailure("The recipe in use has not changed."),
  });
  const refusal = useRole("engineer") ?? recipe.no_use;
  if (recipe.in_use) return null;
  return (
    <ActionButton
      variant="default"
      refusal={refusal}
      loading={use.isPending}
      onClick={() => use.mutate({ params: { path: { recipe_id: recipe.id } } })}
    >
      {back ? "Roll back to" : "Use"} recipe {recipe.version}
    </ActionButton>
  );
}

export function Versions({ recipe: { id, cell_id, part_id, lighting_id, skill } }: { recipe: Detail }) {
  const query = { cell_id, part_id, lighting_id, skill };
  const versions = api.useQuery("get", "/api/recipes", { params: { query } });
  const used = versions.data?.find((recipe) => recipe.in_use)?.version ?? 0;
  const row = (recipe: Recipe) => (
    <Table.Tr key={recipe.id} h={52} style={{ whiteSpace: "nowrap" }}>
      <Table.Td>
        {recipe.id === id ? (
          <b>Recipe {recipe.version}</b>
        ) : (
          <Anchor component={Link} to={`/recipes/${recipe.id}`} inherit>
            Recipe {recipe.version}
          </Anchor>
        )}
      </Table.Td>
      <Table.Td>
        <RecipeStatus recipe={recipe} />
      </Table.Td>
      <Table.Td c="dimmed" visibleFrom="sm">
        {recipe.origin ? "Imported" : "Taught"} {dateTime(recipe.created_at)} · method {recipe.method}
      </Table.Td>
      <Table.Td className="numeric">
        <UseButton recipe={recipe} back={recipe.version < used} />
      </Table.Td>
    </Table.Tr>
  );
  return (
    <Panel title="Versions" aside="A change holds from the next run, and moves nothing" flush>
      <Loaded query={versions}>
        {(rows) => (
          <Table verticalSpacing={4}>
            <Table.Tbody>{rows.map(row)}</Table.Tbody>
          </Table>
        )}
      </Loaded>
    </Panel>
  );
}

export function Moves({ recipe: { moves } }: { recipe: Detail }) {
  return (
    <Panel title="History of use">
      {moves.length === 0 && (
        <Text size="sm" c="dimmed">
          No version has been in use yet.
        </Text>
      )}
      <List size="sm" spacing={6} listStyleType="none" p={0}>
        {moves.map(({ time, version, by }) => (
          <List.Item key={time}>
            <Text span inherit c="dimmed">
              {dateTime(time)}
            </Text>{" "}
            {by
              ? `${by} put recipe ${version} into use.`
              : `Recipe ${version} passed its proof and went into use.`}
          </List.Item>
        ))}
      </List>
    </Panel>
  );
}

export function Lineage({ recipe }: { recipe: Detail }) {
  const catalog = useCatalog().data;
  const { origin } = recipe.ancestors.at(-1) ?? recipe;
  const relative = (other: Recipe) => (
    <Anchor component={Link} to={`/recipes/${other.id}`} inherit underline="always">
      recipe {other.version}
      {catalog && ` of ${placeName(catalog, other)}`}
    </Anchor>
  );
  const weights = recipe.weights_job_id ? (
    <Anchor component={Link} to={`/jobs/${recipe.weights_job_id}`} inherit underline="always">
      The weights of a train job
    </Anchor>
  ) : (
    "The shipped weights"
  );
  return (
    <Panel title="Lineage">
      <List type="ordered" size="sm" spacing={6} style={{ overflowWrap: "anywhere" }}>
        <List.Item>
          {origin
            ? `Recipe ${origin.version} on ${origin.cell}, a ${origin.simulated ? "simulated" : "real"} cell, taught ${dateTime(origin.taught_at)} and exported`
            : weights}
        </List.Item>
        {recipe.ancestors.toReversed().map((ancestor) => (
          <List.Item key={ancestor.id}>Then {relative(ancestor)}</List.Item>
        ))}
        <List.Item fw={600}>This recipe</List.Item>
      </List>
      {recipe.children.map((child) => (
        <Text key={child.id} size="sm" mt={6} style={{ overflowWrap: "anywhere" }}>
          From it came {relative(child)}
        </Text>
      ))}
    </Panel>
  );
}
