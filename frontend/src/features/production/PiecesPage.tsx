import { SimpleGrid, Text, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { useCell } from "../../live/CellContext";
import { Page } from "../../ui/layout";
import { Download } from "../results/Download";
import { queryText } from "../results/filters";
import { TrialsTable } from "../results/TrialsTable";
import { CellPicker } from "../setup/CellPicker";

const LABELS = { piece_serial: "Serial", lot: "Lot", work_order: "Work order" };

export function PiecesPage() {
  const { simulated } = useCell().cell;
  const [typed, setTyped] = useState<Record<string, string | undefined>>({});
  const [sought] = useDebouncedValue(typed, 250);
  const filter = { ...sought, simulated };
  const nothing = Object.values(sought).some(Boolean) ? null : "Enter a whole serial, lot or work order.";
  return (
    <Page
      title="Find pieces"
      about={`Every attempt on every ${simulated ? "simulated" : "real"} cell.`}
      back={{ to: "/production", label: "Production" }}
      actions={
        <>
          <CellPicker />
          <Download href={`/api/trials.csv${queryText(filter)}`} refusal={nothing}>
            Export CSV
          </Download>
        </>
      }
    >
      <SimpleGrid cols={{ base: 1, sm: 3 }} spacing="xs">
        {Object.entries(LABELS).map(([key, label]) => (
          <TextInput
            key={key}
            type="search"
            label={label}
            onChange={(event) => setTyped({ ...typed, [key]: event.target.value.trim() || undefined })}
          />
        ))}
      </SimpleGrid>
      {nothing ? (
        <Text size="sm" c="dimmed">
          {nothing}
        </Text>
      ) : (
        <TrialsTable title="Trials" filter={filter} />
      )}
    </Page>
  );
}
