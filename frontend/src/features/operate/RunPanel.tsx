import { Anchor, Button, Group, Select, Stack, Text } from "@mantine/core";
import { IconPlayerPlayFilled } from "@tabler/icons-react";
import { useState } from "react";
import { Link, useSearchParams } from "react-router";
import { guideUrl, type Catalog, type Place, type Skill } from "../../api/catalog";
import { api, fieldErrors, type Schemas } from "../../api/client";
import { useStartJob } from "../../api/useStartJob";
import { useCell, useRefusal } from "../../live/CellContext";
import { useRole } from "../../shell/role";
import { ActionButton, NumberField } from "../../ui/controls";
import { Problem } from "../../ui/feedback";
import { Panel } from "../../ui/layout";
import { CellPicker } from "../setup/CellPicker";
import { GoAhead, PreflightPanel } from "../setup/Preflight";
import { DEFAULT_TEACH, PaceControl, SkillControl, TeachOptions } from "./TeachOptions";

interface Named {
  id: number;
  name: string;
}

/** The address holds the choice. Where it does not, the cell's last job does, as it was when the page opened. */
export function usePlace({ parts, lightings }: Catalog, job?: Schemas["Job"]) {
  const [search, setSearch] = useSearchParams();
  const [first] = useState(job);
  const pick = (rows: Named[], key: string, usual?: number | null) =>
    (rows.find(({ id }) => id === Number(search.get(key) ?? usual)) ?? rows[0])?.id ?? 0;
  const place = {
    part_id: pick(parts, "part", first?.part_id),
    lighting_id: pick(lightings, "lighting", first?.lighting_id),
    skill: ((search.get("skill") ?? first?.skill) === "touch" ? "touch" : "seam") as Skill,
  };
  const setPlace = (next: Place & { skill: Skill }) =>
    setSearch(
      { part: `${next.part_id}`, lighting: `${next.lighting_id}`, skill: next.skill },
      { replace: true, preventScrollReset: true },
    );
  return [place, setPlace] as const;
}

export function Choice(props: { label: string; rows: Named[]; id: number; onChange: (id: number) => void }) {
  return (
    <Select
      label={props.label}
      allowDeselect={false}
      searchable={props.rows.length > 10}
      limit={200}
      data={props.rows.map(({ id, name }) => ({ value: `${id}`, label: name }))}
      value={`${props.id}`}
      onChange={(id) => props.onChange(Number(id))}
    />
  );
}

export function RunPanel({ catalog, job }: { catalog: Catalog; job?: Schemas["Job"] }) {
  const { cell } = useCell();
  const [place, setPlace] = usePlace(catalog, job);
  const [count, setCount] = useState(10);
  const [speed, setSpeed] = useState(5);
  const [realtime, setRealtime] = useState(true);
  const [teaching, setTeaching] = useState(DEFAULT_TEACH);
  const start = useStartJob();

  const asked = api.useQuery("get", "/api/cells/{cell_id}", {
    params: { path: { cell_id: cell.id }, query: place },
  });
  const inUse = api.useQuery("get", "/api/recipes", {
    params: { query: { ...place, cell_id: cell.id, in_use: true } },
  });
  const recipe = inUse.data?.[0];
  const noRole = useRole("operator");
  const notNow = useRefusal(cell.actions.teach);
  const noTeach = noRole ?? notNow ?? asked.data?.actions.teach.reason;
  const noRun = noRole ?? notNow ?? asked.data?.actions.run.reason;
  const request = { ...place, cell_id: cell.id, realtime };
  const seam = place.skill === "seam";
  const errors = fieldErrors(start.error);
  const starting = start.isPending && start.variables.kind;

  return (
    <>
      <GoAhead />
      <Panel title="Next job">
        <Stack gap="xs">
          <CellPicker label="Cell" />
          <Choice
            label="Part"
            rows={catalog.parts}
            id={place.part_id}
            onChange={(part_id) => setPlace({ ...place, part_id })}
          />
          <Choice
            label="Lighting"
            rows={catalog.lightings}
            id={place.lighting_id}
            onChange={(lighting_id) => setPlace({ ...place, lighting_id })}
          />
          <SkillControl value={place.skill} onChange={(skill) => setPlace({ ...place, skill })} />
          <Group grow align="flex-start" gap="xs">
            <NumberField
              label="Insertions"
              allowDecimal={false}
              value={count}
              onChange={setCount}
              error={errors.count}
            />
            {seam && (
              <NumberField
                label="Speed"
                unit="mm/s"
                value={speed}
                onChange={setSpeed}
                error={errors.speed_mm_s}
              />
            )}
          </Group>
          {cell.simulated && <PaceControl value={realtime} onChange={setRealtime} />}
          <Group grow gap="xs" mt={6}>
            {seam ? (
              <ActionButton
                h={42}
                px={0}
                variant={recipe ? "default" : "filled"}
                refusal={noTeach}
                loading={starting === "teach"}
                onClick={() => start.mutate({ kind: "teach", ...request, ...teaching })}
              >
                {recipe ? "Teach again" : "Teach"}
              </ActionButton>
            ) : (
              <Button
                component={Link}
                to={guideUrl(place)}
                h={42}
                px={0}
                variant={recipe ? "default" : "filled"}
              >
                Teach touch…
              </Button>
            )}
            <ActionButton
              h={42}
              leftSection={<IconPlayerPlayFilled size={14} />}
              refusal={noRun}
              loading={starting === "run"}
              onClick={() =>
                start.mutate({ kind: "run", ...request, count, speed_mm_s: seam ? speed : undefined })
              }
            >
              Run
            </ActionButton>
          </Group>
          <Text size="xs" c="dimmed">
            {noRun ??
              (recipe && (
                <>
                  Run uses{" "}
                  <Anchor component={Link} to={`/recipes/${recipe.id}`} inherit>
                    recipe {recipe.version}
                  </Anchor>
                  .
                </>
              ))}
          </Text>
          {asked.data?.needs_proof && (
            <ActionButton
              h={42}
              refusal={noTeach}
              onClick={() => start.mutate({ kind: "teach", ...request, prove_again: true })}
            >
              Prove again
            </ActionButton>
          )}
          <Problem error={!errors.count && !errors.speed_mm_s && start.error} />
          {seam && <TeachOptions value={teaching} onChange={setTeaching} />}
        </Stack>
      </Panel>
      {!cell.simulated && !cell.job && <PreflightPanel />}
    </>
  );
}
