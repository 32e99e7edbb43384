import { useComputedColorScheme } from "@mantine/core";
import { useEffect, useState } from "react";
import uPlot from "uplot";

export interface Palette {
  accent: string;
  bad: string;
  dimmed: string;
  line: string;
}

const PALETTES: Record<"light" | "dark", Palette> = {
  light: { accent: "#2a62a8", bad: "#c92a2a", dimmed: "#5d6673", line: "#e7eaee" },
  dark: { accent: "#74a3db", bad: "#ff8787", dimmed: "#98a1ad", line: "#2b3038" },
};

export const PLOT_FONT = "11px 'Inter Variable', system-ui, sans-serif";

export type PlotOptions = Omit<uPlot.Options, "width" | "height">;

export function axis(palette: Palette, more: uPlot.Axis = {}): uPlot.Axis {
  return {
    stroke: palette.dimmed,
    font: PLOT_FONT,
    grid: { stroke: palette.line, width: 1 },
    ticks: { show: false },
    ...more,
  };
}

/** A uPlot that fills its host element and follows the colour scheme. `options` must keep its identity. */
export function usePlot(options: (palette: Palette) => PlotOptions) {
  const [host, setHost] = useState<HTMLDivElement | null>(null);
  const [plot, setPlot] = useState<uPlot | null>(null);
  const scheme = useComputedColorScheme("light", { getInitialValueInEffect: false });

  useEffect(() => {
    if (!host) return;
    const size = () => ({ width: host.clientWidth, height: host.clientHeight });
    const created = new uPlot({ ...options(PALETTES[scheme]), ...size() }, undefined, host);
    const observer = new ResizeObserver(() => {
      created.setSize(size());
      setPlot(created);
    });
    observer.observe(host);
    return () => {
      observer.disconnect();
      created.destroy();
    };
  }, [host, options, scheme]);

  return [setHost, plot] as const;
}
