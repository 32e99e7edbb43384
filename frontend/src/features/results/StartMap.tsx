import { Stack, Switch, Text } from "@mantine/core";
import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, type Schemas } from "../../api/client";
import { Loaded } from "../../ui/feedback";
import { plural } from "../../ui/format";
import { Panel } from "../../ui/layout";
import { Chart, offsetAxis } from "./Chart";
import classes from "./charts.module.css";
import type { Series } from "./filters";
import { outcomeName } from "./outcomes";

function Marks({ lists }: { lists: Schemas["Starts"] }) {
  const starts = lists.trial_id.map((trial_id, index) => ({
    trial_id,
    x_mm: lists.x_mm[index]!,
    y_mm: lists.y_mm[index]!,
    outcome: lists.outcome[index]!,
  }));
  const navigate = useNavigate();
  const axis = offsetAxis([...lists.x_mm, ...lists.y_mm]);
  const failed = starts.filter(({ outcome }) => outcome !== "seated");
  const seated = starts.filter(({ outcome }) => outcome === "seated");
  return (
    <Stack gap="xs" maw={460} mx="auto">
      <Chart label={`Start offsets: ${seated.length} seated, ${failed.length} failed`} x={axis} y={axis}>
        {(x, y) =>
          [...seated, ...failed].map(({ trial_id, x_mm, y_mm, outcome }) => (
            <g
              key={trial_id}
              transform={`translate(${x(x_mm)} ${y(y_mm)})`}
              onClick={() => navigate(`/trials/${trial_id}`)}
            >
              <title>{outcomeName(outcome)}</title>
              {outcome === "seated" ? (
                <circle className={classes.seated} r={starts.length > 100 ? 2.5 : 4} />
              ) : (
                <path className={classes.failed} d="M-4-4L4 4M-4 4L4-4" />
              )}
            </g>
          ))
        }
      </Chart>
      <Text size="xs" c="dimmed">
        Where the newest {plural(starts.length, "trial")} began, from the hole: x across, y up. A dot seated,
        a cross failed. A mark opens its trial.
      </Text>
    </Stack>
  );
}

export function StartMap({ series }: { series: Series }) {
  const [failedOnly, setFailedOnly] = useState(false);
  const query = { ...series, success: failedOnly ? false : undefined };
  const starts = api.useQuery(
    "get",
    "/api/results/starts",
    { params: { query } },
    { placeholderData: keepPreviousData },
  );
  const toggle = (
    <Switch
      label="Failures only"
      checked={failedOnly}
      onChange={(event) => setFailedOnly(event.target.checked)}
    />
  );
  return (
    <Panel title="Start offsets" aside={toggle}>
      <Loaded query={starts}>
        {(known) =>
          known.trial_id.length ? (
            <Marks lists={known} />
          ) : (
            <Text size="sm" c="dimmed">
              {series.simulated
                ? "No such trial."
                : "On a real cell, only a seated peg shows where its trial began."}
            </Text>
          )
        }
      </Loaded>
    </Panel>
  );
}
