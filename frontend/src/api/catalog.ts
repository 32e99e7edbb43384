import { api, type Schemas } from "./client";

/** Parts and lightings, which most pages need by name. Shaped like a query, for `Loaded`. */
export function useCatalog() {
  const parts = api.useQuery("get", "/api/parts");
  const lightings = api.useQuery("get", "/api/lightings");
  return {
    data: parts.data && lightings.data && { parts: parts.data, lightings: lightings.data },
    error: parts.error ?? lightings.error,
  };
}

export type Catalog = NonNullable<ReturnType<typeof useCatalog>["data"]>;

/** A part under a lighting: what recipes and results are kept by. */
export interface Place {
  part_id: number;
  lighting_id: number;
}

export function placeName({ parts, lightings }: Catalog, place: Place): string {
  const part = parts.find(({ id }) => id === place.part_id);
  const lighting = lightings.find(({ id }) => id === place.lighting_id);
  return `${part?.name ?? "Unknown part"} under ${lighting?.name ?? "unknown lighting"}`;
}

export type Skill = Schemas["Job"]["skill"];
export const SKILLS: Skill[] = ["seam", "touch"];
type Practice = Place & { skill?: Skill };

export const operateUrl = (at: Practice) =>
  `/?part=${at.part_id}&lighting=${at.lighting_id}${at.skill ? `&skill=${at.skill}` : ""}`;
export const resultUrl = (at: Practice) => `/results/${at.part_id}/${at.lighting_id}/${at.skill ?? "seam"}`;
export const guideUrl = (place: Place) => `/parts/${place.part_id}/touch/${place.lighting_id}`;
