import type { Schemas } from "../../api/client";
import { NONE, quantity } from "../../ui/format";
import { Figure, Figures, Panel } from "../../ui/layout";

/** What the production cycle measured on one attempt. */
export function Checks({ trial }: { trial: Schemas["Trial"] }) {
  const { evidence } = trial;
  if (!evidence) return null;
  const batch = [trial.lot && `Lot ${trial.lot}`, trial.work_order && `Work order ${trial.work_order}`];
  return (
    <Panel title="Production checks" aside={batch.filter(Boolean).join(" · ")}>
      <Figures>
        <Figure label="Piece" note={`Attempt ${trial.attempt}, hole ${evidence.hole}`}>
          {trial.piece_serial ?? trial.number}
        </Figure>
        <Figure label="Light" note="From the recipe's; 1 is the limit">
          {quantity(evidence.light_distance, 2, "")}
        </Figure>
        <Figure label="Surface" note="From the set-up's height">
          {quantity(evidence.surface_mm, 2, "mm")}
        </Figure>
        <Figure label="Force on the way in" note="The highest">
          {evidence.curve_n ? quantity(Math.max(...evidence.curve_n), 1, "N") : NONE}
        </Figure>
        <Figure label="Firm floor" note="Below this piece's surface">
          {quantity(evidence.floor_mm, 2, "mm")}
        </Figure>
        <Figure label="Camera's error">{quantity(evidence.error_mm, 3, "mm")}</Figure>
      </Figures>
    </Panel>
  );
}
