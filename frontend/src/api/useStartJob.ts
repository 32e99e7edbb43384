import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { ApiError, http, refresh, type Schemas } from "./client";

/**
 * Starts jobs from one form. The job's id is made when the form opens and kept until the server has
 * answered, so a second click, or a retry after a lost answer, cannot start a second job.
 */
export function useStartJob() {
  const [id, setId] = useState(() => crypto.randomUUID());
  return useMutation({
    mutationFn: async (request: Schemas["Job"]["request"]) =>
      (await http.POST("/api/jobs", { body: { ...request, id } })).data!,
    async onSettled(_job, error) {
      if (error instanceof ApiError && error.status === 0) return;
      await refresh();
      setId(crypto.randomUUID());
    },
  });
}
