import { Group, SimpleGrid, Stack, Text } from "@mantine/core";
import type { Schemas } from "../../api/client";
import { plural, quantity } from "../../ui/format";
import classes from "./ErrorMap.module.css";

type Point = Schemas["ErrorPoint"];
type Moment = "before_mm" | "after_mm";

/** One fixed scale, so that any two maps compare by eye. Lightness alone orders it. */
const BANDS = [
  { belowMm: 0.1, fill: "#e3eef8" },
  { belowMm: 0.2, fill: "#c3d9e8" },
  { belowMm: 0.5, fill: "#ecc472" },
  { belowMm: 1, fill: "#e08f3c" },
  { belowMm: 2, fill: "#c4502e" },
  { belowMm: Infinity, fill: "#862333" },
];
const FRAMES_PER_TILE = 3;
const SIDE = 300; // of the map, in SVG units

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1]! + sorted[sorted.length >> 1]!) / 2;
}

/** Sorts frames into square tiles, an odd number across so that one is centred on the hole. */
function tile(points: Point[]) {
  const reachMm = Math.ceil(
    points.reduce((most, p) => Math.max(most, Math.abs(p.x_mm), Math.abs(p.y_mm)), 1),
  );
  const across = Math.min(Math.max(Math.round(Math.sqrt(points.length / FRAMES_PER_TILE)), 7), 21) | 1;
  const index = (mm: number) => Math.min(Math.floor(((mm / reachMm + 1) / 2) * across), across - 1);
  const tiles = new Map<number, Point[]>();
  for (const point of points) {
    const key = index(-point.y_mm) * across + index(point.x_mm);
    tiles.set(key, [...(tiles.get(key) ?? []), point]);
  }
  return { reachMm, across, tiles };
}

function MapOf({ title, moment, grid }: { title: string; moment: Moment; grid: ReturnType<typeof tile> }) {
  const { reachMm, across, tiles } = grid;
  const step = SIDE / across;
  return (
    <Stack gap={4} align="center">
      <Text size="sm" fw={560}>
        {title}
      </Text>
      <svg className={classes.map} viewBox="-34 -8 368 346" role="img" aria-label={`Error map: ${title}`}>
        <rect className={classes.area} width={SIDE} height={SIDE} />
        {[...tiles].map(([key, frames]) => {
          const errorMm = median(frames.map((frame) => frame[moment]));
          return (
            <rect
              key={key}
              x={(key % across) * step + 0.5}
              y={Math.floor(key / across) * step + 0.5}
              width={step - 1}
              height={step - 1}
              fill={BANDS.find((band) => errorMm < band.belowMm)?.fill}
            >
              <title>{`${quantity(errorMm, 2, "mm")}, from ${plural(frames.length, "frame")}`}</title>
            </rect>
          );
        })}
        <path className={classes.hole} d={`M${SIDE / 2 - 6} ${SIDE / 2}h12m-6 -6v12`} />
        {[-1, 0, 1].map((side) => (
          <g key={side}>
            <text x={((side + 1) * SIDE) / 2} y={SIDE + 15} textAnchor="middle">
              {quantity(side * reachMm, 0, "")}
            </text>
            <text x={-7} y={((1 - side) * SIDE) / 2 + 4} textAnchor="end">
              {quantity(side * reachMm, 0, "")}
            </text>
          </g>
        ))}
        <text x={SIDE / 2} y={SIDE + 32} textAnchor="middle">
          x from the hole, mm
        </text>
        <text transform={`translate(-24 ${SIDE / 2}) rotate(-90)`} textAnchor="middle">
          y from the hole, mm
        </text>
      </svg>
    </Stack>
  );
}

/** The encoder's error over the search area, on frames that tuning never saw. */
export function ErrorMap({ points }: { points: Point[] }) {
  const grid = tile(points);
  return (
    <Stack>
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <MapOf title="Before tuning" moment="before_mm" grid={grid} />
        <MapOf title="After tuning" moment="after_mm" grid={grid} />
      </SimpleGrid>
      <Group justify="center" gap="xs" fz="xs" c="dimmed" align="flex-start">
        Median error, mm
        <div className={classes.scale}>
          {BANDS.map(({ belowMm, fill }) => (
            <span key={belowMm} style={{ borderColor: fill }}>
              <span>{Number.isFinite(belowMm) && belowMm}</span>
            </span>
          ))}
        </div>
      </Group>
    </Stack>
  );
}
