import { useEffect, useState } from "react";
import { useLiveLink } from "../../live/CellContext";
import { ageMs, type Signal } from "../../live/messages";
import { usePolled } from "../../live/usePolled";

const FRESH_MS = 500;

/** The live `pose` message, which only commission jobs send. */
type Pose = Signal & { tip_mm: number[] };

export interface PoseSource {
  /** The TCP in mm in the base frame, or null while nothing reads it. */
  read: () => number[] | null;
}

export function usePoseSource(): PoseSource {
  const link = useLiveLink();
  const [source] = useState(() => {
    let newest: Pose | null = null;
    return {
      hear: async (pose: Pose | null) => (newest = pose),
      read: () => (newest && ageMs(newest) < FRESH_MS ? newest.tip_mm : null),
    };
  });
  useEffect(() => link.watch<Pose>("pose" as Pose["stream"], source.hear), [link, source]);
  return source;
}

export function usePose<T extends string | boolean | null>(
  source: PoseSource | undefined,
  show: (tip: number[] | null) => T,
): T {
  return usePolled(() => show(source?.read() ?? null), 100);
}
