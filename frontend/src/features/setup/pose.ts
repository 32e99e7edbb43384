import { useEffect, useState } from "react";
import { useLiveLink } from "../../live/CellContext";
import { ageMs, type Signal } from "../../live/messages";
import { usePolled } from "../../live/usePolled";

const FRESH_MS = 500;

/** The live `pose` message, which only commission jobs send. */
type Pose = Signal & { tip_mm: number[]; turn_deg: number };

export interface PoseSource {
  /** The TCP in mm in the base frame, or null while nothing reads it. */
  read: () => number[] | null;
  /** The tool's turn about the base's z axis in degrees, when it was last read. */
  turn: () => number | undefined;
}

export function usePoseSource(): PoseSource {
  const link = useLiveLink();
  const [source] = useState(() => {
    let newest: Pose | null = null;
    return {
      hear: async (pose: Pose | null) => (newest = pose),
      turn: () => newest?.turn_deg,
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
