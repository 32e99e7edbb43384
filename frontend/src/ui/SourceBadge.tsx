import { Badge } from "@mantine/core";

/** Every screen and figure says whether it is simulated or real. */
export function SourceBadge({ simulated }: { simulated: boolean }) {
  return (
    <Badge variant={simulated ? "outline" : "filled"} color="var(--accent)" style={{ flex: "none" }}>
      {simulated ? "SIMULATED" : "REAL"}
    </Badge>
  );
}
