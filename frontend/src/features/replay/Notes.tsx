import { Group, NativeSelect, Stack, Text, Textarea } from "@mantine/core";
import { useState } from "react";
import { api, refresh, type Schemas } from "../../api/client";
import { useRole } from "../../shell/role";
import { ActionButton } from "../../ui/controls";
import { Loaded, Problem } from "../../ui/feedback";
import { dateTime } from "../../ui/format";
import { Panel } from "../../ui/layout";
import { outcomeName, VERDICTS } from "../results/outcomes";

type Verdict = Schemas["Correction"]["outcome"];

function Note({ note }: { note: Schemas["TrialNote"] }) {
  return (
    <div style={{ overflowWrap: "anywhere" }}>
      <Text size="xs" c="dimmed">
        {note.by} · {dateTime(note.time)}
        {note.outcome && <b> · corrected the verdict to {outcomeName(note.outcome)}</b>}
      </Text>
      <Text size="sm" style={{ whiteSpace: "pre-wrap" }}>
        {note.text}
      </Text>
    </div>
  );
}

export function Notes({ trial }: { trial: Schemas["Trial"] }) {
  const params = { path: { trial_id: trial.id } };
  const [text, setText] = useState("");
  const [outcome, setOutcome] = useState<Verdict | "">("");
  const onSuccess = () => {
    setText("");
    setOutcome("");
    return refresh();
  };
  const notes = api.useQuery("get", "/api/trials/{trial_id}/notes", { params });
  const add = api.useMutation("post", "/api/trials/{trial_id}/notes", { onSuccess });
  const correct = api.useMutation("put", "/api/trials/{trial_id}/verdict", { onSuccess });
  const blank = !text.trim();
  const noNote = useRole("operator") ?? (blank ? "Write a note first." : null);
  const unready = !outcome ? "Choose the right verdict first." : blank ? "Say why, in the note." : null;
  const noCorrection = useRole("engineer") ?? trial.no_correction ?? unready;
  const others = VERDICTS.filter((verdict) => verdict !== (trial.failure ?? "seated"));
  return (
    <Panel title="Notes">
      <Stack gap="sm" maw={720}>
        <Loaded query={notes}>{(all) => all.map((note) => <Note key={note.id} note={note} />)}</Loaded>
        <Textarea
          size="md"
          aria-label="New note"
          placeholder="What did you find? A note keeps its recording for longer."
          maxLength={2000}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        <Group justify="space-between" gap="sm">
          <ActionButton
            size="md"
            variant="default"
            refusal={noNote ?? (outcome ? "Press Correct verdict, or choose no verdict." : null)}
            loading={add.isPending}
            onClick={() => add.mutate({ params, body: { text } })}
          >
            Add note
          </ActionButton>
          <Group gap="xs">
            {!trial.no_correction && (
              <NativeSelect
                size="md"
                aria-label="Right verdict"
                data={[
                  { value: "", label: "Right verdict…" },
                  ...others.map((value) => ({ value, label: outcomeName(value) })),
                ]}
                value={outcome}
                onChange={(event) => setOutcome(event.target.value as Verdict)}
              />
            )}
            <ActionButton
              size="md"
              variant="default"
              refusal={noCorrection}
              loading={correct.isPending}
              onClick={() => outcome && correct.mutate({ params, body: { outcome, text } })}
            >
              Correct verdict
            </ActionButton>
          </Group>
        </Group>
        <Problem error={(add.submittedAt > correct.submittedAt ? add : correct).error} />
      </Stack>
    </Panel>
  );
}
