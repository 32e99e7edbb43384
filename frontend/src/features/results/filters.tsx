import { Input, NativeSelect, SegmentedControl, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { useSearchParams } from "react-router";
import type { Place, Skill } from "../../api/catalog";
import { api } from "../../api/client";
import { useCell } from "../../live/CellContext";
import classes from "./results.module.css";

const PRESETS = [
  ["Today", 0],
  ["Last 7 days", 6],
  ["Last 30 days", 29],
] as const;

function daysAgo(days: number): string {
  const now = new Date();
  return new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate() - days))
    .toISOString()
    .slice(0, 10);
}

/** The filter lives in the address, so that a view can be reloaded and passed on. */
export function useResultFilter() {
  const [search, setSearch] = useSearchParams();
  const { cell } = useCell();
  const get = (key: string) => search.get(key) || undefined;
  const set = (changes: Record<string, string>) => {
    // Not from `search`, which lags when two controls change in quick succession.
    const entries = Object.entries({
      ...Object.fromEntries(new URLSearchParams(location.search)),
      ...changes,
    });
    setSearch(
      entries.filter(([, value]) => value),
      { replace: true, preventScrollReset: true },
    );
  };
  const simulated = get("source") ? get("source") !== "real" : cell.simulated;
  const query = { simulated, cell_id: get("cell"), since: get("since"), until: get("until") };
  const source = simulated ? "simulated" : "real";
  return {
    query,
    get,
    set,
    search: queryText({ source, cell: query.cell_id, since: query.since, until: query.until }),
  };
}

export type ResultQuery = ReturnType<typeof useResultFilter>["query"];
/** One part under one lighting by one skill. */
export type Series = ResultQuery & Place & { skill: Skill; recipe_id?: string };

export function queryText(query: object): string {
  const given = Object.entries(query).filter(([, value]) => value != null);
  return `?${new URLSearchParams(given.map(([key, value]) => [key, String(value)]))}`;
}

export function daysText({ since, until }: ResultQuery): string {
  if (!since) return until ? `Up to ${until}` : "All time";
  return until ? `${since} to ${until}` : `Since ${since}`;
}

function Days() {
  const { query, get, set } = useResultFilter();
  const preset = PRESETS.find(([, days]) => query.since === daysAgo(days))?.[0];
  const chosen = get("days") || query.until || (query.since && !preset) ? "Choose…" : (preset ?? "All time");
  const choose = (label: string) => {
    const days = PRESETS.find(([name]) => name === label)?.[1];
    if (label === "Choose…") set({ days: "chosen" });
    else set({ days: "", since: days === undefined ? "" : daysAgo(days), until: "" });
  };
  return (
    <>
      <NativeSelect
        size="md"
        label="Days"
        data={["All time", ...PRESETS.map(([name]) => name), "Choose…"]}
        value={chosen}
        onChange={(event) => choose(event.target.value)}
      />
      {chosen === "Choose…" &&
        (["since", "until"] as const).map((key) => (
          <TextInput
            key={key}
            size="md"
            type="date"
            max="9999-12-31"
            label={key === "since" ? "First day" : "Last day"}
            defaultValue={query[key]}
            onChange={(event) => set({ days: "chosen", [key]: event.target.value })}
          />
        ))}
    </>
  );
}

export function FilterBar({ children }: { children?: ReactNode }) {
  const { query, set } = useResultFilter();
  const cells = api.useQuery("get", "/api/cells").data?.filter((cell) => cell.simulated === query.simulated);
  return (
    <div className={classes.filters} role="search" aria-label="Filters">
      <Input.Wrapper size="md" label="Source" labelElement="div">
        <SegmentedControl
          size="md"
          fullWidth
          aria-label="Source"
          data={[
            { value: "simulated", label: "Simulated" },
            { value: "real", label: "Real" },
          ]}
          value={query.simulated ? "simulated" : "real"}
          onChange={(source) => set({ source, cell: "", recipe: "" })}
        />
      </Input.Wrapper>
      {cells && cells.length > 1 && (
        <NativeSelect
          size="md"
          label="Cell"
          data={[{ value: "", label: "All" }, ...cells.map(({ id, name }) => ({ value: id, label: name }))]}
          value={query.cell_id ?? ""}
          onChange={(event) => set({ cell: event.target.value, recipe: "" })}
        />
      )}
      <Days />
      {children}
    </div>
  );
}
