/** The form of each step of the touch guide. */

import { Group, Select, Text } from "@mantine/core";
import { useState, type ReactNode } from "react";
import type { Place } from "../../api/catalog";
import { api, type Schemas } from "../../api/client";
import { useStartJob } from "../../api/useStartJob";
import { useRefusal } from "../../live/CellContext";
import { useRole } from "../../shell/role";
import { ActionButton, NumberField } from "../../ui/controls";
import { Problem } from "../../ui/feedback";
import { plural } from "../../ui/format";
import { SHAPES, specOf, type Shape } from "../parts/shapes";

export interface StepProps {
  guide: Schemas["Guide"];
  part: Schemas["Part"];
  place: Place;
  /** What every job of the cell is asked with. */
  motion: Place & { cell_id: string; skill: "touch"; realtime: boolean };
}

const PART_BUDGET = 0.15;

function Start({
  step,
  request,
  children,
}: {
  step: Schemas["Step"];
  request: Schemas["Job"]["request"];
  children: string;
}) {
  const start = useStartJob();
  const notNow = useRefusal(step.action);
  const refusal = useRole("operator") ?? notNow;
  return (
    <>
      <ActionButton h={42} refusal={refusal} loading={start.isPending} onClick={() => start.mutate(request)}>
        {children}
      </ActionButton>
      {refusal && (
        <Text size="xs" c="dimmed">
          {refusal}
        </Text>
      )}
      <Problem error={start.error} />
    </>
  );
}

const About = ({ children }: { children: ReactNode }) => (
  <Text size="sm" c="dimmed">
    {children}
  </Text>
);

export function Lineup({ guide, motion }: StepProps) {
  return (
    <>
      <About>
        With the peg seated, compare the fixed camera's picture with what it should see. Nothing moves.
      </About>
      <Start step={guide.lineup} request={{ kind: "lineup", arms: guide.arms, ...motion }}>
        Line up
      </Start>
    </>
  );
}

export function Demonstrate({ guide, motion }: StepProps) {
  const [count, setCount] = useState(guide.kept < guide.wanted ? guide.wanted - guide.kept : 5);
  const [by, setBy] = useState<"policy" | "person">("policy");
  const realtime = motion.realtime || by === "person";
  return (
    <>
      <About>
        The seated peg is taken out. The arm then goes back along the same path by itself, to feel the way in.
      </About>
      <Group grow align="flex-start" gap="xs">
        <NumberField label="Disassemblies" allowDecimal={false} value={count} onChange={setCount} />
        <Select
          label="Taken out by"
          allowDeselect={false}
          value={by}
          onChange={(value) => setBy(value as typeof by)}
          data={[
            { value: "policy", label: "The robot" },
            { value: "person", label: "Me, jogging" },
          ]}
        />
      </Group>
      <Start
        step={guide.demonstrate}
        request={{ kind: "demonstrate", arms: guide.arms, count, by, ...motion, realtime }}
      >
        Collect
      </Start>
    </>
  );
}

export function Train({ guide, part, place }: StepProps) {
  const [shape, setShape] = useState(specOf(part).shape);
  const [budget, setBudget] = useState(PART_BUDGET);
  return (
    <>
      <About>
        Trains on from the shipped weights, in simulation, with {plural(guide.kept, "kept demonstration")}{" "}
        mixed in. The cell stays free.
      </About>
      <Group grow align="flex-start" gap="xs">
        <Select
          label="Nearest shape"
          allowDeselect={false}
          value={shape}
          onChange={(value) => setShape(value as Shape)}
          data={Object.entries(SHAPES).map(([value, { label }]) => ({ value, label }))}
        />
        <NumberField label="Budget" value={budget} onChange={setBudget} />
      </Group>
      <Start
        step={guide.train}
        request={{ kind: "train", skill: "touch", arms: guide.arms, shape, budget, ...place }}
      >
        Train
      </Start>
    </>
  );
}

export function Prove({ guide, motion }: StepProps) {
  const [chosen, setChosen] = useState<string | null>(null);
  const { data } = api.useQuery("get", "/api/jobs", {
    params: { query: { kind: "train", skill: "touch", state: "succeeded" } },
  });
  const general = (data?.items ?? []).filter(
    ({ request }) => request.kind === "train" && !request.part_id && request.arms === guide.arms,
  );
  const trained = guide.trained ? [guide.trained, ...general] : general;
  const options = [
    ...trained.map((job) => ({ value: job.id, label: `Job ${job.number}: ${job.title}` })),
    { value: "shipped", label: "Shipped with Pegwise" },
  ];
  const weights = options.find(({ value }) => value === chosen)?.value ?? guide.trained?.id ?? "shipped";
  const weights_job_id = weights === "shipped" ? null : weights;
  return (
    <>
      <About>
        From a seated peg, ten insertions across the start range. Only if all pass does the recipe go into
        use.
      </About>
      <Select label="Weights" allowDeselect={false} value={weights} onChange={setChosen} data={options} />
      <Start step={guide.prove} request={{ kind: "teach", arms: guide.arms, weights_job_id, ...motion }}>
        Prove
      </Start>
    </>
  );
}

export function Run({ guide, motion }: StepProps) {
  const [count, setCount] = useState(10);
  return (
    <>
      <NumberField label="Insertions" allowDecimal={false} value={count} onChange={setCount} />
      <Start step={guide.run} request={{ kind: "run", count, ...motion }}>
        Run
      </Start>
    </>
  );
}
