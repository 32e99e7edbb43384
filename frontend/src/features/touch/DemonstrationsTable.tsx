import { Anchor, Button, Table, Text } from "@mantine/core";
import { Link } from "react-router";
import { api, PAGED, refresh, type Schemas } from "../../api/client";
import type { paths } from "../../api/schema";
import { SourceBadge, StateBadge } from "../../ui/badges";
import { Loaded, More, notifyFailure } from "../../ui/feedback";
import { dateTime, quantity } from "../../ui/format";
import { Panel } from "../../ui/layout";

type Filter = NonNullable<paths["/api/demonstrations"]["get"]["parameters"]["query"]>;

function Row({ shown }: { shown: Schemas["Demonstration"] }) {
  const keep = api.useMutation("patch", "/api/demonstrations/{demonstration_id}", {
    onSuccess: refresh,
    onError: notifyFailure("The demonstration was not changed."),
  });
  const toggle = () =>
    keep.mutate({ params: { path: { demonstration_id: shown.id } }, body: { kept: !shown.kept } });
  return (
    <Table.Tr style={{ whiteSpace: "nowrap" }}>
      <Table.Td>{shown.serial}</Table.Td>
      <Table.Td>
        <StateBadge tone={shown.kept ? "good" : "plain"}>{shown.kept ? "Kept" : "Discarded"}</StateBadge>
      </Table.Td>
      <Table.Td>{shown.by === "person" ? "A person" : "The policy"}</Table.Td>
      <Table.Td>
        <SourceBadge simulated={shown.simulated} /> {shown.sensors.arms === 1 ? "one arm" : "two arms"}
      </Table.Td>
      <Table.Td className="numeric">{quantity(shown.sideways_mm, 1, "mm")}</Table.Td>
      <Table.Td className="numeric">{quantity(shown.duration_s, 1, "s")}</Table.Td>
      <Table.Td className="numeric">{dateTime(shown.started_at)}</Table.Td>
      <Table.Td className="numeric">
        <Anchor component={Link} to={`/demonstrations/${shown.id}`} inherit mr="md">
          Replay
        </Anchor>
        <Button variant="default" size="compact-sm" w={76} loading={keep.isPending} onClick={toggle}>
          {shown.kept ? "Discard" : "Keep"}
        </Button>
      </Table.Td>
    </Table.Tr>
  );
}

export function DemonstrationsTable({ filter }: { filter: Filter }) {
  const list = api.useInfiniteQuery("get", "/api/demonstrations", { params: { query: filter } }, PAGED);
  return (
    <Panel title="Demonstrations" aside="Training mixes in those that are kept" flush>
      <Loaded query={list}>
        {({ pages }) =>
          pages[0]?.items.length ? (
            <Table verticalSpacing={6}>
              <Table.Thead>
                <Table.Tr>
                  {["No.", "State", "By", "Cell"].map((heading) => (
                    <Table.Th key={heading}>{heading}</Table.Th>
                  ))}
                  {["Sideways action", "Took", "Started", "Recording"].map((heading) => (
                    <Table.Th key={heading} className="numeric">
                      {heading}
                    </Table.Th>
                  ))}
                </Table.Tr>
              </Table.Thead>
              <Table.Tbody>
                {pages
                  .flatMap((page) => page.items)
                  .map((shown) => (
                    <Row key={shown.id} shown={shown} />
                  ))}
              </Table.Tbody>
            </Table>
          ) : (
            <Text size="sm" c="dimmed" p="md">
              None yet.
            </Text>
          )
        }
      </Loaded>
      <More query={list} />
    </Panel>
  );
}
