import { Group, List, Stack, Text } from "@mantine/core";
import { useState } from "react";
import { api, refresh, type Schemas } from "../../api/client";
import { useRole } from "../../shell/role";
import { ActionButton, NumberField } from "../../ui/controls";
import { Loaded, Problem } from "../../ui/feedback";
import { plural, quantity } from "../../ui/format";
import { Figure, Figures, Page, Panel } from "../../ui/layout";

function Limit({ retention }: { retention: Schemas["Retention"] }) {
  const [limit_gb, setLimit] = useState(retention.limit_gb);
  const save = api.useMutation("put", "/api/retention", { onSuccess: refresh });
  const lost = retention.used_gb - limit_gb;
  const unchanged = limit_gb === retention.limit_gb ? "This is the limit now. Type another." : null;
  const refusal = useRole("admin") ?? (Number.isNaN(limit_gb) ? "Type a limit." : unchanged);
  return (
    <Stack gap="sm">
      <Group align="flex-end">
        <NumberField
          size="md"
          w={200}
          label="Limit for recordings"
          unit="GB"
          value={limit_gb}
          onChange={setLimit}
        />
        <ActionButton
          size="md"
          color={lost > 0 ? "red.9" : undefined}
          refusal={refusal}
          loading={save.isPending}
          onClick={() => save.mutate({ body: { limit_gb } })}
        >
          {lost > 0 ? `Save, and drop ${quantity(lost, 1, "GB")} for good` : "Save"}
        </ActionButton>
      </Group>
      <Problem error={save.error} />
    </Stack>
  );
}

export function StoragePage() {
  return (
    <Page
      title="Storage"
      about="Results, notes, recipes, demonstrations and jobs' files are never dropped."
      back={{ to: "/results", label: "Results" }}
    >
      <Loaded query={api.useQuery("get", "/api/retention")}>
        {(retention) => (
          <Panel title="Recordings of trials">
            <Stack gap="lg">
              <Figures>
                <Figure label="Stored" note={plural(retention.recordings, "recording")}>
                  {quantity(retention.used_gb, 2, "GB")}
                </Figure>
                <Figure label="Limit">{retention.limit_gb.toLocaleString()} GB</Figure>
                <Figure label="Free on the disk">{quantity(retention.free_gb, 1, "GB")}</Figure>
              </Figures>
              <Limit retention={retention} />
              <div>
                <Text size="sm">Over the limit, recordings are dropped in this order, the oldest first:</Text>
                <List type="ordered" size="sm" mt={4}>
                  <List.Item>Good and stopped trials. These also go when less than 2 GB is free.</List.Item>
                  <List.Item>Failed trials.</List.Item>
                  <List.Item>Proof insertions, and trials with a note or a corrected verdict.</List.Item>
                  <List.Item>The newest 100 trials.</List.Item>
                </List>
              </div>
            </Stack>
          </Panel>
        )}
      </Loaded>
    </Page>
  );
}
