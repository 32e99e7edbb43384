import { IconCheck, IconMinus, IconX } from "@tabler/icons-react";
import type { Schemas } from "../../api/client";
import { NONE, quantity } from "../../ui/format";

export type Outcome = Schemas["Starts"]["outcome"][number];

const NAMES: Record<Outcome, string> = {
  seated: "Seated",
  not_found: "Hole not found",
  blocked: "Blocked",
  overload: "Too much force",
  not_seated: "Not seated",
  no_peg: "No peg",
  bad_grasp: "Peg held wrong",
  occupied: "Hole occupied",
  slipped: "Peg slipped",
  wrong_force: "Wrong force",
  no_match: "Unknown light",
  fault: "Guard fault",
  stopped: "Stopped",
};

export const OUTCOMES = Object.keys(NAMES) as Outcome[];
export const VERDICTS = OUTCOMES.filter((outcome) => outcome !== "stopped");

export const outcomeName = (outcome: Outcome | null) => NAMES[outcome ?? "seated"];

export const startText = ({ start_offset_mm }: Schemas["Trial"]) =>
  start_offset_mm ? `${start_offset_mm.map((mm) => quantity(mm, 1, "")).join(", ")} mm` : NONE;

/** A trial that was stopped from outside counts neither way. */
export function OutcomeMark({ trial }: { trial: Schemas["Trial"] }) {
  if (trial.success) return <IconCheck size={16} stroke={2.5} color="var(--good)" />;
  if (trial.failure === "stopped") return <IconMinus size={16} stroke={2.5} />;
  return <IconX size={16} stroke={3} color="var(--bad)" />;
}
