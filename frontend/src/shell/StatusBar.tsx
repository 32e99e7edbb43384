import { Button, Progress } from "@mantine/core";
import { IconOctagonFilled } from "@tabler/icons-react";
import { Link } from "react-router";
import { api, refresh } from "../api/client";
import { useCell, useLastHeard, useRefusal } from "../live/CellContext";
import { usePolled } from "../live/usePolled";
import { ActionButton } from "../ui/controls";
import { notifyFailure } from "../ui/feedback";
import { duration, words } from "../ui/format";
import { SourceBadge } from "../ui/badges";
import classes from "./shell.module.css";

function LinkAge() {
  const { lost } = useCell();
  const heardMs = useLastHeard();
  const ageS = usePolled(() => Math.floor((Date.now() - heardMs) / 1000), 500);
  return (
    <div
      className={classes.reading}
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
  const target = { params: { path: { cell_id: cell.id } } };
  const stop = api.useMutation("post", "/api/cells/{cell_id}/stop", {
    onSuccess: refresh,
    onError: notifyFailure("Stop did not reach the cell. Stop it at the machine."),
  });
  const reset = api.useMutation("post", "/api/cells/{cell_id}/reset", {
    onSuccess: refresh,
    onError: notifyFailure("The cell was not reset."),
  });
  const state = lost ? "unknown" : cell.state;

  return (
    <header className={classes.bar}>
      <Link to="/" className={classes.brand}>
        <img src="/logo.svg" width={28} height={28} alt="" />
        Pegwise
      </Link>
      <div className={classes.cell}>
        <SourceBadge simulated={cell.simulated} />
        <div className={classes.reading}>
          <small>{cell.name}</small>
          <output className={classes.state} data-state={state} aria-label="Cell state">
            {words(state)}
          </output>
        </div>
      </div>
      <LinkAge />
      {cell.job && !lost && (
        <Link to="/" className={classes.job}>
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
        <ActionButton
          variant="default"
          h={42}
          refusal={useRefusal(cell.actions.reset)}
          loading={reset.isPending}
          onClick={() => reset.mutate(target)}
        >
          Reset
        </ActionButton>
        {/* Never disabled, not even while an earlier Stop is under way. */}
        <Button
          className={classes.stop}
          color="red.9"
          h={42}
          leftSection={<IconOctagonFilled size={16} />}
          onClick={() => stop.mutate(target)}
        >
          Stop
        </Button>
      </div>
    </header>
  );
}
