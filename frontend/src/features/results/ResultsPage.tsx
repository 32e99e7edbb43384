import { Button, NativeSelect, Table, Text, TextInput } from "@mantine/core";
import { IconTable } from "@tabler/icons-react";
import { useState } from "react";
import { Link } from "react-router";
import { operateUrl, resultUrl, SKILLS, useCatalog, type Catalog, type Skill } from "../../api/catalog";
import { api, type Schemas } from "../../api/client";
import { Empty, Loaded } from "../../ui/feedback";
import { percent, quantity, words } from "../../ui/format";
import { Page, Panel } from "../../ui/layout";
import { SourceBadge } from "../../ui/badges";
import { ExportCsv } from "./Download";
import { FilterBar, useResultFilter } from "./filters";
import { outcomeName } from "./outcomes";
import classes from "./results.module.css";
import { intervalText, seatedText } from "./Summary";

type Result = Schemas["Result"];

function Entry({ result }: { result: Result }) {
  const [low = 0, high = 1] = result.interval;
  const { search } = useResultFilter();
  const [cause] = result.failures;
  return (
    <Link to={resultUrl(result) + search} className={classes.entry}>
      <span>
        <strong>{percent(result.success_rate)}</strong>
        <span>{seatedText(result)}</span>
      </span>
      <div className={classes.interval}>
        <div style={{ left: `${100 * low}%`, right: `${100 - 100 * high}%` }} />
        <i style={{ left: `${100 * result.success_rate}%` }} />
      </div>
      <small>
        <span>{intervalText(result)}</span>
        <span>
          {quantity(result.mean_cycle_s, 1, "s")} · {quantity(result.peak_force_n, 1, "N")}
        </span>
      </small>
      <small>{cause ? `Top cause: ${outcomeName(cause.failure)}` : "No failures"}</small>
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
                      <small>No trials</small>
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
  const filter = useResultFilter();
  const [sought, setSought] = useState("");
  const query = { ...filter.query, skill: filter.get("skill") as Skill | undefined };
  const catalog = useCatalog();
  const results = api.useQuery("get", "/api/results", { params: { query } });
  const actions = (
    <>
      <ExportCsv query={query} empty={!results.data?.entries.length} />
      <Button component={Link} to="/results/storage" variant="default">
        Storage
      </Button>
    </>
  );
  const matrix = (known: Catalog, entries: Result[]) => {
    const parts = known.parts.filter(
      ({ id, name }) =>
        name.toLowerCase().includes(sought.trim().toLowerCase()) &&
        entries.some((entry) => entry.part_id === id),
    );
    if (!parts.length)
      return (
        <Text size="sm" c="dimmed" p="md">
          No part with results has that name.
        </Text>
      );
    return <Matrix catalog={{ ...known, parts }} entries={entries} />;
  };
  const narrowed = query.since || query.until || query.skill || query.cell_id;
  return (
    <Page
      title="Results"
      about="The share of insertions that seated, its 95% interval, the mean cycle and the peak force. Proof insertions and stopped ones are not counted."
      actions={actions}
    >
      <FilterBar>
        <NativeSelect
          size="md"
          label="Skill"
          data={[{ value: "", label: "Each" }, ...SKILLS.map((value) => ({ value, label: words(value) }))]}
          value={query.skill ?? ""}
          onChange={(event) => filter.set({ skill: event.target.value })}
        />
        <TextInput
          size="md"
          type="search"
          label="Find a part"
          value={sought}
          onChange={(event) => setSought(event.target.value)}
        />
      </FilterBar>
      <Loaded query={results}>
        {({ entries }) =>
          entries.length ? (
            <Panel title="By part and lighting" aside={<SourceBadge simulated={query.simulated} />} flush>
              <Loaded query={catalog}>{(known) => matrix(known, entries)}</Loaded>
            </Panel>
          ) : narrowed ? (
            <Empty
              icon={IconTable}
              title="No such results"
              next={{ to: `?source=${query.simulated ? "simulated" : "real"}`, label: "Clear the filters" }}
            >
              No counted trial fits these filters.
            </Empty>
          ) : (
            <Empty icon={IconTable} title="No results yet" next={{ to: "/", label: "Go to Operate" }}>
              Teach a part on a {query.simulated ? "simulated" : "real"} cell and press Run. Every insertion
              is kept here, under its part and lighting.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}
