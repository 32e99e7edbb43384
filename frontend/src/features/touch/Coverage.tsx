import { SimpleGrid, Stack, Text } from "@mantine/core";
import type { Catalog, Place } from "../../api/catalog";
import { api } from "../../api/client";
import { Figure, Figures, Panel } from "../../ui/layout";
import { Chart, offsetAxis } from "../results/Chart";
import classes from "../results/charts.module.css";

const NEWEST = 500;

/** Where a part's kept demonstrations begin, and under which lightings. */
export function Coverage({ catalog, place }: { catalog: Catalog; place: Place }) {
  const query = { part_id: place.part_id, kept: true, limit: NEWEST };
  const kept = api.useQuery("get", "/api/demonstrations", { params: { query } }).data;
  if (!kept?.items.length) return null;
  const under = (id: number) => kept.items.filter(({ lighting_id }) => lighting_id === id);
  const starts = under(place.lighting_id).flatMap(({ id, start_offset_mm: at }) => (at ? [{ id, at }] : []));
  const axis = offsetAxis([18, ...starts.flatMap(({ at }) => at)]);
  return (
    <Panel title="Coverage" aside={kept.next && `Of the newest ${NEWEST}`}>
      <SimpleGrid cols={{ base: 1, sm: 2 }} style={{ alignItems: "start" }}>
        <Stack gap="xs" maw={320}>
          <Chart label={`Start offsets of ${starts.length} demonstrations`} x={axis} y={axis}>
            {(x, y) =>
              starts.map(({ id, at }) => (
                <circle key={id} className={classes.seated} cx={x(at[0]!)} cy={y(at[1]!)} r={4} />
              ))
            }
          </Chart>
          <Text size="xs" c="dimmed">
            Where those under this lighting begin, from the hole. Fill the empty areas.
          </Text>
        </Stack>
        <Figures>
          {catalog.lightings.map(({ id, name }) => (
            <Figure key={id} label={name} note="kept">
              {under(id).length}
            </Figure>
          ))}
        </Figures>
      </SimpleGrid>
    </Panel>
  );
}
