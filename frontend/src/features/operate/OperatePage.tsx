import { Stack, VisuallyHidden } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { IconCylinder } from "@tabler/icons-react";
import { useCatalog } from "../../api/catalog";
import { api } from "../../api/client";
import { useCell } from "../../live/CellContext";
import { Empty, Loaded } from "../../ui/feedback";
import { JobPanel } from "./JobPanel";
import { LiveView } from "./LiveView";
import classes from "./operate.module.css";
import { RunPanel } from "./RunPanel";

function FirstPart() {
  return (
    <Empty icon={IconCylinder} title="Teach your first part" next={{ to: "/parts/new", label: "New part" }}>
      Describe a peg and its hole, and press Teach. The robot takes the part apart, learns what the hole looks
      like, and proves itself with ten insertions.
    </Empty>
  );
}

export function OperatePage() {
  useDocumentTitle("Operate · Pegwise");
  const { cell } = useCell();
  const catalog = useCatalog();
  const latest = api.useQuery(
    "get",
    "/api/jobs",
    { params: { query: { cell_id: cell.id, limit: 1 } } },
    { gcTime: 0 },
  ); // an old answer would preselect the wrong part
  const job = cell.job ?? latest.data?.items[0];

  return (
    <Loaded query={{ data: latest.data && catalog.data, error: latest.error ?? catalog.error }}>
      {(known) =>
        known.parts.length === 0 ? (
          <FirstPart />
        ) : (
          <div className={classes.page}>
            <VisuallyHidden component="h1">Operate</VisuallyHidden>
            <LiveView skill={job?.skill ?? "seam"} />
            <Stack gap={12} miw={0}>
              {job && <JobPanel job={job} />}
              <RunPanel catalog={known} job={job} />
            </Stack>
          </div>
        )
      }
    </Loaded>
  );
}
