import { api, type Schemas } from "../../api/client";
import { StateBadge } from "../../ui/badges";

type Recipe = Schemas["Recipe"];

const LOOKS = {
  in_use: ["good", "Proven, in use"],
  proven: ["plain", "Proven, not in use"],
  proving: ["active", "Being proved"],
  unproven: ["bad", "Not proven"],
  imported: ["caution", "Needs a proof here"],
  candidate: ["caution", "Tuned, not yet tried"],
} as const;

export function RecipeStatus({ recipe }: { recipe: Recipe }) {
  const [tone, label] = LOOKS[recipe.in_use ? "in_use" : recipe.status];
  return <StateBadge tone={tone}>{label}</StateBadge>;
}

export function useCellName() {
  const cells = api.useQuery("get", "/api/cells").data;
  return (cellId: string) => cells?.find(({ id }) => id === cellId)?.name ?? cellId;
}

/** Each cell counts its own versions, so a real cell's recipes carry its name. */
export function useRecipeName() {
  const cellName = useCellName();
  return (recipe: Recipe) =>
    `Recipe ${recipe.version}${recipe.simulated ? "" : ` on ${cellName(recipe.cell_id)}`}`;
}
