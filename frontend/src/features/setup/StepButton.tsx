import { createContext, use } from "react";
import type { Schemas } from "../../api/client";
import { useStartJob } from "../../api/useStartJob";
import { useCell, useRefusal } from "../../live/CellContext";
import { useRole } from "../../shell/role";
import { ActionButton } from "../../ui/controls";
import { notifyFailure } from "../../ui/feedback";

type Step = Schemas["CommissionRequest"]["step"] | "retract";

/** The form differs from the stored set-up, which is the one that a job would use. */
export const UnsavedContext = createContext(false);

export function StepButton({ step, children }: { step: Step; children: string }) {
  const { cell } = useCell();
  const start = useStartJob();
  const moves = ["jog", "freedrive", "retract", "calibrate"].includes(step);
  const refusal = useRefusal(moves ? cell.actions.teach : cell.actions.commission);
  const noRole = useRole(step === "push" || step === "calibrate" ? "engineer" : "operator");
  const unsaved = use(UnsavedContext) ? "Save the set-up first." : null;
  const request = step === "retract" ? { kind: step } : { kind: "commission" as const, step };
  return (
    <ActionButton
      variant="default"
      px="xs"
      refusal={noRole ?? refusal ?? unsaved}
      loading={start.isPending}
      onClick={() =>
        start.mutate({ ...request, cell_id: cell.id }, { onError: notifyFailure("That did not start.") })
      }
    >
      {children}
    </ActionButton>
  );
}
