/** Importing CAD files. Each choice is measured by a new job, whose id is in the address. */

import { FileInput, Stack, Text } from "@mantine/core";
import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate, useParams } from "react-router";
import { api, http, type Schemas } from "../../api/client";
import { useStartJob } from "../../api/useStartJob";
import { ActionButton } from "../../ui/controls";
import { Loaded, Problem } from "../../ui/feedback";
import { plural } from "../../ui/format";
import { Page, Panel } from "../../ui/layout";
import { CancelButton, isActive, JobProgress } from "../jobs/status";
import { CadChoices, changed, type Choice } from "./CadChoices";
import { CadFigures } from "./CadFigures";
import { jobMeshes, MeshView } from "./MeshView";
import classes from "./parts.module.css";
import { asBody } from "./SurfaceFields";

const MAX_BYTES = 400_000_000;
const POLL_MS = 400;
const ACCEPT = ".stl,.obj,.step,.stp";

async function upload(file: File) {
  if (file.size > MAX_BYTES) throw new Error(`${file.name} is larger than 400 MB. Export a coarser mesh.`);
  return { id: (await http.POST("/api/cad-files", asBody(file))).data!.id, name: file.name };
}

export function CadFilesPage() {
  const navigate = useNavigate();
  const start = useStartJob();
  const [peg, setPeg] = useState<File | null>(null);
  const [hole, setHole] = useState<File | null>(null);
  const given = [peg, hole].filter((file) => file !== null);
  const send = useMutation({
    mutationFn: async () =>
      start.mutateAsync({ kind: "import", files: await Promise.all(given.map(upload)) }),
    onSuccess: ({ id }) => navigate(id),
  });
  const field = {
    size: "md",
    accept: ACCEPT,
    clearable: true,
    clearButtonProps: { "aria-label": "Remove the file" },
    placeholder: (
      <Text span inherit c="dimmed">
        Choose an STL, OBJ or STEP file
      </Text>
    ),
  };
  return (
    <Page
      title="Import CAD files"
      about="Two files, or one assembly."
      back={{ to: "/parts", label: "Parts" }}
    >
      <Panel title="Files">
        <Stack maw={480}>
          <FileInput
            {...field}
            label="Peg, or the assembly"
            description="What the robot holds"
            value={peg}
            onChange={setPeg}
          />
          <FileInput
            {...field}
            label="Part with the hole"
            description="Not needed with an assembly"
            value={hole}
            onChange={setHole}
          />
          <Text size="sm" c="dimmed">
            Draw both at their real sizes, with the clearance. They need not be assembled: you choose the hole
            next.
          </Text>
          <Problem error={send.error} />
          <ActionButton
            size="md"
            w="fit-content"
            refusal={given.length ? null : "Choose a file first."}
            loading={send.isPending}
            onClick={send.mutate}
          >
            Measure
          </ActionButton>
        </Stack>
      </Panel>
    </Page>
  );
}

function Confirm({ job, request }: { job: Schemas["Job"]; request: Schemas["ImportRequest"] }) {
  const navigate = useNavigate();
  const start = useStartJob();
  const reported = !isActive(job) && job.files.some(({ name }) => name === "import.json");
  // The last report stays on screen while the next is measured.
  const { data: last } = useQuery({
    queryKey: ["import", job.id],
    queryFn: async () => {
      const { data } = await http.GET("/api/jobs/{job_id}/import", { params: { path: { job_id: job.id } } });
      return { jobId: job.id, report: data! };
    },
    enabled: reported,
    staleTime: "static",
    placeholderData: keepPreviousData,
  });
  const busy = isActive(job) || start.isPending;
  const choose = (choice: Choice) =>
    busy ||
    start.mutate(
      { ...request, choice },
      { onSuccess: ({ id }) => navigate(`/parts/cad/${id}`, { replace: true }) },
    );
  const figures = !busy && last?.jobId === job.id ? last.report.figures : null;
  const status = (
    <>
      {job.state !== "succeeded" && <JobProgress job={job} />}
      <Problem error={start.error} />
      <CancelButton job={job} w="fit-content" />
    </>
  );
  if (!last)
    return (
      <Panel title="Measuring">
        <Stack gap="sm">{status}</Stack>
      </Panel>
    );
  const { report, jobId } = last;
  return (
    <div className={classes.split}>
      <Stack miw={0}>
        <Panel title="Peg and hole" aside={`${plural(report.triangles, "triangle")} · drag to turn`} flush>
          <MeshView
            urls={jobMeshes(jobId)}
            travelMm={report.figures?.floor_mm ?? 20}
            holes={report.holes.length > 1 || !report.figures ? report.holes : []}
            chosen={report.choice.hole_number}
            onChoose={(number) => choose(changed(report.choice, "hole_number", number))}
          />
        </Panel>
        {figures && (
          <Panel title="Measured">
            <CadFigures figures={figures} />
          </Panel>
        )}
      </Stack>
      <Panel title="Is this right?">
        <Stack gap="sm">
          <Text size="sm" c="dimmed">
            The orange part is held by the robot, and is pushed straight down as it is shown.
          </Text>
          <CadChoices
            report={report}
            assembly={request.files.length === 1}
            disabled={busy}
            onChange={choose}
          />
          {status}
          <ActionButton
            size="md"
            refusal={
              figures ? null : busy ? "It is still being measured." : "The parts do not fit like this."
            }
            onClick={() => navigate(`/parts/new?import=${job.id}`)}
          >
            Confirm
          </ActionButton>
        </Stack>
      </Panel>
    </div>
  );
}

export function CadPage() {
  const job = api.useQuery(
    "get",
    "/api/jobs/{job_id}",
    { params: { path: { job_id: useParams().jobId! } } },
    {
      refetchInterval: ({ state }) => !!state.data && isActive(state.data) && POLL_MS,
      placeholderData: keepPreviousData,
    },
  );
  return (
    <Page title={job.data?.title ?? "Import CAD files"} back={{ to: "/parts/cad", label: "Other files" }}>
      <Loaded query={job}>
        {(data) =>
          data.request.kind === "import" ? (
            <Confirm job={data} request={data.request} />
          ) : (
            <Problem error="This job is no import." />
          )
        }
      </Loaded>
    </Page>
  );
}
