import { Button, Group, Stack, Table, Text } from "@mantine/core";
import { IconPrinter, IconTable } from "@tabler/icons-react";
import { useParams } from "react-router";
import { useCatalog } from "../../api/catalog";
import { api, type Schemas } from "../../api/client";
import { SourceBadge } from "../../ui/badges";
import { Empty, Loaded, Problem } from "../../ui/feedback";
import { dateTime } from "../../ui/format";
import { Page, Panel } from "../../ui/layout";
import { describe } from "../parts/shapes";
import { useCellName, useRecipeName } from "../recipes/RecipeStatus";
import { ExportCsv } from "./Download";
import { daysText, FilterBar, useResultFilter } from "./filters";
import classes from "./report.module.css";
import { Causes, SummaryCells, SummaryFigures, SummaryHeadings } from "./Summary";
import { TrendPlots } from "./Trend";

type Result = Schemas["Result"];

function Section({ title, result }: { title: string; result: Result }) {
  const { query } = useResultFilter();
  const name = useRecipeName();
  const { part_id, lighting_id, skill } = result;
  const trend = api.useQuery("get", "/api/results/trend", {
    params: { query: { ...query, part_id, lighting_id, skill } },
  });
  const inUse = api
    .useQuery("get", "/api/recipes", { params: { query: { part_id, cell_id: query.cell_id, in_use: true } } })
    .data?.filter(
      (r) => r.lighting_id === lighting_id && r.skill === skill && r.simulated === query.simulated,
    );
  const aside = (
    <Group gap="xs">
      {inUse?.length ? `In use now: ${inUse.map(name).join("; ")}` : null}
      <SourceBadge simulated={query.simulated} />
    </Group>
  );
  return (
    <Panel title={title} aside={aside}>
      <Stack>
        <SummaryFigures result={result} />
        <Loaded query={trend}>{(data) => <TrendPlots trend={data} across />}</Loaded>
        {result.failures.length > 0 && <Causes result={result} />}
      </Stack>
    </Panel>
  );
}

function Report({ part, lightings }: { part: Schemas["Part"]; lightings: Schemas["Lighting"][] }) {
  const filter = useResultFilter();
  const cellName = useCellName();
  const query = { ...filter.query, part_id: part.id };
  const results = api.useQuery("get", "/api/results", { params: { query } });
  const title = (result: Result) =>
    `${lightings.find(({ id }) => id === result.lighting_id)?.name}, by ${result.skill}`;
  const cells = query.cell_id
    ? cellName(query.cell_id)
    : `All ${query.simulated ? "simulated" : "real"} cells`;
  const actions = (
    <Group gap="xs" className={classes.controls}>
      <ExportCsv query={query} empty={!results.data?.entries.length} />
      <Button leftSection={<IconPrinter size={16} />} onClick={() => print()}>
        Print
      </Button>
    </Group>
  );
  const body = (entries: Result[]) => (
    <>
      <Panel title="By lighting" aside={<SourceBadge simulated={query.simulated} />} flush>
        <Table tabIndex={0}>
          <Table.Thead>
            <Table.Tr>
              <Table.Th>Lighting and skill</Table.Th>
              <SummaryHeadings />
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {entries.map((result) => (
              <Table.Tr key={title(result)}>
                <Table.Td miw={140}>{title(result)}</Table.Td>
                <SummaryCells result={result} />
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </Panel>
      {entries.map((result) => (
        <Section key={title(result)} title={title(result)} result={result} />
      ))}
      <Text size="xs" c="dimmed">
        Made by Pegwise on {dateTime(new Date(results.dataUpdatedAt).toISOString())}. Intervals are Wilson's.
        Proof insertions and stopped ones are not counted, and a corrected verdict counts as corrected.
      </Text>
    </>
  );
  return (
    <div className={classes.report}>
      <Page
        title={`Report: ${part.name}`}
        about={`${describe(part)} · ${cells} · ${daysText(query)}`}
        back={{ to: `/parts/${part.id}`, label: "Part" }}
        actions={actions}
      >
        <div className={classes.controls}>
          <FilterBar />
        </div>
        <Loaded query={results}>
          {({ entries }) =>
            entries.length ? (
              body(entries)
            ) : (
              <Empty
                icon={IconTable}
                title="Nothing to report"
                next={{ to: `/parts/${part.id}`, label: "Go to the part" }}
              >
                No counted trial of this part fits these filters. Widen them, or teach and run it.
              </Empty>
            )
          }
        </Loaded>
      </Page>
    </div>
  );
}

export function ReportPage() {
  const partId = Number(useParams().partId);
  return (
    <Loaded query={useCatalog()}>
      {({ parts, lightings }) => {
        const part = parts.find(({ id }) => id === partId);
        return part ? (
          <Report part={part} lightings={lightings} />
        ) : (
          <Problem error="There is no such part." />
        );
      }}
    </Loaded>
  );
}
