import { Button, NativeSelect } from "@mantine/core";
import { IconTable } from "@tabler/icons-react";
import { Link, useParams } from "react-router";
import { operateUrl, placeName, useCatalog, type Skill } from "../../api/catalog";
import { api } from "../../api/client";
import { SourceBadge } from "../../ui/badges";
import { Empty, Loaded } from "../../ui/feedback";
import { Page, Panel } from "../../ui/layout";
import { useRecipeName } from "../recipes/RecipeStatus";
import { ByRecipe } from "./ByRecipe";
import { ExportCsv } from "./Download";
import { FilterBar, useResultFilter, type Series } from "./filters";
import classes from "./results.module.css";
import { StartMap } from "./StartMap";
import { Causes, SummaryFigures } from "./Summary";
import { TrendPlots } from "./Trend";
import { TrialsTable } from "./TrialsTable";

export function ResultPage() {
  const { partId, lightingId, skill } = useParams();
  const place = { part_id: Number(partId), lighting_id: Number(lightingId), skill: skill as Skill };
  const filter = useResultFilter();
  const series: Series = { ...place, ...filter.query, recipe_id: filter.get("recipe") };
  const catalog = useCatalog();
  const name = useRecipeName();
  const results = api.useQuery("get", "/api/results", { params: { query: series } });
  const trend = api.useQuery("get", "/api/results/trend", { params: { query: series } });
  const all = api.useQuery("get", "/api/recipes", {
    params: { query: { ...place, cell_id: series.cell_id } },
  });
  const recipes = all.data?.filter(({ simulated }) => simulated === series.simulated) ?? [];
  const result = results.data?.entries[0];

  const actions = (
    <>
      <ExportCsv query={series} empty={!result} />
      <Button component={Link} to={`/parts/${place.part_id}/report${filter.search}`} variant="default">
        Report
      </Button>
      <Button component={Link} to={operateUrl(place)} variant="default">
        Open in Operate
      </Button>
    </>
  );
  const nothing = (
    <Empty icon={IconTable} title="No such results" next={{ to: operateUrl(place), label: "Go to Operate" }}>
      No counted trial fits these filters. Widen them, or run this part.
    </Empty>
  );
  const summary = result && (
    <>
      <Panel title="Summary" aside={<SourceBadge simulated={series.simulated} />}>
        <SummaryFigures result={result} />
      </Panel>
      {result.failures.length > 0 && (
        <Panel title="Causes of failure">
          <Causes result={result} />
        </Panel>
      )}
    </>
  );
  return (
    <Loaded query={catalog}>
      {(known) => (
        <Page
          title={placeName(known, place)}
          about={`The ${skill} skill`}
          back={{ to: `/results${filter.search}`, label: "Results" }}
          actions={actions}
        >
          <FilterBar>
            <NativeSelect
              size="md"
              label="Recipe"
              data={[{ value: "", label: "All" }, ...recipes.map((r) => ({ value: r.id, label: name(r) }))]}
              value={series.recipe_id ?? ""}
              onChange={(event) => filter.set({ recipe: event.target.value })}
            />
          </FilterBar>
          <Loaded query={results}>{() => summary ?? nothing}</Loaded>
          {(result || results.isPending) && (
            <>
              <div className={classes.pair}>
                <Panel title="Trend" aside={trend.data && `By ${trend.data.period}`}>
                  <Loaded query={trend}>{(data) => <TrendPlots trend={data} />}</Loaded>
                </Panel>
                <StartMap series={series} />
              </div>
              <ByRecipe series={series} recipes={recipes} />
            </>
          )}
          {!results.error && <TrialsTable title="Trials" filter={{ ...series, purpose: "production" }} />}
        </Page>
      )}
    </Loaded>
  );
}
