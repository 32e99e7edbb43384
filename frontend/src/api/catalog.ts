import { api } from "./client";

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

export const operateUrl = (place: Place) => `/?part=${place.part_id}&lighting=${place.lighting_id}`;
export const resultUrl = (place: Place) => `/results/${place.part_id}/${place.lighting_id}`;
