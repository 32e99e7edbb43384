import { Group, Select, Stack, Text } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useNavigate } from "react-router";
import { fieldErrors, type Schemas } from "../../api/client";
import { useStartJob } from "../../api/useStartJob";
import { ActionButton, NumberField } from "../../ui/controls";
import { Problem } from "../../ui/feedback";
import { Page, Panel } from "../../ui/layout";
import { ArmsControl, SkillControl } from "../operate/TeachOptions";

const ALGORITHMS = ["sac", "td3", "ppo"].map((value) => ({ value, label: value.toUpperCase() }));
const METHODS: Record<Required<Schemas["TrainRequest"]>["method"], string> = {
  default: "Default: learn from disassembly",
  direct: "Direct reinforcement learning",
  supervised: "Supervised only",
  residual: "Residual policy",
  "no-vision": "Without vision",
  "no-touch": "Without touch",
  "poses-only": "Without vision or touch",
  "no-sideways": "Without the sideways action",
  "no-hybrid": "Without the hybrid buffer",
  "no-cloning": "Without the cloning loss",
};

export function TrainPage() {
  const form = useForm<Schemas["TrainRequest"]>({
    initialValues: {
      kind: "train",
      skill: "seam",
      algorithm: "sac",
      arms: 2,
      method: "default",
      seed: 0,
      budget: 1,
    },
  });
  const start = useStartJob();
  const navigate = useNavigate();
  const { algorithm, arms, method, ...shared } = form.values;
  const seam = shared.skill === "seam";
  const train = () =>
    start.mutate(seam ? { ...shared, algorithm } : { ...shared, arms, method }, {
      onSuccess: (job) => navigate(`/jobs/${job.id}`),
      onError: (error) => form.setErrors(fieldErrors(error)),
    });

  return (
    <Page title="New train job" back={{ to: "/jobs", label: "Jobs" }}>
      <Panel title="Train a skill from nothing">
        <Stack maw={480}>
          <Text size="sm">
            A new part does not need this: Pegwise ships with trained weights. Training runs in simulation,
            moves no cell, and keeps the processor busy. Once it has succeeded, choose its weights when you
            teach.
          </Text>
          <SkillControl value={shared.skill!} onChange={(skill) => form.setFieldValue("skill", skill)} />
          {seam ? (
            <Select
              label="Algorithm of the search policy"
              allowDeselect={false}
              data={ALGORITHMS}
              {...form.getInputProps("algorithm")}
            />
          ) : (
            <>
              <ArmsControl value={arms!} onChange={(count) => form.setFieldValue("arms", count)} />
              <Select
                label="Method"
                allowDeselect={false}
                data={Object.entries(METHODS).map(([value, label]) => ({ value, label }))}
                {...form.getInputProps("method")}
              />
            </>
          )}
          <NumberField label="Seed" allowDecimal={false} {...form.getInputProps("seed")} />
          <NumberField
            label="Budget"
            description="1 is as much training as the shipped weights had. Time grows in proportion."
            {...form.getInputProps("budget")}
          />
          <Problem error={Object.keys(fieldErrors(start.error)).length === 0 && start.error} />
          <Group>
            <ActionButton loading={start.isPending} onClick={train}>
              Start training
            </ActionButton>
          </Group>
        </Stack>
      </Panel>
    </Page>
  );
}
