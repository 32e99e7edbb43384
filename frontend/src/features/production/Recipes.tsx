import { Anchor, Group, Stack, Text } from "@mantine/core";
import { Link, useNavigate } from "react-router";
import type { Catalog } from "../../api/catalog";
import { api, refresh, type Schemas } from "../../api/client";
import { useStartJob } from "../../api/useStartJob";
import { useRefusal } from "../../live/CellContext";
import { useRole } from "../../shell/role";
import { StateBadge, type Tone } from "../../ui/badges";
import { ActionButton } from "../../ui/controls";
import { notifyFailure } from "../../ui/feedback";
import { dateTime, quantity } from "../../ui/format";
import { Panel, Row, Rows } from "../../ui/layout";
import { UseButton } from "../recipes/History";
import type { Asked, Readiness } from "./readiness";

type Standing = Schemas["Standing"];

function look({ recipe, error_mm }: Standing): [Tone, string] {
  if (recipe.release) return recipe.in_use ? ["good", "Released, in use"] : ["plain", "Released, not in use"];
  return error_mm === null ? ["plain", "Not tried"] : ["caution", "Passed, awaits release"];
}

function RecipeRow(props: { standing: Standing; lighting: string; newer: boolean; asked: Asked }) {
  const { standing, lighting, newer, asked } = props;
  const { recipe, error_mm } = standing;
  const navigate = useNavigate();
  const start = useStartJob();
  const release = api.useMutation("post", "/api/recipes/{recipe_id}/release", {
    onSuccess: refresh,
    onError: notifyFailure("The recipe was not released."),
  });
  const onError = notifyFailure("The job was not started.");
  const otherLight = asked.lighting_id !== recipe.lighting_id;
  const noTry = useRefusal(standing.qualify) ?? (otherLight ? `The lighting must be ${lighting}.` : null);
  const noRelease = useRole("engineer") ?? standing.release.reason;
  const [tone, label] = look(standing);
  const name = `Recipe ${recipe.version} for ${lighting}`;
  const facts = [
    error_mm !== null && `Error ${quantity(error_mm, 3, "mm")} on fresh pieces`,
    recipe.release && `Released by ${recipe.release.by}, ${dateTime(recipe.release.at)}`,
  ];
  return (
    <Row label={name}>
      <Stack gap={2} flex="1 1 240px">
        <Group gap="xs">
          <Anchor component={Link} to={`/recipes/${recipe.id}`} size="sm">
            {name}
          </Anchor>
          <StateBadge tone={tone}>{label}</StateBadge>
        </Group>
        <Text size="xs" c="dimmed">
          {facts.filter(Boolean).join(" · ")}
        </Text>
      </Stack>
      <Group gap="xs">
        <ActionButton
          variant={error_mm === null ? "filled" : "default"}
          refusal={noTry}
          onClick={() =>
            start.mutate({ ...asked, production: { mode: "qualify", recipe_id: recipe.id } }, { onError })
          }
        >
          Try on 10 pieces
        </ActionButton>
        {(!recipe.release || standing.release.allowed) && (
          <ActionButton
            refusal={noRelease}
            loading={release.isPending}
            onClick={() => release.mutate({ params: { path: { recipe_id: recipe.id } } })}
          >
            Release
          </ActionButton>
        )}
        {recipe.release && <UseButton recipe={recipe} back={!newer} />}
        {recipe.in_use && (
          <ActionButton
            variant="default"
            refusal={standing.tune.reason}
            onClick={() =>
              start.mutate(
                { kind: "tune", recipe_id: recipe.id },
                { onError, onSuccess: ({ id }) => navigate(`/jobs/${id}`) },
              )
            }
          >
            Tune
          </ActionButton>
        )}
      </Group>
    </Row>
  );
}

export function Recipes({ state, asked, catalog }: { state: Readiness; asked: Asked; catalog: Catalog }) {
  const used = (lighting_id: number) =>
    state.recipes.find(({ recipe }) => recipe.in_use && recipe.lighting_id === lighting_id)?.recipe.version;
  return (
    <Panel title="3. Recipes" aside="Production picks among those released and in use" flush>
      <Rows empty="This part has no recipe on this cell. Teach it on Operate.">
        {state.recipes.map((standing) => {
          const { id, lighting_id, version } = standing.recipe;
          const lighting = catalog.lightings.find((each) => each.id === lighting_id)?.name ?? "";
          const newer = version > (used(lighting_id) ?? 0);
          return <RecipeRow key={id} {...{ standing, lighting, newer, asked }} />;
        })}
      </Rows>
    </Panel>
  );
}
