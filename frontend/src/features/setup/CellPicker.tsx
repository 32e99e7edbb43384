import { Select, type SelectProps } from "@mantine/core";
import { useCell, useCells } from "../../live/CellContext";

/** Chooses the cell that every screen shows, and that Stop is for. With one cell there is no choice. */
export function CellPicker(props: Pick<SelectProps, "label" | "w" | "size">) {
  const { cell } = useCell();
  const { cells, choose } = useCells();
  if (cells.length < 2) return null;
  return (
    <Select
      aria-label="Cell on screen"
      allowDeselect={false}
      value={cell.id}
      onChange={(id) => choose(id!)}
      data={cells.map(({ id, name, simulated }) => ({
        value: id,
        label: simulated ? name : `${name} (real)`,
      }))}
      {...props}
    />
  );
}
