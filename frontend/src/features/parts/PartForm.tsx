import { Anchor, SimpleGrid, Stack, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useIsMutating, useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { Link, useNavigate, useParams, useSearchParams } from "react-router";
import { guideUrl, operateUrl, type Skill } from "../../api/catalog";
import { api, fieldErrors, http, queries, refresh, type Schemas } from "../../api/client";
import { useStartJob } from "../../api/useStartJob";
import { useCell, useRefusal } from "../../live/CellContext";
import { useRole } from "../../shell/role";
import { ActionButton, NumberField } from "../../ui/controls";
import { Loaded, Problem } from "../../ui/feedback";
import { Page, Panel } from "../../ui/layout";
import { LightingPicker } from "../lightings/LightingPicker";
import { DEFAULT_TEACH, PaceControl, TeachOptions } from "../operate/TeachOptions";
import { CadFigures } from "./CadFigures";
import { PartDrawing } from "./PartDrawing";
import classes from "./parts.module.css";
import { ShapePicker } from "./ShapePicker";
import { SHAPES, specOf, type Spec } from "./shapes";
import { SurfaceFields, UPLOAD, type PartValues } from "./SurfaceFields";

const USUAL: Spec = {
  shape: "round",
  size_mm: 10,
  clearance_mm: 0.3,
  depth_mm: 10,
  peg_color: "#9a9aa0",
  surface: "#ebebeb",
  surface_mm: 120,
  gloss: 0.2,
  hole_shade: 0.4,
};

const isFormFault = (errors: object) => Object.keys(errors).some((path) => /^(name$|spec\.)/.test(path));

/** Saves the form's part. When Teach is refused after that, the next try changes the same part. */
function useSavePart(part?: Schemas["Part"]) {
  const saved = useRef({ id: part?.id, json: "" });
  return async (body: Schemas["NewPart"]) => {
    const { id, json } = saved.current;
    if (id && json === JSON.stringify(body)) return id;
    const { data } = await (id
      ? http.PUT("/api/parts/{part_id}", { params: { path: { part_id: id } }, body })
      : http.POST("/api/parts", { body }));
    saved.current = { id: data!.id, json: JSON.stringify(body) };
    await queries.refetchQueries({ queryKey: ["get", "/api/parts"] }); // so the next page opens with it
    return data!.id;
  };
}

interface Props {
  part?: Schemas["Part"];
  imported?: { jobId: string; figures: Schemas["CadFigures"] };
}

function PartForm({ part, imported }: Props) {
  const figures = imported?.figures ?? part?.cad?.figures;
  const measured = figures && { clearance_mm: figures.clearance_mm, depth_mm: figures.depth_mm };
  const { cell } = useCell();
  const navigate = useNavigate();
  const form = useForm<PartValues>({
    initialValues: part
      ? { name: part.name, spec: specOf(part), photo_id: part.photo_id, usesPhoto: !!part.photo_id }
      : { name: "", spec: { ...USUAL, ...measured }, photo_id: null, usesPhoto: false },
  });
  const lightings = api.useQuery("get", "/api/lightings");
  const [chosenId, setChosenId] = useState<number>();
  const [realtime, setRealtime] = useState(true);
  const [teaching, setTeaching] = useState(DEFAULT_TEACH);
  const savePart = useSavePart(part);
  const start = useStartJob();

  const { name, spec, usesPhoto } = form.values;
  const photoId = usesPhoto ? form.values.photo_id : null;
  const lightingId = chosenId ?? lightings.data?.[0]?.id;
  const submit = useMutation({
    async mutationFn(skill: Skill | "rehearse" | null) {
      const partId = await savePart({ name, spec, photo_id: photoId, import_job_id: imported?.jobId });
      if (skill === "rehearse") await start.mutateAsync({ kind: "rehearse", part_id: partId });
      if (!skill || skill === "rehearse") return refresh().then(() => `/parts/${partId}`);
      const place = { part_id: partId, lighting_id: lightingId! };
      if (skill === "touch") return guideUrl(place);
      await start.mutateAsync({ kind: "teach", cell_id: cell.id, realtime, ...place, ...teaching });
      return operateUrl(place);
    },
    onSuccess: (url) => navigate(url),
    onError: (error) => form.setErrors(fieldErrors(error)),
  });

  const uploading = useIsMutating({ mutationKey: UPLOAD }) > 0;
  const noPhoto = usesPhoto && !photoId ? "Choose a photo of the surface, or use a colour." : null;
  const noSave = useRole("operator") ?? (uploading ? "The photo is still being read." : noPhoto);
  const noLighting = lightingId ? null : "Add a lighting first.";
  const noTeach = useRefusal(cell.actions.teach) ?? noSave ?? noLighting;
  const marked = isFormFault(form.errors);

  return (
    <div className={classes.split}>
      <Stack miw={0}>
        <Panel title="Peg and hole">
          <Stack gap="sm">
            <TextInput
              label="Part name"
              placeholder="Such as Bearing pin 8 mm"
              {...form.getInputProps("name")}
            />
            {figures ? (
              <CadFigures figures={figures} />
            ) : (
              <ShapePicker value={spec.shape} onChange={(shape) => form.setFieldValue("spec.shape", shape)} />
            )}
            <SimpleGrid cols={{ base: 1, xs: 3 }} spacing="sm">
              {!figures && (
                <>
                  {" "}
                  <NumberField
                    label={SHAPES[spec.shape].size}
                    description="Of the peg"
                    unit="mm"
                    {...form.getInputProps("spec.size_mm")}
                  />
                  <NumberField
                    label="Clearance"
                    description="Hole less peg"
                    unit="mm"
                    {...form.getInputProps("spec.clearance_mm")}
                  />
                </>
              )}
              <NumberField
                label="Depth"
                description="That counts as seated"
                unit="mm"
                {...form.getInputProps("spec.depth_mm")}
              />
            </SimpleGrid>
          </Stack>
        </Panel>
        <SurfaceFields form={form} />
        <Panel title="Lighting to teach under">
          <Loaded query={lightings}>
            {(rows) => <LightingPicker lightings={rows} value={lightingId} onChange={setChosenId} />}
          </Loaded>
        </Panel>
      </Stack>
      <Panel title="Preview" aside="From above" className={classes.sticky} flush>
        <PartDrawing spec={spec} photoId={photoId} figures={figures} />
        <Stack p="md" gap="sm">
          <Text size="sm" c="dimmed">
            {cell.simulated
              ? "The simulated cell starts with the peg seated."
              : "Seat the peg in the hole by hand."}{" "}
            The robot pulls it out, learns the hole, and proves itself with ten insertions.
          </Text>
          {cell.simulated && <PaceControl value={realtime} onChange={setRealtime} />}
          <TeachOptions value={teaching} onChange={setTeaching} />
          <Problem
            error={
              marked
                ? "Correct the fields marked in red."
                : !isFormFault(fieldErrors(submit.error)) && submit.error
            }
          />
          {figures && (
            <ActionButton
              size="md"
              refusal={noSave ?? noLighting}
              disabled={submit.isPending}
              onClick={() => submit.mutate("rehearse")}
            >
              Will it work?
            </ActionButton>
          )}
          <ActionButton
            size="md"
            variant={figures ? "default" : "filled"}
            refusal={noTeach}
            loading={submit.isPending}
            onClick={() => submit.mutate("seam")}
          >
            Teach
          </ActionButton>
          {noTeach && (
            <Text size="xs" c="dimmed">
              {noTeach}
            </Text>
          )}
          <ActionButton
            variant="default"
            refusal={noSave ?? noLighting}
            disabled={submit.isPending}
            onClick={() => submit.mutate("touch")}
          >
            Use the touch skill…
          </ActionButton>
          <ActionButton
            variant="subtle"
            refusal={noSave}
            disabled={submit.isPending}
            onClick={() => submit.mutate(null)}
          >
            Save without teaching
          </ActionButton>
        </Stack>
      </Panel>
    </div>
  );
}

function ImportedForm({ jobId }: { jobId: string }) {
  const report = api.useQuery("get", "/api/jobs/{job_id}/import", { params: { path: { job_id: jobId } } });
  return (
    <Loaded query={report}>
      {({ figures, refusal }) =>
        figures ? <PartForm imported={{ jobId, figures }} /> : <Problem error={refusal} />
      }
    </Loaded>
  );
}

export function NewPartPage() {
  const jobId = useSearchParams()[0].get("import");
  if (jobId)
    return (
      <Page title="New part" back={{ to: `/parts/cad/${jobId}`, label: "Import" }}>
        <ImportedForm jobId={jobId} />
      </Page>
    );
  const about = (
    <>
      Describe it here, or{" "}
      <Anchor component={Link} to="/parts/cad" inherit underline="always">
        use its CAD files
      </Anchor>
      .
    </>
  );
  return (
    <Page title="New part" about={about}>
      <PartForm />
    </Page>
  );
}

export function EditPartPage() {
  const path = { part_id: Number(useParams().partId) };
  const part = api.useQuery("get", "/api/parts/{part_id}", { params: { path } });
  return (
    <Page title="Change part" back={{ to: `/parts/${path.part_id}`, label: "Part" }}>
      <Loaded query={part}>{(data) => <PartForm part={data} />}</Loaded>
    </Page>
  );
}
