import { Group, Select, SimpleGrid, Stack, Text, TextInput } from "@mantine/core";
import { IconPlayerPlayFilled } from "@tabler/icons-react";
import { useState } from "react";
import { fieldErrors } from "../../api/client";
import { useStartJob } from "../../api/useStartJob";
import { useCell, useRefusal } from "../../live/CellContext";
import { ActionButton, NumberField } from "../../ui/controls";
import { Problem } from "../../ui/feedback";
import { Panel } from "../../ui/layout";
import type { Asked, Readiness } from "./readiness";

const LABELS = { work_order: "Work order", lot: "Lot", first_serial: "First serial" };
const SOURCES = {
  count: "One after another",
  line: "When the line asks",
  robot: "When the robot's program hands over",
};

export function Produce({ state, asked }: { state: Readiness; asked: Asked }) {
  const { cell } = useCell();
  const [numbers, setNumbers] = useState({ count: 100, speed_mm_s: 5, first_slot: 1, first_hole: 1, bad: 0 });
  const [labels, setLabels] = useState<Record<string, string | undefined>>({});
  const [source, setSource] = useState<keyof typeof SOURCES>("count");
  const start = useStartJob();
  const notNow = useRefusal(state.produce);
  const errors = fieldErrors(start.error);
  const { count, speed_mm_s, bad, ...first } = numbers;
  const number = (key: keyof typeof numbers, label: string, unit?: string) => (
    <NumberField
      {...{ label, unit }}
      value={numbers[key]}
      error={errors[key] ?? errors[`production.${key}`]}
      onChange={(value) => setNumbers({ ...numbers, [key]: value })}
    />
  );
  const serials = source === "line" && { first_serial: undefined }; // each request brings its own
  const production = { source, ...labels, ...serials, ...first, bad_share: bad / 100 };
  return (
    <Panel title="4. Produce">
      <Stack gap="sm">
        <Select
          label="Make pieces"
          description={source === "line" && `The line asks for part ${asked.part_id}, and gives each serial.`}
          allowDeselect={false}
          value={source}
          onChange={(value) => setSource(value as typeof source)}
          data={Object.entries(SOURCES)
            .filter(([value]) => value !== "robot" || !cell.simulated)
            .map(([value, label]) => ({ value, label }))}
        />
        <SimpleGrid cols={{ base: 2, sm: 3 }} spacing="xs">
          {Object.entries(LABELS).map(([key, label]) => (
            <TextInput
              key={key}
              label={label}
              placeholder="Optional"
              disabled={key === "first_serial" && source === "line"}
              error={errors[`production.${key}`]}
              onChange={(event) => setLabels({ ...labels, [key]: event.target.value.trim() || undefined })}
            />
          ))}
          {number("count", "Quantity", "seated")}
          {number("speed_mm_s", "Insertion speed", "mm/s")}
          {state.setup?.tray && number("first_slot", "First full tray slot")}
          {(state.setup?.holes.length ?? 0) > 1 && number("first_hole", "First empty hole")}
          {cell.simulated && number("bad", "Simulated bad pieces", "%")}
        </SimpleGrid>
        <Group justify="space-between">
          <Text size="sm" c="dimmed" flex="1 1 240px">
            {notNow ?? "Before each piece, the camera picks the recipe that fits the light."}
          </Text>
          <ActionButton
            h={42}
            leftSection={<IconPlayerPlayFilled size={14} />}
            refusal={notNow}
            loading={start.isPending}
            onClick={() => start.mutate({ ...asked, count, speed_mm_s, production })}
          >
            Start production
          </ActionButton>
        </Group>
        <Problem error={start.error} />
      </Stack>
    </Panel>
  );
}
