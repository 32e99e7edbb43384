/** The cell on screen as maintenance sees it: its devices, its calibrations and its wear. */

import { Anchor, Stack, Text } from "@mantine/core";
import { Link } from "react-router";
import { api, refresh, type Schemas } from "../../api/client";
import { useCell } from "../../live/CellContext";
import { useRole } from "../../shell/role";
import { SourceBadge } from "../../ui/badges";
import { ActionButton } from "../../ui/controls";
import { Loaded, notifyFailure } from "../../ui/feedback";
import { dateTime, daysOld, NONE, plural, quantity, words } from "../../ui/format";
import { Figure, Figures, Page, Panel } from "../../ui/layout";
import { CellPicker } from "../setup/CellPicker";
import { PreflightPanel } from "../setup/Preflight";
import { PlcSignals } from "./PlcSignals";

function Age({ label, of, none }: { label: string; of: string | null; none: string }) {
  return (
    <Figure label={label} note={of ? dateTime(of) : none}>
      {of ? daysOld(of) : NONE}
    </Figure>
  );
}

function Gels({ gels }: { gels: Schemas["Gels"] }) {
  const { cell } = useCell();
  const noRole = useRole("operator");
  const change = api.useMutation("post", "/api/cells/{cell_id}/new-gels", {
    onSuccess: refresh,
    onError: notifyFailure("The count was not restarted."),
  });
  return (
    <Panel title="Tactile gels">
      <Stack gap="sm">
        <Figures>
          <Figure
            label="Wear"
            note={gels.changed_at ? `since ${dateTime(gels.changed_at)}` : "never changed"}
          >
            {plural(gels.contacts, "contact")}
          </Figure>
          <Age label="Calibration's age" of={gels.calibrated_at} none="not calibrated" />
        </Figures>
        <ActionButton
          variant="default"
          mr="auto"
          refusal={noRole ?? (cell.job && "Finish or cancel the cell's job first.")}
          loading={change.isPending}
          onClick={() => change.mutate({ params: { path: { cell_id: cell.id } } })}
        >
          I changed the gels
        </ActionButton>
      </Stack>
    </Panel>
  );
}

function Disk() {
  const storage = (
    <Anchor component={Link} to="/results/storage" inherit>
      Storage
    </Anchor>
  );
  return (
    <Panel title="The server's disk" aside={storage}>
      <Loaded query={api.useQuery("get", "/api/retention")}>
        {({ free_gb, used_gb, limit_gb }) => (
          <Figures>
            <Figure label="Free">{quantity(free_gb, 1, "GB")}</Figure>
            <Figure label="Recordings" note={`of at most ${limit_gb.toLocaleString()} GB`}>
              {quantity(used_gb, 2, "GB")}
            </Figure>
          </Figures>
        )}
      </Loaded>
    </Panel>
  );
}

export function CellPage() {
  const { cell } = useCell();
  const upkeep = api.useQuery("get", "/api/cells/{cell_id}/upkeep", {
    params: { path: { cell_id: cell.id } },
  });
  return (
    <Page title="Cell" about={cell.name} actions={<CellPicker w={220} />}>
      <Loaded query={upkeep}>
        {({ insertions, force_confirmed_at, oldest_recipe_at, gels }) => (
          <>
            <Panel title="Condition" aside={<SourceBadge simulated={cell.simulated} />}>
              <Stack gap="sm">
                <Figures>
                  <Figure label="State" note={`PackML: ${cell.packml}`}>
                    {words(cell.state)}
                  </Figure>
                  <Figure label="Insertions" note="ever, proofs included">
                    {insertions.toLocaleString()}
                  </Figure>
                  <Age label="Oldest camera calibration" of={oldest_recipe_at} none="no recipe is in use" />
                  {!cell.simulated && (
                    <Age label="Hand push's age" of={force_confirmed_at} none="none on record" />
                  )}
                </Figures>
                <Text size="sm" c="dimmed">
                  The force sensor and any tactile fingers are zeroed in free air before every insertion.
                  Teach calibrates the camera.
                </Text>
              </Stack>
            </Panel>
            {gels && <Gels gels={gels} />}
          </>
        )}
      </Loaded>
      {!cell.simulated && <PreflightPanel />}
      <PlcSignals />
      <Disk />
    </Page>
  );
}
