import { api } from "../../api/client";

/** At most one for each cell, newest first. */
export const useOpenAlarms = () =>
  api.useQuery("get", "/api/alarms", { params: { query: { open: true, limit: 200 } } });
