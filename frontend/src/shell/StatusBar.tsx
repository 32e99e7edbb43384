import { Progress } from "@mantine/core";
import { Link } from "react-router";
import { ResetButton, StopButton } from "../features/control/commands";
import { holderName, useControl } from "../features/control/control";
import { useCell, useCells, useLastHeard } from "../live/CellContext";
import { usePolled } from "../live/usePolled";
import { SourceBadge } from "../ui/badges";
import { duration, words } from "../ui/format";
import classes from "./shell.module.css";

export function CellState({ state, label }: { state: string; label?: string }) {
  return (
    <output className={classes.state} data-state={state} aria-label={label}>
      {words(state)}
    </output>
  );
}

function LinkAge() {
  const { lost } = useCell();
  const heardMs = useLastHeard();
  const ageS = usePolled(() => Math.floor((Date.now() - heardMs) / 1000), 500);
  return (
    <div
      className={`${classes.reading} ${classes.link}`}
      data-lost={lost || undefined}
      title="Time since the server last answered"
    >
      <small>Link age</small>
      {ageS < 2 ? "< 2 s" : duration(ageS)}
    </div>
  );
}

export function StatusBar() {
  const { cell, lost } = useCell();
  const several = useCells().cells.length > 1;
  const control = useControl(cell.id);

  return (
    <header className={classes.bar} data-several={several || undefined}>
      <Link to="/" className={classes.brand}>
        <img src="/logo.svg" width={28} height={28} alt="" />
        Pegwise
      </Link>
      <Link to="/cell" className={classes.cell}>
        <SourceBadge simulated={cell.simulated} />
        <div className={classes.reading}>
          <small>{cell.name}</small>
          <CellState state={lost ? "unknown" : cell.state} label="Cell state" />
        </div>
      </Link>
      <div className={`${classes.reading} ${classes.holder}`}>
        <small>Control</small>
        {holderName(control)}
      </div>
      <LinkAge />
      {cell.job && !lost && (
        <Link to="/" className={classes.job}>
          <small>
            {words(cell.mode!)}
            {cell.recipe_version !== null && ` · recipe ${cell.recipe_version}`}
          </small>
          <span>{cell.job.title}</span>
          <Progress
            value={100 * cell.job.fraction}
            size={4}
            transitionDuration={0}
            aria-label="Job progress"
          />
        </Link>
      )}
      <div className={classes.commands}>
        <ResetButton cell={cell} h={48} />
        <StopButton cell={cell} h={48} className={classes.stop} hotkey />
      </div>
    </header>
  );
}
