import { Group, Table } from "@mantine/core";
import { useState } from "react";
import { api, refresh, type Schemas } from "../../api/client";
import { useRole } from "../../shell/role";
import { DeleteButton } from "../../ui/controls";
import { Loaded, notifyFailure } from "../../ui/feedback";
import { Page, Panel } from "../../ui/layout";
import { LightingDrawing } from "./LightingDrawing";
import { LightingForm } from "./LightingForm";

function LightingRow({ lighting }: { lighting: Schemas["Lighting"] }) {
  const remove = api.useMutation("delete", "/api/lightings/{lighting_id}", {
    onSuccess: refresh,
    onError: notifyFailure("The lighting was not deleted."),
  });
  return (
    <Table.Tr>
      <Table.Td fw={560} py={6} miw={200}>
        <Group wrap="nowrap" style={{ overflowWrap: "anywhere" }}>
          <LightingDrawing lighting={lighting} />
          {lighting.name}
        </Group>
      </Table.Td>
      <Table.Td className="numeric">{lighting.azimuth_deg}°</Table.Td>
      <Table.Td className="numeric">{lighting.elevation_deg}°</Table.Td>
      <Table.Td className="numeric">{lighting.intensity}</Table.Td>
      <Table.Td className="numeric">{lighting.ambient}</Table.Td>
      <Table.Td className="numeric" w={170}>
        <DeleteButton
          refusal={useRole("engineer") ?? (lighting.locked ? "It has results or a job under way." : null)}
          onClick={() => remove.mutate({ params: { path: { lighting_id: lighting.id } } })}
        />
      </Table.Td>
    </Table.Tr>
  );
}

export function LightingsPage() {
  const lightings = api.useQuery("get", "/api/lightings");
  const [addedId, setAddedId] = useState(0);
  return (
    <Page
      title="Lightings"
      about="A part is taught once for each lighting, and its results are kept apart by lighting."
    >
      <Panel title="Known lightings" aside="Drawn from above, with the camera at the bottom" flush>
        <Loaded query={lightings}>
          {(rows) => (
            <Table>
              <Table.Thead>
                <Table.Tr>
                  <Table.Th>Name</Table.Th>
                  {["Direction", "Elevation", "Direct light", "Ambient light"].map((heading) => (
                    <Table.Th key={heading} className="numeric">
                      {heading}
                    </Table.Th>
                  ))}
                  <Table.Td />
                </Table.Tr>
              </Table.Thead>
              <Table.Tbody>
                {rows.map((lighting) => (
                  <LightingRow key={lighting.id} lighting={lighting} />
                ))}
              </Table.Tbody>
            </Table>
          )}
        </Loaded>
      </Panel>
      <Panel title="New lighting">
        <LightingForm key={addedId} onAdded={({ id }) => setAddedId(id)} />
      </Panel>
    </Page>
  );
}
