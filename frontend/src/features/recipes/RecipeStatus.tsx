import { Badge } from "@mantine/core";
import type { Schemas } from "../../api/client";

const LOOKS = {
  proving: ["steel", "Being proved"],
  proven: ["gray", "Replaced"],
  unproven: ["red", "Not proven"],
} as const;

export function RecipeStatus({ recipe }: { recipe: Schemas["Recipe"] }) {
  const [color, label] = recipe.in_use ? ["teal", "Proven, in use"] : LOOKS[recipe.status];
  return (
    <Badge color={color} tt="none" fw={560} miw="max-content">
      {label}
    </Badge>
  );
}
