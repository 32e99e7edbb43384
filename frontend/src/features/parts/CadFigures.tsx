import type { Schemas } from "../../api/client";
import { quantity } from "../../ui/format";
import { Figure, Figures } from "../../ui/layout";

export function CadFigures({ figures }: { figures: Schemas["CadFigures"] }) {
  return (
    <Figures>
      <Figure label="Clearance" note="Twice the least gap">
        {quantity(figures.clearance_mm, 3, "mm")}
      </Figure>
      <Figure label="Full depth" note="From the mouth to the stop">
        {quantity(figures.floor_mm, 2, "mm")}
      </Figure>
      <Figure label="Size" note="Across the mating end">
        {quantity(figures.size_mm, 2, "mm")}
      </Figure>
      <Figure label="Chamfers" note="How wide they guide">
        {figures.lead_in_mm < 0.02 ? "None" : quantity(figures.lead_in_mm, 2, "mm")}
      </Figure>
    </Figures>
  );
}
