import { Group, Stack, Text, Textarea } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { fieldErrors, type Schemas } from "../../api/client";
import { useRole } from "../../shell/role";
import { ActionButton, Fold } from "../../ui/controls";
import { Problem } from "../../ui/feedback";
import { FormContext, type Draft } from "./fields";
import type { PoseSource } from "./pose";
import { BLANK, Devices, Force, Places, Robot, Tool } from "./sections";
import classes from "./setup.module.css";

const isObject = (value: unknown): value is Draft =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Only as far as the form needs to draw it. The server checks the rest. */
function readSetup(text: string): Draft {
  const pasted: unknown = JSON.parse(text.trim());
  if (!isObject(pasted) || !isObject(pasted.robot)) throw new Error("it has no robot section");
  const setup: Draft = { ...BLANK, ...pasted };
  for (const [key, usual] of Object.entries(BLANK)) {
    if (isObject(usual) && !isObject(setup[key])) throw new Error(`${key} is not an object`);
    if (isObject(usual)) setup[key] = { ...usual, ...(setup[key] as Draft) };
  }
  if (!Array.isArray(setup.fingers) || !setup.fingers.every(isObject))
    throw new Error("fingers is not a list");
  return setup;
}

function Paste({ onRead }: { onRead: (setup: Draft) => void }) {
  const [error, setError] = useState<string | null>(null);
  const read = (text: string) => {
    setError(null);
    try {
      if (text.trim()) onRead(readSetup(text));
    } catch (cause) {
      setError(`This is not a set-up: ${(cause as Error).message}`);
    }
  };
  return (
    <Fold label="Paste a set-up">
      <Textarea
        label="Set-up as JSON"
        description="Such as the line that pegwise virtual-ur prints. It fills in the fields below."
        rows={3}
        error={error}
        onChange={(event) => read(event.target.value)}
      />
    </Fold>
  );
}

interface Props {
  saved?: Schemas["NamedSetup"];
  pose?: PoseSource;
  refusal?: string | null;
  onSave: (body: Schemas["NamedSetup"]) => Promise<unknown>;
  onDirty?: (dirty: boolean) => void;
}

/** The record of the hand push stays with the server, so that an old form cannot bring back a voided one. */
function draftOf(saved?: Schemas["NamedSetup"]): Draft {
  if (!saved) return { name: "", setup: BLANK };
  return { name: saved.name, setup: { ...saved.setup, force: { ...saved.setup.force, confirmed: "" } } };
}

export function SetupForm({ saved, pose, refusal, onSave, onDirty }: Props) {
  const form = useForm<Draft>({ initialValues: draftOf(saved), onValuesChange: () => onDirty?.(true) });
  const [pastes, setPastes] = useState(0);
  const save = useMutation({
    mutationFn: () => onSave(form.getValues() as Schemas["NamedSetup"]),
    onSuccess() {
      form.setFieldValue("setup.force.confirmed", "");
      form.resetDirty();
      onDirty?.(false);
    },
    onError: (error) => form.setErrors(fieldErrors(error)),
  });
  const notAllowed = useRole("engineer") ?? refusal;
  const paste = (setup: Draft) => {
    form.setFieldValue("setup", setup);
    form.clearErrors();
    setPastes(pastes + 1);
  };
  return (
    <FormContext value={form}>
      <Stack gap="sm">
        <Paste onRead={paste} />
        <div key={pastes} className={classes.sections}>
          <Robot />
          <Tool />
          <Force />
          <Places pose={pose} />
          <Devices />
        </div>
        <Problem error={save.error} />
        <Group className={classes.save} data-pinned={(saved && form.isDirty()) || undefined}>
          <ActionButton h={42} refusal={notAllowed} loading={save.isPending} onClick={() => save.mutate()}>
            {saved ? "Save set-up" : "Add cell"}
          </ActionButton>
          <Text size="sm" c="dimmed">
            {saved && form.isDirty() ? `Not saved yet. ${notAllowed ?? ""}` : save.isSuccess && "Saved."}
          </Text>
        </Group>
      </Stack>
    </FormContext>
  );
}
