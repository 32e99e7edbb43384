import { Table, Text } from "@mantine/core";
import { IconTable } from "@tabler/icons-react";
import { Link } from "react-router";
import { operateUrl, resultUrl, SKILLS, useCatalog, type Catalog } from "../../api/catalog";
import { api, type Schemas } from "../../api/client";
import { useCell } from "../../live/CellContext";
import { Empty, Loaded } from "../../ui/feedback";
import { percent, quantity, words } from "../../ui/format";
import { Page, Panel } from "../../ui/layout";
import { SourceBadge } from "../../ui/badges";
import classes from "./results.module.css";

type Result = Schemas["Result"];

function Entry({ result }: { result: Result }) {
  const [low = 0, high = 1] = result.interval;
  return (
    <Link to={resultUrl(result)} className={classes.entry}>
      <span>
        <strong>{percent(result.success_rate)}</strong>
        <span>
          {result.successes.toLocaleString()} of {result.trials.toLocaleString()}
        </span>
      </span>
      <div className={classes.interval}>
        <div style={{ left: `${100 * low}%`, right: `${100 - 100 * high}%` }} />
        <i style={{ left: `${100 * result.success_rate}%` }} />
      </div>
      <small>
        <span>
          {percent(low)} to {percent(high)}
        </span>
        <span>{quantity(result.mean_cycle_s, 1, "s")}</span>
      </small>
    </Link>
  );
}

function Matrix({ catalog, entries }: { catalog: Catalog; entries: Result[] }) {
  const byPlace = new Map(entries.map((entry) => [resultUrl(entry), entry]));
  const ran = new Set(entries.map((entry) => `${entry.part_id} ${entry.skill}`));
  const ranLightings = new Set(entries.map((entry) => entry.lighting_id));
  const rows = catalog.parts.flatMap((part) =>
    SKILLS.filter((skill) => ran.has(`${part.id} ${skill}`)).map((skill) => ({ part, skill })),
  );
  const lightings = catalog.lightings.filter(({ id }) => ranLightings.has(id));
  return (
    <Table className={classes.matrix} withColumnBorders>
      <Table.Thead>
        <Table.Tr>
          <Table.Th>Part</Table.Th>
          {lightings.map(({ id, name }) => (
            <Table.Th key={id}>{name}</Table.Th>
          ))}
          <Table.Td p={0} />
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {rows.map(({ part, skill }) => (
          <Table.Tr key={`${part.id} ${skill}`}>
            <Table.Th scope="row">
              <Link to={`/parts/${part.id}`}>{part.name}</Link>
              <Text size="xs" c="dimmed">
                {words(skill)} skill
              </Text>
            </Table.Th>
            {lightings.map((lighting) => {
              const place = { part_id: part.id, lighting_id: lighting.id, skill };
              const result = byPlace.get(resultUrl(place));
              return (
                <Table.Td key={lighting.id} p={0}>
                  {result ? (
                    <Entry result={result} />
                  ) : (
                    <Link to={operateUrl(place)} className={classes.entry}>
                      <small>Not run yet</small>
                    </Link>
                  )}
                </Table.Td>
              );
            })}
            <Table.Td p={0} />
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}

export function ResultsPage() {
  const { simulated } = useCell().cell;
  const catalog = useCatalog();
  const results = api.useQuery("get", "/api/results", { params: { query: { simulated } } });
  return (
    <Page
      title="Results"
      about="The share of insertions that seated, its 95% interval, and the mean cycle. Proof insertions and stopped ones are not counted."
    >
      <Loaded query={results}>
        {({ entries }) =>
          entries.length ? (
            <Panel title="By part and lighting" aside={<SourceBadge simulated={simulated} />} flush>
              <Loaded query={catalog}>{(known) => <Matrix catalog={known} entries={entries} />}</Loaded>
            </Panel>
          ) : (
            <Empty icon={IconTable} title="No results yet" next={{ to: "/", label: "Go to Operate" }}>
              Teach a part and press Run. Every insertion is kept here, under its part and lighting.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
