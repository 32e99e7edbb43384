import { FileInput, NativeSelect, Stack, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, fieldErrors } from "../../api/client";
import { useCell } from "../../live/CellContext";
import { useRole } from "../../shell/role";
import { ActionButton, Fold } from "../../ui/controls";
import { Problem } from "../../ui/feedback";
import { Page, Panel } from "../../ui/layout";

const MAX_BYTES = 100_000_000;

function unfit(file: File | null): string | null {
  if (!file) return "Choose a file first.";
  return file.size > MAX_BYTES ? "A recipe file has at most 100 MB, and this one has more." : null;
}

export function ImportPage() {
  const navigate = useNavigate();
  const cells = api.useQuery("get", "/api/cells").data ?? [];
  const [file, setFile] = useState<File | null>(null);
  const [to, setTo] = useState({ cell_id: useCell().cell.id, part_name: "", lighting_name: "" });
  const send = api.useMutation("post", "/api/recipe-imports", {
    onSuccess: (recipe) => navigate(`/recipes/${recipe.id}`),
  });
  const errors = fieldErrors(send.error);
  const field = (key: keyof typeof to) => ({
    size: "md",
    value: to[key],
    error: !!errors[key],
    onChange: (event: { target: { value: string } }) => setTo({ ...to, [key]: event.target.value }),
  });
  const start = () =>
    send.mutate({
      params: {
        query: { ...to, part_name: to.part_name || undefined, lighting_name: to.lighting_name || undefined },
      },
      body: "",
      bodySerializer: () => file,
      headers: { "Content-Type": "application/octet-stream" },
    });
  const refusal = useRole("engineer") ?? unfit(file);
  return (
    <Page
      title="Import a recipe"
      about="From a file that Export made, here or on another installation."
      back={{ to: "/parts", label: "Parts" }}
    >
      <Panel title="File and cell">
        <Stack maw={480}>
          <FileInput
            size="md"
            label="Recipe file"
            placeholder={
              <Text span inherit c="dimmed">
                Choose a .pegwise file
              </Text>
            }
            value={file}
            onChange={setFile}
          />
          <NativeSelect
            label="For the cell"
            data={cells.map(({ id, name }) => ({ value: id, label: name }))}
            {...field("cell_id")}
          />
          <Fold label="Use other names" forced={!!(errors.part_name || errors.lighting_name)}>
            <Stack gap="xs">
              <TextInput label="Part name" placeholder="As in the file" {...field("part_name")} />
              <TextInput label="Lighting name" placeholder="As in the file" {...field("lighting_name")} />
            </Stack>
          </Fold>
          <Text size="sm" c="dimmed">
            Its part and lighting are added if they are missing. Nothing moves, and the recipe in use stays.
            On a real cell, an imported recipe must pass a proof before it can run.
          </Text>
          <Problem error={send.error} />
          <ActionButton size="md" w="fit-content" refusal={refusal} loading={send.isPending} onClick={start}>
            Import
          </ActionButton>
        </Stack>
      </Panel>
    </Page>
  );
}
