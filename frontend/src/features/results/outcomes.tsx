import { IconCheck, IconMinus, IconX } from "@tabler/icons-react";
import type { Schemas } from "../../api/client";

type Failure = NonNullable<Schemas["Trial"]["failure"]>;

const NAMES: Record<Failure, string> = {
  not_found: "Hole not found",
  blocked: "Blocked",
  overload: "Too much force",
  not_seated: "Not seated",
  fault: "Guard fault",
  stopped: "Stopped",
};

export const outcomeName = (failure: Failure | null) => (failure ? NAMES[failure] : "Seated");

/** A trial that was stopped from outside counts neither way. */
export function OutcomeMark({ trial }: { trial: Schemas["Trial"] }) {
  if (trial.success) return <IconCheck size={16} stroke={2.5} color="var(--good)" />;
  if (trial.failure === "stopped") return <IconMinus size={16} stroke={2.5} />;
  return <IconX size={16} stroke={3} color="var(--bad)" />;
}
