import { NativeSelect, Stack } from "@mantine/core";
import type { Schemas } from "../../api/client";

export type Choice = Schemas["MeshChoice"];

const UNITS = { mm: "Millimetres", cm: "Centimetres", m: "Metres", in: "Inches" };
const AXES = Object.fromEntries(
  ["-z", "+z", "-y", "+y", "-x", "+x"].map((axis) => [axis, axis.replace("-", "−")]),
);

const numbered = (labels: string[]) => Object.fromEntries(labels.map((label, index) => [index + 1, label]));
const bodies = (names: string[]) => numbered(names.map((name, i) => `Body ${i + 1}${name && `: ${name}`}`));

/** A choice voids those that were made in its light. The import proposes them anew. */
export function changed(choice: Choice, key: keyof Choice, value: string | number | null): Choice {
  const voided =
    key === "peg_axis" || (key === "hole_number" && value) ? {} : { hole_number: null, peg_axis: null };
  return { ...choice, ...voided, [key]: value };
}

interface Props {
  report: Schemas["ImportReport"];
  assembly: boolean;
  disabled: boolean;
  onChange: (choice: Choice) => void;
}

export function CadChoices({ report, assembly, disabled, onChange }: Props) {
  const { choice, peg_bodies, hole_bodies, holes } = report;
  const select = (key: keyof Choice, options: Record<string, string>, none?: string) => ({
    disabled,
    value: String(choice[key] ?? ""),
    data: [
      ...(none || !choice[key] ? [{ value: "", label: none ?? "Choose…" }] : []),
      ...Object.entries(options).map(([value, label]) => ({ value, label })),
    ],
    onChange: ({ target: { value } }: { target: { value: string } }) =>
      onChange(changed(choice, key, /^\d+$/.test(value) ? Number(value) : value || null)),
  });
  const sites = holes.map((hole, i) => `${hole.post ? "Post" : "Hole"} ${i + 1}: ${hole.size_mm} mm across`);
  return (
    <Stack gap="sm">
      {report.unit_stated ? (
        <NativeSelect label="Unit" disabled data={["As the file states"]} />
      ) : (
        <NativeSelect
          label="Unit"
          description="STL and OBJ do not state it"
          {...select("mesh_unit", UNITS)}
        />
      )}
      {peg_bodies.length > 1 && (
        <NativeSelect
          label="Peg"
          {...select("peg_body", bodies(peg_bodies), assembly ? undefined : "All bodies")}
        />
      )}
      {hole_bodies.length > (assembly ? 2 : 1) && (
        <NativeSelect
          label="Part with the hole"
          {...select("hole_body", bodies(hole_bodies), "All other bodies")}
        />
      )}
      <NativeSelect
        label="Insertion axis"
        description="The way the peg is pushed, in the hole's file"
        {...select("mesh_axis", AXES)}
      />
      <NativeSelect
        label="Hole"
        {...select("hole_number", numbered(sites), "Where the files have the peg")}
      />
      {choice.hole_number && (
        <NativeSelect
          label="Tip of the peg"
          description="The way it points, in the peg's file"
          {...select("peg_axis", AXES, "Along the insertion axis")}
        />
      )}
    </Stack>
  );
}
