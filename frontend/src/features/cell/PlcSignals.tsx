import { Anchor, SimpleGrid, Table, Text } from "@mantine/core";
import { Link } from "react-router";
import { api } from "../../api/client";
import { useCell } from "../../live/CellContext";
import { Loaded, Problem } from "../../ui/feedback";
import { NONE } from "../../ui/format";
import { Panel } from "../../ui/layout";

const POLL_MS = 250;

const shown = (value: unknown) =>
  value === true ? "● On" : value === false ? "○ Off" : String(value) || NONE;

function Signals({ title, values }: { title: string; values: object }) {
  return (
    <Table verticalSpacing={2} aria-label={title} layout="fixed" style={{ overflowWrap: "anywhere" }}>
      <Table.Thead>
        <Table.Tr>
          <Table.Th>{title}</Table.Th>
          <Table.Th>Value</Table.Th>
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {Object.entries(values).map(([name, value]) => (
          <Table.Tr key={name}>
            <Table.Td ff="monospace">{name}</Table.Td>
            <Table.Td fw={value === true ? 620 : undefined}>{shown(value)}</Table.Td>
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}

export function PlcSignals() {
  const { cell } = useCell();
  const plc = api.useQuery("get", "/api/plc", undefined, {
    refetchInterval: ({ state }) => !!state.data?.host && POLL_MS,
  });
  return (
    <Panel title="PLC signals" aside={plc.data?.host && `ns=2;s=${cell.id}.NAME`}>
      <Loaded query={plc}>
        {({ cells, error }) => {
          const signals = cells[cell.id];
          if (error) return <Problem error={error} />;
          return signals ? (
            <SimpleGrid cols={{ base: 1, sm: 2 }} style={{ alignItems: "start" }}>
              <Signals title="From the PLC" values={signals.from_plc} />
              <Signals title="To the PLC" values={signals.to_plc} />
            </SimpleGrid>
          ) : (
            <Text size="sm" c="dimmed">
              The OPC UA server is off. An admin turns it on under{" "}
              <Anchor component={Link} to="/admin" inherit underline="always">
                Admin
              </Anchor>
              .
            </Text>
          );
        }}
      </Loaded>
    </Panel>
  );
}
