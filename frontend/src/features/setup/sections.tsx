/** The panels of the set-up form. The server holds the bounds. */

import { Checkbox, Group, Stack, Text } from "@mantine/core";
import { useState, type ReactNode } from "react";
import { ActionButton, Fold } from "../../ui/controls";
import { Panel } from "../../ui/layout";
import { Amount, Choice, TextField, Tick, useField, Vector } from "./fields";
import { usePose, type PoseSource } from "./pose";

const VIDEO = { kind: "usb", source: "", width: 640, height: 480, fps: 30, quarter_turns: 0 };
const GRIPPER = { speed: 30, force: 30, opening: 0 };
const FINGERS = ["peg-left", "peg-right"].map((name) => ({ ...VIDEO, name }));
const KINDS = { usb: "USB", stream: "Stream", realsense: "RealSense", file: "File" };

/** Whatever is particular to a cell starts empty, and the limits slow and gentle. */
export const BLANK = {
  robot: { host: "", model: "e-series" },
  tool: { tcp_rad: [0, 0, 0], peg_direction: [0, 0, 1], turn_deg: 0, payload_centre_mm: [0, 0, 0] },
  force: { kind: "wrist", offset_mm: 0, turn_deg: 0 },
  gripper: null,
  camera: { ...VIDEO, place: "wrist" },
  fingers: [],
  workspace: {},
  limits: { speed_mm_s: 10, turn_deg_s: 6, force_n: 15, fault_force_n: 35 },
  stage_turn_deg: 0,
};

export const Row = ({ children }: { children: ReactNode }) => (
  <Group grow align="flex-start" gap="xs">
    {children}
  </Group>
);

export function Section({ title, path, children }: { title: string; path: string; children: ReactNode }) {
  const { error } = useField(path);
  return (
    <Panel title={title}>
      <Stack gap="xs">
        {children}
        {error && (
          <Text size="sm" c="var(--bad)">
            {error}
          </Text>
        )}
      </Stack>
    </Panel>
  );
}

export function Robot() {
  const gripper = useField<object | null>("setup.gripper");
  return (
    <Section title="Robot" path="setup.robot">
      <TextField path="name" label="Cell name" />
      <Row>
        <TextField path="setup.robot.host" label="Robot address" />
        <Choice path="setup.robot.model" label="Model" options={{ "e-series": "e-Series", cb3: "CB3" }} />
      </Row>
      <Tick path="setup.robot.upper_registers" label="A fieldbus has registers 0 to 23" />
      <Checkbox
        label="Robotiq 2F gripper"
        checked={!!gripper.value}
        onChange={(event) => gripper.set(event.target.checked ? GRIPPER : null)}
      />
      {gripper.value && (
        <Row>
          <Amount path="setup.gripper.speed" label="Grip speed" unit="/255" />
          <Amount path="setup.gripper.force" label="Grip force" unit="/255" />
          <Amount path="setup.gripper.opening" label="Lets go at" unit="/255" />
        </Row>
      )}
    </Section>
  );
}

export function Tool() {
  return (
    <Section title="Tool and payload" path="setup.tool">
      <Vector path="setup.tool.tcp_mm" label="TCP, mm" description="As on the pendant, at the peg's tip" />
      <Vector path="setup.tool.tcp_rad" label="TCP rotation, rad" names={["rx", "ry", "rz"]} />
      <Vector path="setup.tool.peg_direction" label="Peg direction" description="Along the TCP's axes" />
      <Row>
        <Amount path="setup.tool.turn_deg" label="Turn about the peg" unit="°" />
        <Amount path="setup.tool.payload_kg" label="Payload" unit="kg" />
      </Row>
      <Vector
        path="setup.tool.payload_centre_mm"
        label="Centre of gravity, mm"
        description="An empty payload keeps the pendant's"
      />
    </Section>
  );
}

export function Force() {
  const external = useField("setup.force.kind").value === "ft300";
  return (
    <Section title="Force sensor and limits" path="setup.limits">
      <Choice
        path="setup.force.kind"
        label="Force sensor"
        options={{ wrist: "The e-Series' own", ft300: "Robotiq FT 300-S" }}
      />
      {external && (
        <Row>
          <Amount path="setup.force.offset_mm" label="From the flange" unit="mm" />
          <Amount path="setup.force.turn_deg" label="Turn on the flange" unit="°" />
        </Row>
      )}
      <Tick path="setup.force.reversed" label="Reversed" />
      <Row>
        <Amount path="setup.limits.speed_mm_s" label="Top speed" unit="mm/s" />
        <Amount path="setup.limits.turn_deg_s" label="Top rate of turn" unit="°/s" />
      </Row>
      <Row>
        <Amount path="setup.limits.force_n" label="Force limit" unit="N" />
        <Amount path="setup.limits.fault_force_n" label="Halt above" unit="N" />
      </Row>
      <Text size="xs" c="dimmed">
        Raise these only after Teach has worked. They are not safety-rated.
      </Text>
    </Section>
  );
}

function Video({ path }: { path: string }) {
  return (
    <>
      <Row>
        <Choice path={`${path}.kind`} label="Kind" options={KINDS} />
        <Amount path={`${path}.exposure`} label="Exposure" />
      </Row>
      <TextField
        path={`${path}.source`}
        label="Source"
        description="Device, address, serial number or file"
      />
      <Row>
        <Amount path={`${path}.width`} label="Width" unit="px" />
        <Amount path={`${path}.height`} label="Height" unit="px" />
        <Amount path={`${path}.fps`} label="Rate" unit="Hz" />
      </Row>
      <Fold label="Crop and turn">
        <Stack gap="xs">
          <Vector path={`${path}.crop`} label="Crop, px" names={["x", "y", "w", "h"]} optional />
          <Amount path={`${path}.quarter_turns`} label="Quarter turns, anticlockwise" />
          <Tick path={`${path}.may_repeat`} label="Its codec repeats a still scene exactly" />
        </Stack>
      </Fold>
    </>
  );
}

export function Devices() {
  const fingers = useField<{ name: string }[]>("setup.fingers");
  return (
    <>
      <Section title="Camera" path="setup.camera">
        <Choice
          path="setup.camera.place"
          label="Place"
          options={{ wrist: "On the wrist, for the seam skill", fixed: "Fixed, for the touch skill" }}
        />
        <Video path="setup.camera" />
        <TextField
          path="setup.camera.mount"
          label="Mount and lens"
          description="Reword it when they change"
        />
        <Checkbox
          label="Two tactile fingers"
          checked={fingers.value.length > 0}
          onChange={(event) => fingers.set(event.target.checked ? FINGERS : [])}
        />
      </Section>
      {fingers.value.map(({ name }, index) => (
        <Section key={name} title={`Finger ${name}`} path={`setup.fingers.${index}`}>
          <Video path={`setup.fingers.${index}`} />
        </Section>
      ))}
    </>
  );
}

interface PlaceProps {
  path: string;
  label: string;
  description: string;
  pose?: PoseSource;
  onTake?: () => void;
}

export function Place({ pose, onTake, ...props }: PlaceProps) {
  const { set } = useField<number[]>(props.path);
  const [taken, setTaken] = useState(0);
  const live = usePose(pose, (tip) => tip !== null);
  const take = () => {
    const tip = pose?.read();
    if (!tip) return;
    set(tip);
    onTake?.();
    setTaken(taken + 1);
  };
  return (
    <div>
      <Vector key={taken} {...props} />
      {pose && (
        <ActionButton
          variant="subtle"
          size="compact-sm"
          aria-label={`${props.label}: use the present pose`}
          refusal={live ? null : "Start Preview, Jog or Freedrive to read the pose."}
          onClick={take}
        >
          Use the present pose
        </ActionButton>
      )}
    </div>
  );
}

export function Places({ pose }: { pose?: PoseSource }) {
  return (
    <Section title="Workspace and places" path="setup.workspace">
      <Vector
        path="setup.workspace.low_mm"
        label="Low corner, mm"
        description="For the TCP, in the base frame"
      />
      <Vector path="setup.workspace.high_mm" label="High corner, mm" />
      <Place path="setup.stage_mm" label="Stage, mm" description="The tip at the hole's mouth" pose={pose} />
      <Place
        path="setup.tip_check_mm"
        label="Tip check, mm"
        description="A free place where the camera sees the peg against a plain, coloured card"
        pose={pose}
      />
      <Amount path="setup.stage_turn_deg" label="Stage turn, with a fixed camera on its −y side" unit="°" />
      {!pose && (
        <Text size="xs" c="dimmed">
          Rough places will do for now. Once the cell is added, jog there and use the present pose.
        </Text>
      )}
    </Section>
  );
}
