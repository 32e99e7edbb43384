import { IconAlertTriangle } from "@tabler/icons-react";
import type { Schemas } from "../api/client";
import { useCell } from "../live/CellContext";
import { dateTime } from "../ui/format";
import classes from "./shell.module.css";

function trouble(cell: Schemas["Cell"], lost: boolean): [title: string, text: string] | null {
  if (lost) return ["No link to the server.", "What you see is old, and Stop may not reach the cell."];
  if (!cell.online) return ["The cell is offline.", cell.actions.teach.reason ?? ""];
  if (!cell.halt) return null;
  const next = "Check the cell, then press Reset. Reset moves nothing.";
  return [`Halted since ${dateTime(cell.halt.since)}.`, `${cell.halt.reason.replace(/\.?$/, ".")} ${next}`];
}

/** What keeps the cell from working, on every page. */
export function Banner() {
  const { cell, lost } = useCell();
  const found = trouble(cell, lost);
  if (!found) return null;
  return (
    <div className={classes.banner} role="alert">
      <IconAlertTriangle size={18} />
      <span>
        <strong>{found[0]}</strong> {found[1]}
      </span>
    </div>
  );
}
