import { Text } from "@mantine/core";
import { useQuery } from "@tanstack/react-query";
import { http, queries, type Schemas } from "../../api/client";
import { Loaded } from "../../ui/feedback";
import { timeOfDay } from "../../ui/format";
import { Panel } from "../../ui/layout";
import classes from "./jobs.module.css";
import { isActive, JOB_POLL_MS } from "./status";

type Line = Schemas["LogLine"];

const SHOWN_LINES = 2000;

/** The lines already held, and all that have come since. The server hands them out in batches. */
async function extend(job_id: string, held: Line[]): Promise<Line[]> {
  const query = { after: held.at(-1)?.number };
  const { data } = await http.GET("/api/jobs/{job_id}/log", { params: { path: { job_id }, query } });
  return data?.length ? extend(job_id, [...held, ...data].slice(-SHOWN_LINES)) : held;
}

export function JobLog({ job }: { job: Schemas["Job"] }) {
  const log = useQuery({
    queryKey: ["log", job.id],
    queryFn: ({ queryKey }) => extend(job.id, queries.getQueryData(queryKey) ?? []),
    refetchInterval: isActive(job) && JOB_POLL_MS,
  });
  return (
    <Panel title="Log" aside={log.data?.length === SHOWN_LINES && `The last ${SHOWN_LINES} lines`} flush>
      <Loaded query={log}>
        {(lines) => (
          <div className={classes.log} role="log" tabIndex={0}>
            <div>
              {lines.length === 0 && (
                <Text c="dimmed" inherit>
                  Nothing yet.
                </Text>
              )}
              {lines.map((line) => (
                <p key={line.number}>
                  <time dateTime={line.time}>{timeOfDay(line.time)}</time>
                  <span>{line.text}</span>
                </p>
              ))}
            </div>
          </div>
        )}
      </Loaded>
    </Panel>
  );
}
