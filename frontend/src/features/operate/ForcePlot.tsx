import { useEffect } from "react";
import { useLiveLink } from "../../live/CellContext";
import { nextPaint, pause } from "../../live/LiveLink";
import { ageMs, STALE_MS } from "../../live/messages";
import { WINDOW_S } from "../../live/Trace";
import { usePolled } from "../../live/usePolled";
import { duration, quantity } from "../../ui/format";
import { Panel } from "../../ui/layout";
import { axis, usePlot, type Palette, type PlotOptions } from "../../ui/usePlot";
import classes from "./operate.module.css";

const LEAST_TOP_N = 10;
const REDRAW_GAP_MS = 90;

const options = (palette: Palette): PlotOptions => ({
  legend: { show: false },
  cursor: { show: false },
  padding: [10, 20, 0, 0],
  scales: {
    x: { time: false, range: () => [-WINDOW_S, 0] },
    y: { range: (_plot, _least, most) => [0, 1.1 * Math.max(LEAST_TOP_N, most ?? 0)] },
  },
  axes: [
    axis(palette, { size: 28, values: (_plot, ticks) => ticks.map((s) => quantity(s, 0, "s")) }),
    axis(palette, { size: 48, space: 24, values: (_plot, ticks) => ticks.map((n) => `${n} N`) }),
  ],
  series: [
    {},
    { stroke: palette.dimmed, width: 1, points: { show: false } },
    { stroke: palette.accent, fill: `${palette.accent}1f`, width: 1.5, points: { show: false } },
    { stroke: palette.bad, width: 1, dash: [5, 4], spanGaps: true, points: { show: false } },
  ],
});

export function ForcePlot() {
  const link = useLiveLink();
  const { trace } = link;
  const [host, plot] = usePlot(options);
  const limitN = usePolled(() => trace.latest?.force_limit_n ?? null, 500);
  const age = usePolled(() => {
    const ms = trace.latest ? ageMs(trace.latest) : 0;
    return ms < STALE_MS ? null : `${duration(ms / 1000)} old`;
  }, 500);

  useEffect(() => {
    if (!plot) return;
    return link.watch("samples", async () => {
      const nowS = trace.timeS.at(-1) ?? 0;
      const times = [-WINDOW_S, ...trace.timeS.map((timeS) => timeS - nowS)];
      // The limit is a series with its two ends alone, so that it spans the plot however short the trace is.
      const limit = times.map((_, at) =>
        at === 0 || at === times.length - 1 ? trace.latest?.force_limit_n : null,
      );
      plot.setData([times, [null, ...trace.sidewaysN], [null, ...trace.totalN], limit]);
      await pause(REDRAW_GAP_MS);
      await nextPaint();
    });
  }, [link, trace, plot]);

  const legend = (
    <div className={classes.legend}>
      {age && <strong>{age}</strong>}
      <span style={{ borderColor: "var(--accent)" }}>Total</span>
      <span>Sideways</span>
      <span style={{ borderColor: "var(--bad)" }}>Limit{limitN !== null && `, ${limitN} N`}</span>
    </div>
  );
  return (
    <Panel title="Force on the tool" aside={legend} flush>
      <div ref={host} className={classes.plot} data-live={!age} />
    </Panel>
  );
}
