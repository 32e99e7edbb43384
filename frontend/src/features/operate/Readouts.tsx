import { useLiveLink } from "../../live/CellContext";
import { ageMs, STALE_MS } from "../../live/messages";
import type { Trace } from "../../live/Trace";
import { usePolled } from "../../live/usePolled";
import { NONE, quantity, words } from "../../ui/format";
import classes from "./operate.module.css";

const PHASES = ["teach", "tare", "approach", "search", "insert", "seated", "retract", "travel"];
const READ_EVERY_MS = 125;

/** Null once the samples are stale: an old number is never shown as the present one. */
function useReading(read: (trace: Trace) => string | null): string | null {
  const { trace } = useLiveLink();
  return usePolled(
    () => (trace.latest && ageMs(trace.latest) < STALE_MS ? read(trace) : null),
    READ_EVERY_MS,
  );
}

function Phases() {
  const present = useReading((trace) => trace.latest!.phase);
  return (
    <ol className={classes.phases} aria-label="Phase">
      {PHASES.map((phase) => (
        <li key={phase} aria-current={phase === present ? "step" : undefined}>
          {words(phase)}
        </li>
      ))}
    </ol>
  );
}

function Reading({ label, read }: { label: string; read: (trace: Trace) => string }) {
  return (
    <div className={classes.reading} role="group" aria-label={label}>
      <small>{label}</small>
      <span>{useReading(read) ?? NONE}</span>
    </div>
  );
}

export function Readouts() {
  return (
    <div className={classes.readouts}>
      <Phases />
      <Reading label="Depth" read={(trace) => quantity(trace.latest!.depth_mm, 1, "mm")} />
      <Reading label="Force" read={(trace) => quantity(trace.totalN.at(-1), 1, "N")} />
    </div>
  );
}
