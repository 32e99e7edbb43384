import { Button } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { Link, useMatch } from "react-router";
import type { Schemas } from "../api/client";
import { useOpenAlarms } from "../features/alarms/open";
import { useCell } from "../live/CellContext";
import { dateTime } from "../ui/format";
import classes from "./shell.module.css";

type Trouble = [title: string, text: string];

function trouble(cell: Schemas["Cell"], lost: boolean): Trouble | null {
  if (lost) return ["No link to the server.", "What you see is old, and Stop may not reach the cell."];
  if (!cell.online) return ["The cell is offline.", cell.actions.teach.reason ?? ""];
  if (!cell.halt) return null;
  const next = "Check the cell, then press Reset. Reset moves nothing.";
  return [`Halted since ${dateTime(cell.halt.since)}.`, `${cell.halt.reason.replace(/\.?$/, ".")} ${next}`];
}

/** What keeps the cell from working, or else the newest alarm that nobody has acknowledged, on every page. */
export function Banner() {
  const { cell, lost } = useCell();
  const alarms = useOpenAlarms().data?.items ?? [];
  const away = !useMatch("/alarms");
  const blocking = trouble(cell, lost);
  const alarm = alarms.find((each) => away && (blocking ? each.cell_id === cell.id : !each.acknowledged_by));
  const found = blocking ?? (alarm && [`${alarm.cell_name}: ${alarm.title}.`, alarm.consequence]);
  if (!found) return null;
  return (
    <div className={classes.banner} role={blocking ? "alert" : "status"}>
      <IconAlertTriangle size={18} />
      <span>
        <strong>{found[0]}</strong> {found[1]}
      </span>
      {alarm && !lost && (
        <Button component={Link} to="/alarms" variant="default" size="compact-sm" flex="none">
          {alarm.warning ? "See why" : "Recover"}
        </Button>
      )}
    </div>
  );
}
