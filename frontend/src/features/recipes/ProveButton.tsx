import { useNavigate } from "react-router";
import { operateUrl } from "../../api/catalog";
import type { Schemas } from "../../api/client";
import { useStartJob } from "../../api/useStartJob";
import { useCell, useRefusal } from "../../live/CellContext";
import { useRole } from "../../shell/role";
import { ActionButton } from "../../ui/controls";
import { notifyFailure } from "../../ui/feedback";
import { useCellName } from "./RecipeStatus";

/** Only for the cell on screen, so that Stop is that of the cell that moves. */
export function ProveButton({ recipe }: { recipe: Schemas["Recipe"] }) {
  const { id, cell_id, part_id, lighting_id, skill } = recipe;
  const { cell } = useCell();
  const navigate = useNavigate();
  const start = useStartJob();
  const name = useCellName()(cell_id);
  const notNow = useRefusal(cell.actions.teach);
  const refusal =
    useRole("operator") ?? (cell.id === cell_id ? notNow : `Choose ${name} in the status bar first.`);
  const prove = () =>
    start.mutate(
      { kind: "teach", cell_id, part_id, lighting_id, skill, prove_again: true, recipe_id: id },
      { onSuccess: () => navigate(operateUrl(recipe)), onError: notifyFailure("The proof did not start.") },
    );
  return (
    <ActionButton refusal={refusal} loading={start.isPending} onClick={prove}>
      Start the proof
    </ActionButton>
  );
}
