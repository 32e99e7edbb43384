import type { Schemas } from "../../api/client";
import { StateBadge } from "../../ui/badges";

const LOOKS = {
  in_use: ["good", "Proven, in use"],
  proven: ["plain", "Replaced"],
  proving: ["active", "Being proved"],
  unproven: ["bad", "Not proven"],
} as const;

export function RecipeStatus({ recipe }: { recipe: Schemas["Recipe"] }) {
  const [tone, label] = LOOKS[recipe.in_use ? "in_use" : recipe.status];
  return <StateBadge tone={tone}>{label}</StateBadge>;
}
