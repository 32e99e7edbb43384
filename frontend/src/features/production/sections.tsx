/** The panels of a part's set-up. The server holds the bounds. */

import { Checkbox, Group, Text, Textarea } from "@mantine/core";
import { useState } from "react";
import { api } from "../../api/client";
import { useCell } from "../../live/CellContext";
import { useRole } from "../../shell/role";
import { ActionButton } from "../../ui/controls";
import { Amount, TextField, Tick, useField } from "../setup/fields";
import type { PoseSource } from "../setup/pose";
import { Place, Row, Section } from "../setup/sections";

export const BLANK = {
  tool_name: null as string | null,
  pick: {},
  reject: {},
  via: [],
  holes: [{}],
  clear_mm: 40,
  grasp_mm: 1.5,
  rule: { retries: 2, halt_after: 3 },
  feel_centre: true,
  checklist: [] as string[],
};

interface Posed {
  pose?: PoseSource;
}

function Spot({ path, label, about, pose }: Posed & { path: string; label: string; about: string }) {
  const turn = useField<number | null>(`${path}.turn_deg`);
  const [taken, setTaken] = useState(0);
  const onTake = () => {
    turn.set(pose?.turn() ?? null);
    setTaken(taken + 1);
  };
  return (
    <>
      <Place path={`${path}.tip_mm`} label={`${label}, mm`} description={about} {...{ pose, onTake }} />
      <Amount key={taken} path={`${path}.turn_deg`} label={`${label} turn, or empty as taught`} unit="°" />
    </>
  );
}

export function Pick({ pose }: Posed) {
  const tray = useField<object | null>("tray");
  return (
    <Section title="Pegs" path="pick">
      <Spot path="pick" label="Pick" about="Where the fingers close on a peg" pose={pose} />
      <Checkbox
        label="The pegs stand in a tray, of which this is the first"
        checked={!!tray.value}
        onChange={(event) => tray.set(event.target.checked ? {} : null)}
      />
      {tray.value && (
        <>
          <Row>
            <Amount path="tray.columns" label="Pegs in a row" />
            <Amount path="tray.rows" label="Rows" />
          </Row>
          <Place path="tray.row_end_mm" label="End of the first row, mm" description="" pose={pose} />
          <Place path="tray.column_end_mm" label="Start of the last row, mm" description="" pose={pose} />
        </>
      )}
      <Spot path="reject" label="Reject" about="Where a peg that failed is dropped" pose={pose} />
    </Section>
  );
}

export function Spots(props: Posed & { path: string; title: string; noun: string; about: string }) {
  const { path, title, noun, about, pose } = props;
  const { value, set } = useField<object[]>(path);
  return (
    <Section title={title} path={path}>
      {value.length === 0 && (
        <Text size="sm" c="dimmed">
          None. The tool goes straight from above the pick to above each hole.
        </Text>
      )}
      {[...value.keys()].map((index) => (
        <Spot key={index} path={`${path}.${index}`} label={`${noun} ${index + 1}`} {...{ about, pose }} />
      ))}
      <Group gap="xs">
        <ActionButton variant="default" onClick={() => set([...value, {}])}>
          Add a {noun.toLowerCase()}
        </ActionButton>
        {value.length > Number(path === "holes") && (
          <ActionButton variant="default" onClick={() => set(value.slice(0, -1))}>
            Remove the last
          </ActionButton>
        )}
      </Group>
    </Section>
  );
}

export function Rules() {
  return (
    <Section title="Checks and jams" path="rule">
      <Amount
        path="clear_mm"
        label="Travel height"
        description="Above the pick and the holes. It must clear a standing peg"
        unit="mm"
      />
      <Amount
        path="grasp_mm"
        label="Grasp tolerance"
        description="How much higher or lower a tip may meet the surface"
        unit="mm"
      />
      <Row>
        <Amount path="rule.retries" label="Retries for a piece" />
        <Amount path="rule.halt_after" label="Halt after rejects in a row" />
      </Row>
      <Tick
        path="feel_centre"
        label="Feel each hole's centre"
        description="About a second a piece. Tuning needs it"
      />
    </Section>
  );
}

function Loading() {
  const path = { cell_id: useCell().cell.id };
  const enabled = !useRole("engineer");
  const now = api.useQuery("get", "/api/cells/{cell_id}/setup", { params: { path } }, { enabled }).data
    ?.setup;
  const tool = useField<{ tcp_mm: number[] } | null | undefined>("tool");
  const grip = useField<object | null | undefined>("grip");
  return (
    <>
      <Checkbox
        label="A changeover loads this part's tool and grip"
        description={tool.value ? `TCP at ${tool.value.tcp_mm.join(", ")} mm` : "Ticking copies the cell's"}
        checked={!!tool.value}
        disabled={!now}
        onChange={({ target: { checked } }) => {
          tool.set(checked ? now?.tool : null);
          grip.set(checked ? now?.gripper : null);
        }}
      />
      {tool.value && <Amount path="tool.payload_kg" label="Payload, with the peg" unit="kg" />}
      {grip.value && (
        <Row>
          <Amount path="grip.speed" label="Grip speed" unit="/255" />
          <Amount path="grip.force" label="Grip force" unit="/255" />
          <Amount path="grip.opening" label="Lets go at" unit="/255" />
        </Row>
      )}
    </>
  );
}

export function Tooling() {
  const { value, error, set } = useField<string[]>("checklist");
  return (
    <Section title="Changeover" path="tool">
      <TextField path="tool_name" label="Tool or fingers" description="Named in the checklist" />
      {!useCell().cell.simulated && <Loading />}
      <Textarea
        label="More checklist lines"
        description="One on each line"
        rows={3}
        error={error}
        value={value.join("\n")}
        onChange={(event) => set(event.target.value.split("\n"))}
      />
    </Section>
  );
}
