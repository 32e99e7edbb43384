import { Button, Text } from "@mantine/core";
import { IconRobot } from "@tabler/icons-react";
import { useState } from "react";
import { Link, useNavigate } from "react-router";
import { api, http, refresh, type Schemas } from "../../api/client";
import { useCell, useCells } from "../../live/CellContext";
import { useRole } from "../../shell/role";
import { Empty, Loaded } from "../../ui/feedback";
import { Page } from "../../ui/layout";
import { CellPicker } from "./CellPicker";
import { Commission } from "./Commission";
import { usePoseSource } from "./pose";
import { SetupForm } from "./SetupForm";
import { UnsavedContext } from "./StepButton";

const ADD = { to: "/setup/new", label: "Add a real cell" };

function RealSetup() {
  const { cell } = useCell();
  const params = { path: { cell_id: cell.id } };
  const stored = api.useQuery("get", "/api/cells/{cell_id}/setup", { params }, { gcTime: 0 });
  const pose = usePoseSource();
  const [unsaved, setUnsaved] = useState(false);
  const save = async (body: Schemas["NamedSetup"]) => {
    await http.PUT("/api/cells/{cell_id}/setup", { params, body: body as never });
    await refresh();
  };
  return (
    <Loaded query={stored}>
      {(saved) => (
        <>
          <UnsavedContext value={unsaved}>
            <Commission saved={saved} pose={pose} />
          </UnsavedContext>
          <SetupForm
            saved={saved}
            pose={pose}
            refusal={cell.job && "Finish or cancel the cell's job first."}
            onSave={save}
            onDirty={setUnsaved}
          />
        </>
      )}
    </Loaded>
  );
}

export function SetupPage() {
  const { cell } = useCell();
  const noRole = useRole("engineer");
  const actions = (
    <>
      <CellPicker w={220} />
      {!cell.simulated && !noRole && (
        <Button variant="default" component={Link} to={ADD.to}>
          {ADD.label}
        </Button>
      )}
    </>
  );
  return (
    <Page title="Cell set-up" actions={actions}>
      {noRole ? (
        <Text>{noRole}</Text>
      ) : cell.simulated ? (
        <Empty icon={IconRobot} title="The simulated cell needs no set-up" next={ADD}>
          A real cell is one UR arm with a force sensor and a camera. To rehearse without one, run pegwise
          virtual-ur and paste the set-up that it prints.
        </Empty>
      ) : (
        <RealSetup />
      )}
    </Page>
  );
}

export function NewCellPage() {
  const { choose } = useCells();
  const navigate = useNavigate();
  const add = async (body: Schemas["NamedSetup"]) => {
    const { id } = (await http.POST("/api/cells", { body: body as never })).data!;
    await refresh();
    await navigate("/setup");
    choose(id);
  };
  return (
    <Page
      title="Add a real cell"
      about="Adding it connects to nothing and moves nothing."
      back={{ to: "/setup", label: "Cell set-up" }}
    >
      <SetupForm onSave={add} />
    </Page>
  );
}
