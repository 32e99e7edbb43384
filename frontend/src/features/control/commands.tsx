import { Button, type ButtonProps } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { IconOctagonFilled } from "@tabler/icons-react";
import { api, refresh, type Schemas } from "../../api/client";
import { useRefusal } from "../../live/CellContext";
import { ActionButton } from "../../ui/controls";
import { notifyFailure } from "../../ui/feedback";
import { useCommandRefusal } from "./control";

interface Props extends ButtonProps {
  cell: Schemas["Cell"];
  "aria-label"?: string;
}

/** Never disabled, not even while an earlier Stop is under way. `hotkey` makes Alt+S press it. */
export function StopButton({ cell, hotkey, ...props }: Props & { hotkey?: boolean }) {
  const stop = api.useMutation("post", "/api/cells/{cell_id}/stop", {
    onSuccess: refresh,
    onError: notifyFailure("Stop did not reach the cell. Stop it at the machine."),
  });
  const press = () => stop.mutate({ params: { path: { cell_id: cell.id } } });
  useHotkeys(hotkey ? [["alt+KeyS", press, { usePhysicalKeys: true }]] : [], []); // in a field too
  return (
    <Button
      color="red.9"
      leftSection={<IconOctagonFilled size={16} />}
      aria-keyshortcuts={hotkey ? "Alt+S" : undefined}
      onClick={press}
      {...props}
    >
      Stop
    </Button>
  );
}

export function ResetButton({ cell, ...props }: Props) {
  const reset = api.useMutation("post", "/api/cells/{cell_id}/reset", {
    onSuccess: refresh,
    onError: notifyFailure("The cell was not reset."),
  });
  const notNow = useRefusal(cell.actions.reset);
  const notYou = useCommandRefusal(cell.id);
  return (
    <ActionButton
      variant="default"
      refusal={notNow ?? notYou}
      loading={reset.isPending}
      onClick={() => reset.mutate({ params: { path: { cell_id: cell.id } } })}
      {...props}
    >
      {props.children ?? "Reset"}
    </ActionButton>
  );
}
