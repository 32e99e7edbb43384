import type { Schemas } from "../../api/client";
import { percent, quantity } from "../../ui/format";
import { Chart, polyline, type Axis } from "./Chart";
import classes from "./charts.module.css";
import { seatedText } from "./Summary";

type Point = Schemas["TrendPoint"];

const HOURS = { hour: 1, day: 24, week: 168, "four weeks": 672 };
// Starts are on the server's wall clock. Read and shown as UTC, they stay as they are.
const DAY = new Intl.DateTimeFormat(undefined, { timeZone: "UTC", month: "short", day: "numeric" });
const WEEK = new Intl.DateTimeFormat(undefined, { timeZone: "UTC", dateStyle: "medium" });
const HOUR = new Intl.DateTimeFormat(undefined, {
  timeZone: "UTC",
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});
const startMs = (point: Point) => Date.parse(`${point.start}Z`);

interface PlotProps {
  title: string;
  points: Point[];
  x: Axis;
  y: Axis;
  value: (point: Point) => number | null;
  say: (point: Point) => string;
  second?: (point: Point) => number;
  /** The width of a period, if the interval is to be drawn. */
  bandMs?: number;
}

function Plot({ title, points, x, y, value, say, second, bandMs }: PlotProps) {
  const known = points.filter((point) => value(point) !== null);
  const last = known.at(-1);
  return (
    <div>
      <h3>{title}</h3>
      <Chart label={`${title}. Latest: ${last ? say(last) : "none"}`} height={128} x={x} y={y}>
        {(toX, toY) => {
          const line = (of: PlotProps["value"]) => polyline(known.map((p) => [toX(startMs(p)), toY(of(p)!)]));
          return (
            <>
              {second && <polyline className={classes.second} points={line(second)} />}
              <polyline className={classes.line} points={line(value)} />
              {known.map((point) => (
                <g key={point.start} transform={`translate(${toX(startMs(point))} 0)`}>
                  <title>{`${point.start.slice(0, 10)} ${point.start.slice(11, 16)}: ${say(point)}`}</title>
                  {bandMs && (
                    <line
                      className={classes.band}
                      y1={toY(point.interval[0]!)}
                      y2={toY(point.interval[1]!)}
                      strokeWidth={Math.min(0.8 * (toX(bandMs) - toX(0)), 16)}
                    />
                  )}
                  {second && <circle className={classes.second} cy={toY(second(point))} r={1} />}
                  <circle className={classes.dot} cy={toY(value(point)!)} r={points.length > 30 ? 1.5 : 3} />
                </g>
              ))}
            </>
          );
        }}
      </Chart>
    </div>
  );
}

export function TrendPlots({
  trend: { period, points },
  across,
}: {
  trend: Schemas["Trend"];
  across?: boolean;
}) {
  if (!points.length) return null;
  const periodMs = 3_600_000 * HOURS[period];
  const [first, last] = [startMs(points[0]!), startMs(points.at(-1)!)];
  const x: Axis = {
    range: [first - periodMs / 2, last + periodMs / 2],
    ticks: Array.from({ length: (last - first) / periodMs + 1 }, (_, index) => first + index * periodMs),
    text: (ms) => (period === "hour" ? HOUR : period === "day" ? DAY : WEEK).format(ms),
  };
  const upTo = (values: (number | null)[], unit: string): Axis => ({
    range: [0, 1.15 * Math.max(1, ...values.map(Number))],
    text: (value) => `${value} ${unit}`,
  });
  const lowest = Math.min(0.99, ...points.map((point) => point.interval[0]!));
  const shared = { points, x };
  return (
    <div className={classes.trends} data-across={across || undefined}>
      <Plot
        {...shared}
        title="Seated, with its 95% interval"
        y={{ range: [Math.floor(100 * lowest) / 100, 1], text: percent }}
        value={(point) => point.success_rate}
        say={seatedText}
        bandMs={periodMs}
      />
      <Plot
        {...shared}
        title="Mean cycle"
        y={upTo(
          points.map((point) => point.mean_cycle_s),
          "s",
        )}
        value={(point) => point.mean_cycle_s}
        say={(point) => quantity(point.mean_cycle_s, 2, "s")}
      />
      <Plot
        {...shared}
        title="Peak force: mean, and highest (dashed)"
        y={upTo(
          points.map((point) => point.peak_force_n),
          "N",
        )}
        value={(point) => point.mean_peak_force_n}
        second={(point) => point.peak_force_n}
        say={(point) =>
          `${quantity(point.mean_peak_force_n, 1, "N")}, at most ${quantity(point.peak_force_n, 1, "N")}`
        }
      />
    </div>
  );
}
