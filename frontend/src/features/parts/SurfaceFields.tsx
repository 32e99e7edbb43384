import {
  Button,
  ColorInput,
  FileButton,
  Group,
  Input,
  SegmentedControl,
  SimpleGrid,
  Stack,
  Text,
} from "@mantine/core";
import type { UseFormReturnType } from "@mantine/form";
import { IconPhoto } from "@tabler/icons-react";
import { useMutation } from "@tanstack/react-query";
import { useRef } from "react";
import { http } from "../../api/client";
import { Fold, NumberField } from "../../ui/controls";
import { Problem } from "../../ui/feedback";
import { Panel } from "../../ui/layout";
import type { Spec } from "./shapes";

export interface PartValues {
  name: string;
  spec: Spec;
  photo_id: string | null;
  usesPhoto: boolean;
}

export const UPLOAD = ["upload photo"];

/** Options that send a file itself as a request's body. */
export const asBody = (file: File) => ({
  body: "",
  bodySerializer: () => file,
  headers: { "Content-Type": "application/octet-stream" },
});

const upload = async (file: File) => (await http.POST("/api/photos", asBody(file))).data!;

/** The preview is the server's own reading of the photo, so it shows what the cell will get. */
function PhotoField({ form }: { form: UseFormReturnType<PartValues> }) {
  const forgetFile = useRef<() => void>(null);
  const photo = useMutation({
    mutationKey: UPLOAD,
    mutationFn: upload,
    onSuccess: ({ id }) => form.setFieldValue("photo_id", id),
    onSettled: () => forgetFile.current?.(), // or choosing the same file again would do nothing
  });
  return (
    <>
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        <Input.Wrapper label="Photo" description="From straight above, without the hole" labelElement="div">
          <Group gap="xs" mt={5} wrap="nowrap">
            <FileButton
              accept="image/*"
              resetRef={forgetFile}
              onChange={(file) => file && photo.mutate(file)}
            >
              {(props) => (
                <Button
                  {...props}
                  variant="default"
                  flex="none"
                  leftSection={<IconPhoto size={16} />}
                  loading={photo.isPending}
                >
                  {form.values.photo_id ? "Change photo" : "Choose photo"}
                </Button>
              )}
            </FileButton>
            <Text size="xs" c="dimmed" truncate>
              {photo.variables?.name}
            </Text>
          </Group>
        </Input.Wrapper>
        <NumberField
          label="Width in the photo"
          description="How much of the surface it covers"
          unit="mm"
          {...form.getInputProps("spec.surface_mm")}
        />
      </SimpleGrid>
      <Problem error={photo.error} />
    </>
  );
}

export function SurfaceFields({ form }: { form: UseFormReturnType<PartValues> }) {
  const finishFaults = ["peg_color", "gloss", "hole_shade"].some((key) => form.errors[`spec.${key}`]);
  const toggle = (
    <SegmentedControl
      aria-label="Surface"
      size="xs"
      w={160}
      data={["Photo", "Colour"]}
      value={form.values.usesPhoto ? "Photo" : "Colour"}
      onChange={(kind) => form.setFieldValue("usesPhoto", kind === "Photo")}
    />
  );
  return (
    <Panel title="Surface around the hole" aside={toggle}>
      <Stack gap="xs">
        {form.values.usesPhoto ? (
          <PhotoField form={form} />
        ) : (
          <ColorInput
            label="Surface colour"
            w={220}
            withEyeDropper={false}
            {...form.getInputProps("spec.surface")}
          />
        )}
        <Fold label="Finish" forced={finishFaults}>
          <SimpleGrid cols={{ base: 1, xs: 3 }} spacing="sm">
            <ColorInput
              label="Peg colour"
              description="Of its side"
              withEyeDropper={false}
              {...form.getInputProps("spec.peg_color")}
            />
            <NumberField
              label="Gloss"
              description="0 is matt, 1 polished"
              {...form.getInputProps("spec.gloss")}
            />
            <NumberField
              label="Hole shade"
              description="1 is as light as the surface"
              {...form.getInputProps("spec.hole_shade")}
            />
          </SimpleGrid>
        </Fold>
      </Stack>
    </Panel>
  );
}
