/** Who controls a cell. The server gives the reason for each refusal. */

import { Group, Text } from "@mantine/core";
import { Outlet } from "react-router";
import { api, refresh } from "../../api/client";
import { useCell } from "../../live/CellContext";
import { useRole } from "../../shell/role";
import { ActionButton, ConfirmButton, Refuse } from "../../ui/controls";
import { notifyFailure } from "../../ui/feedback";

const POLL_MS = 15_000; // a change of hands is announced, but not a lapse

export function useControl(cellId: string) {
  const all = api.useQuery("get", "/api/control", undefined, { refetchInterval: POLL_MS });
  return all.data?.find(({ cell_id }) => cell_id === cellId);
}

export const holderName = (control: ReturnType<typeof useControl>) =>
  control?.mine ? "You" : (control?.holder ?? "Nobody");

/** Why this person may not start jobs on the cell, jog it or reset it. */
export function useCommandRefusal(cellId: string) {
  const control = useControl(cellId);
  return useRole("operator") ?? control?.command.reason;
}

export function ControlButton({ cellId }: { cellId: string }) {
  const control = useControl(cellId);
  const target = { params: { path: { cell_id: cellId } } };
  const answers = { onSuccess: refresh, onError: notifyFailure("Control did not change hands.") };
  const take = api.useMutation("post", "/api/cells/{cell_id}/control", answers);
  const release = api.useMutation("delete", "/api/cells/{cell_id}/control", answers);
  if (!control?.holder) return null;
  return control.mine ? (
    <ActionButton variant="default" loading={release.isPending} onClick={() => release.mutate(target)}>
      Hand over
    </ActionButton>
  ) : (
    <ConfirmButton
      confirm="Nobody is in the cell"
      refusal={control.take.reason}
      onClick={() => take.mutate(target)}
    >
      Take over
    </ConfirmButton>
  );
}

/** Shown only to someone who could command the cell if another person did not have it. */
export function HeldByAnother({ cellId }: { cellId: string }) {
  const control = useControl(cellId);
  if (useRole("operator") || !control?.holder || control.mine) return null;
  return (
    <Group justify="space-between" gap="xs" mb="sm">
      <Text size="sm" style={{ overflowWrap: "anywhere" }}>
        <b>{control.holder}</b> has control of this cell. You can watch, and press Stop.
      </Text>
      <ControlButton cellId={cellId} />
    </Group>
  );
}

/** Around the pages whose buttons command the cell on screen. */
export function Commanding() {
  const { cell } = useCell();
  return (
    <>
      <HeldByAnother cellId={cell.id} />
      <Refuse because={useCommandRefusal(cell.id)}>
        <Outlet />
      </Refuse>
    </>
  );
}
