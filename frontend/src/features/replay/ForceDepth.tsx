import { Anchor, Text } from "@mantine/core";
import { useMemo } from "react";
import { Link } from "react-router";
import type { Schemas } from "../../api/client";
import { dateTime } from "../../ui/format";
import { Panel } from "../../ui/layout";
import { Chart, polyline } from "../results/Chart";
import classes from "../results/charts.module.css";
import { at, useRecording, type Recording } from "./recording";

/** Forces come far more often than depths, so each gets the depth between the decisions around it. */
function curve({ forces, decisions }: Recording) {
  const depths = decisions.filter(({ depth_mm }) => depth_mm !== null);
  let next = 1;
  return forces.flatMap(({ time_s, total_n }) => {
    while (next < depths.length - 1 && depths[next]!.time_s < time_s) next++;
    const [before, after] = [depths[next - 1], depths[next]];
    if (!before || !after || time_s < before.time_s) return [];
    const share = Math.min((time_s - before.time_s) / (after.time_s - before.time_s), 1);
    return [{ time_s, total_n, depth_mm: before.depth_mm! + share * (after.depth_mm! - before.depth_mm!) }];
  });
}

interface Props {
  recording: Recording;
  timeS: number;
  /** A good trial to lay beneath. Null if there is none, and left out for what is not a trial. */
  good?: Schemas["Trial"] | null;
}

export function ForceDepth({ recording, timeS, good }: Props) {
  const other = useRecording(good ? `/api/trials/${good.id}/replay` : undefined, false).data;
  const own = useMemo(() => curve(recording), [recording]);
  const beneath = useMemo(() => (other ? curve(other) : []), [other]);
  const now = at(own, timeS);
  if (!now) return null;
  const all = [...own, ...beneath];
  const depths = all.map(({ depth_mm }) => depth_mm);
  const aside = good && (
    <>
      Dashed:{" "}
      <Anchor component={Link} to={`/trials/${good.id}`} inherit underline="always">
        a good trial of {dateTime(good.started_at)}
      </Anchor>
    </>
  );
  return (
    <Panel title="Force against depth" aside={aside}>
      <Chart
        label={`Force against depth${other ? ", over a good trial" : ""}`}
        height={170}
        x={{
          range: [Math.min(...depths) - 0.3, Math.max(...depths) + 0.3],
          text: (mm) => `${mm} mm`.replace("-", "−"),
        }}
        y={{ range: [0, 1.1 * Math.max(10, ...all.map(({ total_n }) => total_n))], text: (n) => `${n} N` }}
      >
        {(x, y) => {
          const line = (points: typeof own) => polyline(points.map((p) => [x(p.depth_mm), y(p.total_n)]));
          return (
            <>
              <polyline className={classes.line} points={line(own)} />
              <polyline className={classes.second} points={line(beneath)} />
              <circle className={classes.dot} cx={x(now.depth_mm)} cy={y(now.total_n)} r={5} />
            </>
          );
        }}
      </Chart>
      {good === null && (
        <Text size="xs" c="dimmed">
          This recipe has no other good trial with a recording to compare with.
        </Text>
      )}
    </Panel>
  );
}
