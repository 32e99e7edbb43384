import { Button } from "@mantine/core";
import { Link, useNavigate } from "react-router";
import { operateUrl } from "../../api/catalog";
import type { Schemas } from "../../api/client";
import { useStartJob } from "../../api/useStartJob";
import { useCells } from "../../live/CellContext";
import { ActionButton } from "../../ui/controls";
import { notifyFailure } from "../../ui/feedback";
import { productionUrl } from "../production/readiness";
import { isActive, isProduction } from "./status";

/** A job that computes is asked for anew. One that moves a cell is started where the cell can be seen. */
export function Retry({ job }: { job: Schemas["Job"] }) {
  const { choose } = useCells();
  const navigate = useNavigate();
  const start = useStartJob();
  const { cell_id, part_id, lighting_id, skill, request } = job;
  if (isActive(job) || job.state === "succeeded") return null;
  if (cell_id) {
    const place = part_id && lighting_id ? { part_id, lighting_id, skill } : null;
    const usual = !place ? "/" : isProduction(job) ? productionUrl(place.part_id) : operateUrl(place);
    const to = job.kind === "commission" ? "/setup" : usual;
    return (
      <Button variant="default" component={Link} to={to} onClick={() => choose(cell_id)}>
        Retry on the cell…
      </Button>
    );
  }
  const retry = () =>
    start.mutate(request, {
      onSuccess: ({ id }) => navigate(`/jobs/${id}`),
      onError: notifyFailure("The job was not started."),
    });
  return (
    <ActionButton variant="default" loading={start.isPending} onClick={retry}>
      Retry
    </ActionButton>
  );
}
