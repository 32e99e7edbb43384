import { api, type Schemas } from "../../api/client";
import { useCell } from "../../live/CellContext";

export type Readiness = Schemas["Readiness"];

export const productionUrl = (partId: number) => `/production?part=${partId}`;

/** Of a part on the cell that is on screen. */
export function useReadiness(part_id: number) {
  const params = { path: { cell_id: useCell().cell.id, part_id } };
  return api.useQuery("get", "/api/cells/{cell_id}/parts/{part_id}", { params });
}

/** What every production job of this page has in common. */
export interface Asked {
  kind: "run";
  cell_id: string;
  part_id: number;
  lighting_id: number;
  realtime: boolean;
}
