import { Checkbox, Group, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { useStartJob } from "../../api/useStartJob";
import { useRefusal } from "../../live/CellContext";
import { StateBadge } from "../../ui/badges";
import { ActionButton, Fold } from "../../ui/controls";
import { Problem } from "../../ui/feedback";
import { Panel } from "../../ui/layout";
import type { Asked, Readiness } from "./readiness";

export function Changeover({ state, asked }: { state: Readiness; asked: Asked }) {
  const [ticked, setTicked] = useState<string[]>([]);
  const start = useStartJob();
  const notNow = useRefusal(state.change_over);
  const done = state.changed_over;
  const unticked = ticked.length < state.checklist.length ? "Tick every line of the checklist." : null;
  const begin = () =>
    start.mutate(
      { ...asked, count: 1, production: { mode: "first_piece", checklist_done: true } },
      { onSuccess: () => setTicked([]) },
    );
  const form = (
    <Stack gap="sm">
      <Checkbox.Group value={ticked} onChange={setTicked}>
        <Stack gap={8}>
          {state.checklist.map((line, index) => (
            <Checkbox key={`${index} ${line}`} value={`${index}`} label={line} />
          ))}
        </Stack>
      </Checkbox.Group>
      <Group justify="space-between">
        <Text size="sm" c="dimmed" flex="1 1 240px">
          {notNow ?? "This loads the part's tool and grip, and moves the robot. Stay near Stop."}
        </Text>
        <ActionButton refusal={notNow ?? unticked} loading={start.isPending} onClick={begin}>
          Make a slow first piece
        </ActionButton>
      </Group>
      <Problem error={start.error} />
    </Stack>
  );
  return (
    <Panel
      title="2. Changeover"
      aside={<StateBadge tone={done ? "good" : "caution"}>{done ? "Done" : "Needed"}</StateBadge>}
    >
      {done ? <Fold label="Change over again">{form}</Fold> : form}
    </Panel>
  );
}
