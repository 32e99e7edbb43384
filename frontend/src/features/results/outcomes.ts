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
