import { Group, Select, Stack, Text } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useNavigate } from "react-router";
import { fieldErrors, type Schemas } from "../../api/client";
import { useStartJob } from "../../api/useStartJob";
import { ActionButton, NumberField } from "../../ui/controls";
import { Problem } from "../../ui/feedback";
import { Page, Panel } from "../../ui/layout";

const ALGORITHMS = ["sac", "td3", "ppo"].map((value) => ({ value, label: value.toUpperCase() }));

export function TrainPage() {
  const form = useForm<Schemas["TrainRequest"]>({
    initialValues: { kind: "train", algorithm: "sac", seed: 0, budget: 1 },
  });
  const start = useStartJob();
  const navigate = useNavigate();
  const train = () =>
    start.mutate(form.values, {
      onSuccess: (job) => navigate(`/jobs/${job.id}`),
      onError: (error) => form.setErrors(fieldErrors(error)),
    });

  return (
    <Page title="New train job" back={{ to: "/jobs", label: "Jobs" }}>
      <Panel title="Train the seam skill from nothing">
        <Stack maw={480}>
          <Text size="sm">
            A new part does not need this: Pegwise ships with trained weights. Training runs in simulation,
            moves no cell, and keeps the processor busy. Once it has succeeded, choose its weights under Teach
            options.
          </Text>
          <Select
            label="Algorithm of the search policy"
            allowDeselect={false}
            data={ALGORITHMS}
            {...form.getInputProps("algorithm")}
          />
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
