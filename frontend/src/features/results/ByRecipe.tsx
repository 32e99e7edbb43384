import { Anchor, NativeSelect, Stack, Table, Text } from "@mantine/core";
import { useState } from "react";
import { Link } from "react-router";
import { api, type Schemas } from "../../api/client";
import { Loaded } from "../../ui/feedback";
import { quantity } from "../../ui/format";
import { Panel } from "../../ui/layout";
import { RecipeStatus, useRecipeName } from "../recipes/RecipeStatus";
import type { Series } from "./filters";
import classes from "./results.module.css";
import { SummaryCells, SummaryHeadings } from "./Summary";

type Recipe = Schemas["Recipe"];

const signed = (value: number, digits: number, unit = "") =>
  `${value > 0 ? "+" : ""}${quantity(value, digits, unit)}`;

function Verdict({
  found,
  names,
}: {
  found: Schemas["Comparison"];
  names: Record<"first" | "second", string>;
}) {
  const { first, second, better } = found;
  const cycle =
    first.mean_cycle_s !== null && second.mean_cycle_s !== null && second.mean_cycle_s - first.mean_cycle_s;
  return (
    <div role="status">
      <Text fw={560}>
        {better
          ? `${names[better]} seats more often.`
          : "These trials do not show that either seats more often."}
      </Text>
      <Text size="sm" c="dimmed">
        {names.second} differs by {signed(100 * found.difference, 2)} percentage points (95% interval:{" "}
        {found.interval.map((end) => signed(100 * end, 2)).join(" to ")})
        {cycle !== false && `, by ${signed(cycle, 2, "s")} in mean cycle,`} and by{" "}
        {signed(second.mean_peak_force_n - first.mean_peak_force_n, 1, "N")} in mean peak force. The two ran
        on different pieces.
      </Text>
    </div>
  );
}

function Comparison({ recipes, series: { since, until } }: { recipes: Recipe[]; series: Series }) {
  const name = useRecipeName();
  const [chosen, setChosen] = useState<{ first?: string; second?: string }>({});
  const second = recipes.find(({ id }) => id === chosen.second) ?? recipes[0]!;
  const others = recipes.filter((recipe) => recipe !== second);
  const first = others.find(({ id }) => id === chosen.first) ?? others[0]!;
  const query = { first: first.id, second: second.id, since, until };
  const found = api.useQuery("get", "/api/results/comparison", { params: { query } });
  const choice = (key: "first" | "second", label: string, among: Recipe[]) => (
    <NativeSelect
      size="md"
      label={label}
      data={among.map((recipe) => ({ value: recipe.id, label: name(recipe) }))}
      value={query[key]}
      onChange={(event) => setChosen({ ...chosen, [key]: event.target.value })}
    />
  );
  return (
    <Stack gap="sm" p="md" className={classes.comparison}>
      <div className={classes.filters}>
        {choice("second", "Compare", recipes)}
        {choice("first", "Against", others)}
      </div>
      <Loaded query={found}>
        {(data) => <Verdict found={data} names={{ first: name(first), second: name(second) }} />}
      </Loaded>
    </Stack>
  );
}

/** `recipes` come newest first. */
export function ByRecipe({ series, recipes }: { series: Series; recipes: Recipe[] }) {
  const name = useRecipeName();
  const query = { ...series, recipe_id: undefined };
  const results = api.useQuery("get", "/api/results/recipes", { params: { query } }).data;
  const byId = new Map(results?.map((result) => [result.recipe_id, result]));
  const ran = recipes.filter(({ id }) => byId.has(id));
  if (!ran.length) return null;
  return (
    <Panel title="Recipe against recipe" flush>
      <Table.ScrollContainer minWidth={0} type="native">
        <Table>
          <Table.Thead>
            <Table.Tr>
              <Table.Th>Recipe</Table.Th>
              <SummaryHeadings />
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {ran.map((recipe) => (
              <Table.Tr key={recipe.id}>
                <Table.Td style={{ whiteSpace: "nowrap" }}>
                  <Anchor component={Link} to={`/recipes/${recipe.id}`} inherit mr="xs">
                    {name(recipe)}
                  </Anchor>
                  <RecipeStatus recipe={recipe} />
                </Table.Td>
                <SummaryCells result={byId.get(recipe.id)!} />
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </Table.ScrollContainer>
      {ran.length > 1 && <Comparison recipes={ran} series={series} />}
    </Panel>
  );
}
