import { Badge } from "@mantine/core";

/** Every screen and figure says whether it is simulated or real. */
export function SourceBadge({ simulated }: { simulated: boolean }) {
  return (
    <Badge variant={simulated ? "outline" : "filled"} color="var(--accent)" flex="none" miw="max-content">
      {simulated ? "SIMULATED" : "REAL"}
    </Badge>
  );
}

const TONES = {
  plain: "var(--mantine-color-dimmed)",
  active: "var(--accent)",
  good: "var(--good)",
  caution: "var(--caution)",
  bad: "var(--bad)",
};

export type Tone = keyof typeof TONES;

export function StateBadge({ tone, children }: { tone: Tone; children: string }) {
  const colour = TONES[tone];
  return (
    <Badge
      c={colour}
      bg={`color-mix(in srgb, ${colour} 11%, transparent)`}
      tt="none"
      fw={560}
      miw="max-content"
    >
      {children}
    </Badge>
  );
}
