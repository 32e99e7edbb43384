import { Button, Table } from "@mantine/core";
import { Link, useParams } from "react-router";
import { operateUrl, placeName, useCatalog, type Skill } from "../../api/catalog";
import { api, type Schemas } from "../../api/client";
import { useCell } from "../../live/CellContext";
import { Loaded } from "../../ui/feedback";
import { percent, quantity } from "../../ui/format";
import { Figure, Figures, Page, Panel } from "../../ui/layout";
import { SourceBadge } from "../../ui/badges";
import { outcomeName } from "./outcomes";
import { TrialsTable } from "./TrialsTable";

function Summary({ result, simulated }: { result: Schemas["Result"]; simulated: boolean }) {
  return (
    <>
      <Panel title="Summary" aside={<SourceBadge simulated={simulated} />}>
        <Figures>
          <Figure label="Seated">
            {result.successes.toLocaleString()} of {result.trials.toLocaleString()}
          </Figure>
          <Figure label="Success rate" note={`95% interval: ${result.interval.map(percent).join(" to ")}`}>
            {percent(result.success_rate)}
          </Figure>
          <Figure label="Mean cycle" note="Of those that seated">
            {quantity(result.mean_cycle_s, 2, "s")}
          </Figure>
          <Figure label="Peak force" note="The highest of any trial">
            {quantity(result.peak_force_n, 1, "N")}
          </Figure>
          <Figure label="False successes" note="Reported seated, but not">
            {result.false_successes}
          </Figure>
        </Figures>
      </Panel>
      {result.failures.length > 0 && (
        <Panel title="Causes of failure" flush>
          <Table>
            <Table.Tbody>
              {result.failures.map(({ failure, count, advice }) => (
                <Table.Tr key={failure}>
                  <Table.Td className="numeric" w={56}>
                    {count.toLocaleString()}
                  </Table.Td>
                  <Table.Td fw={560}>{outcomeName(failure)}</Table.Td>
                  <Table.Td c="dimmed">{advice}</Table.Td>
                </Table.Tr>
              ))}
            </Table.Tbody>
          </Table>
        </Panel>
      )}
    </>
  );
}

export function ResultPage() {
  const { partId, lightingId, skill } = useParams();
  const place = { part_id: Number(partId), lighting_id: Number(lightingId), skill: skill as Skill };
  const { simulated } = useCell().cell;
  const catalog = useCatalog();
  const results = api.useQuery("get", "/api/results", {
    params: { query: { simulated, part_id: place.part_id } },
  });
  const result = results.data?.entries.find(
    (entry) => entry.lighting_id === place.lighting_id && entry.skill === skill,
  );
  const operate = (
    <Button component={Link} to={operateUrl(place)} variant="default">
      Open in Operate
    </Button>
  );
  return (
    <Loaded query={catalog}>
      {(known) => (
        <Page
          title={placeName(known, place)}
          about={`The ${skill} skill`}
          back={{ to: "/results", label: "Results" }}
          actions={operate}
        >
          <Loaded query={results}>{() => result && <Summary result={result} simulated={simulated} />}</Loaded>
          <TrialsTable title="Trials" filter={{ ...place, simulated, purpose: "production" }} />
        </Page>
      )}
    </Loaded>
  );
}
