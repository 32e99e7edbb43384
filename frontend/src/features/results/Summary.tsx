import { Table } from "@mantine/core";
import type { Schemas } from "../../api/client";
import { percent, quantity } from "../../ui/format";
import { Figure, Figures } from "../../ui/layout";
import { outcomeName } from "./outcomes";
import classes from "./results.module.css";

type Summary = Schemas["Summary"];

export const seatedText = ({ successes, trials }: { successes: number; trials: number }) =>
  `${successes.toLocaleString()} of ${trials.toLocaleString()}`;
export const intervalText = ({ interval }: Summary) => interval.map(percent).join(" to ");

export function SummaryFigures({ result }: { result: Summary }) {
  return (
    <Figures>
      <Figure label="Seated" note={`of ${result.trials.toLocaleString()}`}>
        {result.successes.toLocaleString()}
      </Figure>
      <Figure label="Success rate" note={`95% interval: ${intervalText(result)}`}>
        {percent(result.success_rate)}
      </Figure>
      <Figure label="Mean cycle" note="Of those that seated">
        {quantity(result.mean_cycle_s, 2, "s")}
      </Figure>
      <Figure label="Peak force" note={`The highest; mean ${quantity(result.mean_peak_force_n, 1, "N")}`}>
        {quantity(result.peak_force_n, 1, "N")}
      </Figure>
      <Figure label="False successes" note="Reported seated, but not">
        {result.false_successes.toLocaleString()}
      </Figure>
    </Figures>
  );
}

/** Most frequent first. A bar is a cause's share of all failures. */
export function Causes({ result }: { result: Summary }) {
  return (
    <ol className={classes.causes}>
      {result.failures.map(({ failure, count, advice }) => (
        <li key={failure}>
          <b>{outcomeName(failure)}</b>
          <span className="numeric">{count.toLocaleString()}</span>
          <div className={classes.interval}>
            <div style={{ width: `${(100 * count) / (result.trials - result.successes)}%` }} />
          </div>
          <small>{advice}</small>
        </li>
      ))}
    </ol>
  );
}

const COLUMNS: [string, (result: Summary) => string][] = [
  ["Seated", seatedText],
  ["Rate", (result) => percent(result.success_rate)],
  ["95% interval", intervalText],
  ["Mean cycle", (result) => quantity(result.mean_cycle_s, 2, "s")],
  ["Peak force", (result) => quantity(result.peak_force_n, 1, "N")],
];

export function SummaryHeadings() {
  return COLUMNS.map(([heading]) => (
    <Table.Th key={heading} className="numeric">
      {heading}
    </Table.Th>
  ));
}

export function SummaryCells({ result }: { result: Summary }) {
  return COLUMNS.map(([heading, text]) => (
    <Table.Td key={heading} className="numeric">
      {text(result)}
    </Table.Td>
  ));
}
