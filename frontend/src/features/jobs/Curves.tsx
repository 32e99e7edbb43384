import { useEffect } from "react";
import { api, type Schemas } from "../../api/client";
import { words } from "../../ui/format";
import { Panel } from "../../ui/layout";
import { axis, usePlot, type Palette, type PlotOptions } from "../../ui/usePlot";
import classes from "./jobs.module.css";
import { isActive } from "./status";

const POLL_MS = 2000;
const SHORT = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 3, notation: "compact" });
const short = (_plot: unknown, ticks: number[]) => ticks.map((tick) => SHORT.format(tick));

const options = (palette: Palette): PlotOptions => ({
  legend: { show: false },
  cursor: { show: false },
  padding: [12, 20, 0, 0],
  scales: { x: { time: false } },
  axes: [axis(palette, { size: 30, values: short }), axis(palette, { size: 54, values: short })],
  series: [{}, { stroke: palette.accent, width: 1.5, points: { size: 4, fill: palette.accent } }],
});

function Curve({ curve: { name, steps, values } }: { curve: Schemas["Curve"] }) {
  const [host, plot] = usePlot(options);
  useEffect(() => plot?.setData([steps, values]), [plot, steps, values]);
  const last = `${SHORT.format(values.at(-1) ?? NaN)} at step ${steps.at(-1)?.toLocaleString()}`;
  return (
    <Panel title={words(name)} aside={last} flush>
      <div ref={host} className={classes.curve} />
    </Panel>
  );
}

export function Curves({ job }: { job: Schemas["Job"] }) {
  const { data } = api.useQuery(
    "get",
    "/api/jobs/{job_id}/curves",
    { params: { path: { job_id: job.id } } },
    { refetchInterval: isActive(job) && POLL_MS },
  );
  if (!data?.length) return null;
  return (
    <div className={classes.curves} role="group" aria-label="Training curves">
      {data.map((curve) => (
        <Curve key={curve.name} curve={curve} />
      ))}
    </div>
  );
}
