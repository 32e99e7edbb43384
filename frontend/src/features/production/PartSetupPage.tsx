import { Group, SimpleGrid, Stack } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useMutation } from "@tanstack/react-query";
import { useNavigate, useParams } from "react-router";
import { useCatalog } from "../../api/catalog";
import { fieldErrors, http, refresh } from "../../api/client";
import { useCell } from "../../live/CellContext";
import { useRole } from "../../shell/role";
import { ActionButton } from "../../ui/controls";
import { Loaded, Problem } from "../../ui/feedback";
import { Page, Panel } from "../../ui/layout";
import { JogPad } from "../jog/JogPad";
import { Tip } from "../setup/Commission";
import { FormContext, type Draft } from "../setup/fields";
import { usePoseSource, type PoseSource } from "../setup/pose";
import classes from "../setup/setup.module.css";
import { StepButton } from "../setup/StepButton";
import { productionUrl, useReadiness, type Readiness } from "./readiness";
import { BLANK, Pick, Rules, Spots, Tooling } from "./sections";

function Jogging({ pose }: { pose: PoseSource }) {
  const request = useCell().cell.job?.request;
  const step = request?.kind === "commission" ? request.step : null;
  return (
    <>
      <Panel title="Teach the poses by jogging" aside={<Tip pose={pose} />}>
        <SimpleGrid cols={{ base: 2, sm: 4 }} spacing="xs">
          <StepButton step="jog">Jog</StepButton>
          <StepButton step="freedrive">Freedrive</StepButton>
          <StepButton step="release">Open</StepButton>
          <StepButton step="grip">Close</StepButton>
        </SimpleGrid>
      </Panel>
      {(step === "jog" || step === "freedrive") && (
        <JogPad
          axes={step === "jog" ? "base" : "free"}
          task="Move to each place, and use the present pose below."
          finish="Finish"
        />
      )}
    </>
  );
}

function Editor({ state, part_id }: { state: Readiness; part_id: number }) {
  const { cell } = useCell();
  const navigate = useNavigate();
  const source = usePoseSource();
  const pose = cell.simulated ? undefined : source;
  const form = useForm<Draft>({ initialValues: state.setup ?? state.suggestion ?? BLANK });
  const save = useMutation({
    mutationFn() {
      const { tool_name, checklist, ...rest } = form.getValues() as typeof BLANK;
      const body = {
        ...rest,
        tool_name: tool_name?.trim() || null,
        checklist: checklist.filter((line) => line.trim()),
      };
      const params = { path: { cell_id: cell.id, part_id } };
      return http.PUT("/api/cells/{cell_id}/parts/{part_id}/setup", { params, body: body as never });
    },
    onSuccess: () => refresh().then(() => navigate(productionUrl(part_id))),
    onError: (error) => form.setErrors(fieldErrors(error)),
  });
  return (
    <FormContext value={form}>
      <Stack gap="sm">
        {pose && <Jogging pose={pose} />}
        <div className={classes.sections}>
          <Pick pose={pose} />
          <Spots path="holes" title="Holes" noun="Hole" about="The tip at the mouth" pose={pose} />
          <Spots path="via" title="Via points" noun="Via point" about="On the way to the holes" pose={pose} />
          <Rules />
          <Tooling />
        </div>
        <Problem error={save.error} />
        <Group>
          <ActionButton
            h={42}
            refusal={useRole("engineer")}
            loading={save.isPending}
            onClick={() => save.mutate()}
          >
            Save set-up
          </ActionButton>
        </Group>
      </Stack>
    </FormContext>
  );
}

export function PartSetupPage() {
  const partId = Number(useParams().partId);
  const { cell } = useCell();
  const part = useCatalog().data?.parts.find(({ id }) => id === partId);
  return (
    <Page
      title={`Set-up of ${part?.name ?? "a part"}`}
      about={`On ${cell.name}. Places are of the TCP, in the robot's base frame.`}
      back={{ to: productionUrl(partId), label: "Production" }}
    >
      <Loaded query={useReadiness(partId)}>
        {(state) => <Editor key={cell.id} state={state} part_id={partId} />}
      </Loaded>
    </Page>
  );
}
