import { useElementSize } from "@mantine/hooks";
import type { ReactNode } from "react";
import classes from "./charts.module.css";

export interface Axis {
  range: [number, number];
  text: (value: number) => string;
  ticks?: number[];
}

export type Scale = (value: number) => number;

const [LEFT, RIGHT, TOP, BOTTOM] = [52, 22, 10, 24];

/** Round values within a range, about `count` of them. */
function roundTicks([low, high]: Axis["range"], count: number): number[] {
  const rough = (high - low) / Math.max(count, 2);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(10)));
}

/** Symmetric about the hole, and wide enough for all these offsets in mm. */
export function offsetAxis(offsets: number[]): Axis {
  const reach = Math.ceil(Math.max(1, ...offsets.map(Math.abs)));
  return { range: [-reach, reach], text: (mm) => `${mm} mm`.replace("-", "−") };
}

export const polyline = (points: number[][]) => points.map((at) => at.map((px) => px.toFixed(1))).join(" ");

interface ChartProps {
  /** What the picture says, for a screen reader. */
  label: string;
  /** In pixels. Without one, the plot is square. */
  height?: number;
  x: Axis;
  y: Axis;
  children: (x: Scale, y: Scale) => ReactNode;
}

/** Still plots are SVG and not uPlot's canvas, so that they print sharply and in the paper's colours. */
export function Chart({ label, height, x, y, children }: ChartProps) {
  const { ref, width } = useElementSize();
  const across = Math.max(width - LEFT - RIGHT, 1);
  const down = height ? height - TOP - BOTTOM : across;
  const share = ({ range: [low, high] }: Axis, value: number) => (value - low) / (high - low);
  const toX = (value: number) => LEFT + across * share(x, value);
  const toY = (value: number) => TOP + down * (1 - share(y, value));
  const xTicks = x.ticks ?? roundTicks(x.range, across / 56);
  const every = x.ticks ? Math.ceil((xTicks.length * 92) / across) : 1;
  return (
    <div ref={ref} className={classes.chart} style={{ minHeight: height }}>
      {width > 0 && (
        <svg viewBox={`0 0 ${width} ${TOP + down + BOTTOM}`} role="img" aria-label={label}>
          {roundTicks(y.range, down / 24).map((tick) => (
            <g key={tick} transform={`translate(${LEFT} ${toY(tick)})`} className={classes.tick}>
              <line x2={across} />
              <text x={-8} y={4} textAnchor="end">
                {y.text(tick)}
              </text>
            </g>
          ))}
          {xTicks
            .filter((_, index) => index % every === 0)
            .map((tick) => (
              <g key={tick} transform={`translate(${toX(tick)} ${TOP})`} className={classes.tick}>
                <line y2={down} />
                <text y={down + 17} textAnchor="middle">
                  {x.text(tick)}
                </text>
              </g>
            ))}
          {children(toX, toY)}
        </svg>
      )}
    </div>
  );
}
