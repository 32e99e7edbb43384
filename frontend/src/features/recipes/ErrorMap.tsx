import { Group, SimpleGrid, Stack, Text } from "@mantine/core";
import type { Schemas } from "../../api/client";
import { quantity } from "../../ui/format";
import classes from "./ErrorMap.module.css";

type Point = Schemas["ErrorPoint"];
type Moment = "before_mm" | "after_mm";

/** One fixed scale, so that any two maps compare by eye. Lightness alone orders it. */
const BANDS = [
  { belowMm: 0.025, fill: "#e9f2fa" },
  { belowMm: 0.05, fill: "#c3dbee" },
  { belowMm: 0.1, fill: "#9dc0dc" },
  { belowMm: 0.2, fill: "#d9a43c" },
  { belowMm: 0.5, fill: "#d9772e" },
  { belowMm: 1, fill: "#bd432b" },
  { belowMm: Infinity, fill: "#7d1f33" },
];
const HALF = 150; // of the map's side, in SVG units

function MapOf({ title, moment, points }: { title: string; moment: Moment; points: Point[] }) {
  const farthestMm = points.reduce((most, p) => Math.max(most, Math.abs(p.x_mm), Math.abs(p.y_mm)), 1);
  const stepMm = Math.ceil(farthestMm / 3.5);
  const perMm = HALF / (4 * stepMm);
  const radius = Math.min(Math.max(90 / Math.sqrt(points.length), 3), 8);
  return (
    <Stack gap={4} align="center">
      <Text size="sm" fw={560}>
        {title}
      </Text>
      <svg className={classes.map} viewBox="-188 -158 350 346" role="img" aria-label={`Error map: ${title}`}>
        {[-4, -3, -2, -1, 0, 1, 2, 3, 4].map((tick) => {
          const at = tick * stepMm * perMm;
          const label = tick % 2 === 0 && quantity(tick * stepMm, 0, "");
          return (
            <g key={tick}>
              <path className={classes.grid} d={`M${at} ${-HALF}V${HALF}M${-HALF} ${at}H${HALF}`} />
              <text x={at} y={HALF + 15} textAnchor="middle">
                {label}
              </text>
              <text x={-HALF - 6} y={4 - at} textAnchor="end">
                {label}
              </text>
            </g>
          );
        })}
        {/* The worst last, so that no good frame hides a bad one. */}
        {points
          .toSorted((a, b) => a[moment] - b[moment])
          .map((point, index) => (
            <circle
              key={index}
              cx={point.x_mm * perMm}
              cy={-point.y_mm * perMm}
              r={radius}
              fill={BANDS.find((band) => point[moment] < band.belowMm)?.fill}
            >
              <title>{`${quantity(point[moment], 3, "mm")}, at a height of ${quantity(point.height_mm, 1, "mm")}`}</title>
            </circle>
          ))}
        <path className={classes.hole} d="M-6 0h12m-6 -6v12" />
        <text y={HALF + 32} textAnchor="middle">
          x from the hole, mm
        </text>
        <text transform={`translate(${-HALF - 27}) rotate(-90)`} textAnchor="middle">
          y from the hole, mm
        </text>
      </svg>
    </Stack>
  );
}

/** The encoder's error over the search area, on frames that tuning never saw. */
export function ErrorMap({ points }: { points: Point[] }) {
  return (
    <Stack>
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <MapOf title="Before tuning" moment="before_mm" points={points} />
        <MapOf title="After tuning" moment="after_mm" points={points} />
      </SimpleGrid>
      <Group justify="center" gap="xs" fz="xs" c="dimmed" align="flex-start">
        Error, mm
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
