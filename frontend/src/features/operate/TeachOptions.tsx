import { Input, SegmentedControl, Select, Stack } from "@mantine/core";
import type { Skill } from "../../api/catalog";
import { api, type Schemas } from "../../api/client";
import { Fold } from "../../ui/controls";

export type TeachChoices = Required<Pick<Schemas["TeachRequest"], "method" | "weights_job_id">>;
export const DEFAULT_TEACH: TeachChoices = { method: "default", weights_job_id: null };

interface Props<T> {
  value: T;
  onChange: (value: T) => void;
}

/** `value` is true for real time. Only a simulated cell has the choice. */
export function PaceControl({ value, onChange }: Props<boolean>) {
  return (
    <Input.Wrapper label="Pace">
      <SegmentedControl
        fullWidth
        aria-label="Pace"
        value={value ? "real" : "fast"}
        onChange={(pace) => onChange(pace === "real")}
        data={[
          { value: "real", label: "Real time" },
          { value: "fast", label: "As fast as possible" },
        ]}
      />
    </Input.Wrapper>
  );
}

export function SkillControl({ value, onChange }: Props<Skill>) {
  return (
    <Input.Wrapper label="Skill">
      <SegmentedControl
        fullWidth
        aria-label="Skill"
        value={value}
        onChange={(skill) => onChange(skill as Skill)}
        data={[
          { value: "seam", label: "Seam" },
          { value: "touch", label: "Touch" },
        ]}
      />
    </Input.Wrapper>
  );
}

export function ArmsControl({ value, onChange }: Props<1 | 2>) {
  return (
    <Input.Wrapper label="Arms">
      <SegmentedControl
        fullWidth
        aria-label="Arms"
        value={`${value}`}
        onChange={(arms) => onChange(arms === "1" ? 1 : 2)}
        data={[
          { value: "2", label: "Two arms" },
          { value: "1", label: "One and a fixture" },
        ]}
      />
    </Input.Wrapper>
  );
}

export function TeachOptions({ value, onChange }: Props<TeachChoices>) {
  const trained = api.useQuery("get", "/api/jobs", {
    params: { query: { kind: "train", skill: "seam", state: "succeeded" } },
  });
  const weights = (trained.data?.items ?? []).map((job) => ({
    value: job.id,
    label: `Job ${job.number}: ${job.title}`,
  }));
  return (
    <Fold label="Teach options" forced={value.method !== "default" || value.weights_job_id !== null}>
      <Stack gap="xs">
        <Select
          label="Method"
          allowDeselect={false}
          value={value.method}
          onChange={(method) => onChange({ ...value, method: method as TeachChoices["method"] })}
          data={[
            { value: "default", label: "Default" },
            { value: "paper", label: "The paper's (over 5 minutes)" },
          ]}
        />
        <Select
          label="Weights"
          allowDeselect={false}
          value={value.weights_job_id ?? "shipped"}
          onChange={(id) => onChange({ ...value, weights_job_id: id === "shipped" ? null : id })}
          data={[{ value: "shipped", label: "Shipped with Pegwise" }, ...weights]}
        />
      </Stack>
    </Fold>
  );
}
