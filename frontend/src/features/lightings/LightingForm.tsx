import { ColorInput, Group, SimpleGrid, Stack, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { api, fieldErrors, refresh, type Schemas } from "../../api/client";
import { useRole } from "../../shell/role";
import { ActionButton, NumberField } from "../../ui/controls";
import { Problem } from "../../ui/feedback";
import { LightingDrawing } from "./LightingDrawing";

const USUAL = { name: "", azimuth_deg: 0, elevation_deg: 70, intensity: 0.7, ambient: 0.3, color: "#ffffff" };

export function LightingForm({ onAdded }: { onAdded: (lighting: Schemas["Lighting"]) => void }) {
  const form = useForm<Schemas["NewLighting"]>({ initialValues: USUAL });
  const add = api.useMutation("post", "/api/lightings", {
    onSuccess: (lighting) => refresh().then(() => onAdded(lighting)),
    onError: (error) => form.setErrors(fieldErrors(error)),
  });
  return (
    <Stack gap="sm">
      <SimpleGrid cols={{ base: 2, sm: 3 }} spacing="sm">
        <TextInput label="Lighting name" description="As operators call it" {...form.getInputProps("name")} />
        <NumberField
          label="Direction"
          description="0 is the camera's side"
          unit="°"
          {...form.getInputProps("azimuth_deg")}
        />
        <NumberField
          label="Elevation"
          description="90 is straight above"
          unit="°"
          {...form.getInputProps("elevation_deg")}
        />
        <NumberField label="Direct light" description="Casts shadows" {...form.getInputProps("intensity")} />
        <NumberField label="Ambient light" description="Fills shadows" {...form.getInputProps("ambient")} />
        <ColorInput
          label="Light colour"
          description="Of the lamp"
          withEyeDropper={false}
          {...form.getInputProps("color")}
        />
      </SimpleGrid>
      <Problem error={Object.keys(fieldErrors(add.error)).length === 0 && add.error} />
      <Group justify="space-between">
        <ActionButton
          variant="default"
          refusal={useRole("operator")}
          loading={add.isPending}
          onClick={() => add.mutate({ body: form.values })}
        >
          Add lighting
        </ActionButton>
        <LightingDrawing lighting={form.values} />
      </Group>
    </Stack>
  );
}
