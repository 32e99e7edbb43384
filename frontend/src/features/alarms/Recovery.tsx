import { Anchor, Group, Stack, Text } from "@mantine/core";
import { IconCheck } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link, useNavigate } from "react-router";
import { api, refresh, type Schemas } from "../../api/client";
import { useCells, useRefusal } from "../../live/CellContext";
import { useRole } from "../../shell/role";
import { SourceBadge } from "../../ui/badges";
import { ActionButton } from "../../ui/controls";
import { Problem } from "../../ui/feedback";
import { dateTime, plural } from "../../ui/format";
import { Panel } from "../../ui/layout";
import { ResetButton } from "../control/commands";
import { HeldByAnother } from "../control/control";
import { isProduction, JobProgress } from "../jobs/status";
import classes from "./alarms.module.css";

type Alarm = Schemas["Alarm"];
type Choice = keyof Alarm["choices"];

function Step(props: { title: string; about: ReactNode; done?: boolean; children?: ReactNode }) {
  return (
    <li data-done={props.done || undefined}>
      <span className={classes.mark}>
        {props.done && <IconCheck size={16} aria-label="Done" role="img" />}
      </span>
      <Text component="div" size="sm" flex="1 1 220px">
        <b>{props.title}</b>
        <div className={classes.about}>{props.about}</div>
      </Text>
      <Group gap="sm">{props.children}</Group>
    </li>
  );
}

function sequels({ job, left }: Alarm): string {
  if (left === null) return "Retry teaches the part again, and moves the robot.";
  if (job.kind !== "run") return `Retry moves the robot for ${plural(left, "more demonstration")}.`;
  if (isProduction(job))
    return `${plural(left, "piece")} to go. Retry makes this piece again, and Skip begins with the next. Both move the robot.`;
  const skip = left > 1 ? ` To skip this piece, put it aside: that leaves ${left - 1}.` : "";
  return `Retry moves the robot for ${plural(left, "insertion")}, this piece first.${skip}`;
}

export function Recovery({ alarm, cell }: { alarm: Alarm; cell: Schemas["Cell"] }) {
  const { job, retraction, acknowledged_by: seenBy } = alarm;
  const { choose } = useCells();
  const navigate = useNavigate();
  const params = { path: { alarm_id: alarm.id } };
  const acknowledge = api.useMutation("post", "/api/alarms/{alarm_id}/acknowledge", { onSuccess: refresh });
  const recover = api.useMutation("post", "/api/alarms/{alarm_id}/recover", {
    onSuccess: (_alarm, { body }) => {
      if (body.choice !== "end") choose(cell.id); // so that the status bar's Stop is for the cell that moves
      if (body.choice === "retry" || body.choice === "skip") void navigate("/");
      return refresh();
    },
  });
  const noLink = useRefusal({ allowed: true, reason: null });
  const notOperator = useRole("operator");
  const choice = (name: Choice, label: string, variant = "default") => (
    <ActionButton
      variant={variant}
      refusal={noLink ?? alarm.choices[name].reason}
      loading={recover.isPending && recover.variables.body.choice === name}
      onClick={() => recover.mutate({ params, body: { choice: name } })}
    >
      {label}
    </ActionButton>
  );

  return (
    <Panel
      title={alarm.title}
      className={classes.open}
      aside={
        <Group gap="xs">
          {cell.name} · {dateTime(alarm.raised_at)} <SourceBadge simulated={cell.simulated} />
        </Group>
      }
    >
      <Stack>
        <dl className={classes.story}>
          <dt>Cause</dt>
          <dd>{alarm.cause}</dd>
          <dt>Consequence</dt>
          <dd>{alarm.consequence}</dd>
          <dt>Next step</dt>
          <dd>{alarm.next_step}</dd>
        </dl>
        <Group>
          <Anchor component={Link} to={`/jobs/${job.id}`} size="sm" style={{ overflowWrap: "anywhere" }}>
            Job {job.number}: {job.title}
          </Anchor>
          {alarm.trial_id && (
            <Anchor component={Link} to={`/trials/${alarm.trial_id}`} size="sm">
              Replay the insertion
            </Anchor>
          )}
        </Group>
        <HeldByAnother cellId={cell.id} />
        <ol className={classes.steps}>
          <Step
            title="Say that you have seen it"
            about={seenBy ? `Acknowledged by ${seenBy}.` : "Others then know that it is being dealt with."}
            done={!!seenBy}
          >
            {!seenBy && (
              <ActionButton
                variant="default"
                refusal={notOperator}
                onClick={() => acknowledge.mutate({ params })}
              >
                Acknowledge
              </ActionButton>
            )}
          </Step>
          {alarm.warning ? (
            <Step title="Close it, once the cause is known" about="The job is not touched.">
              {choice("end", "Close the alarm")}
            </Step>
          ) : (
            <>
              <Step
                title="Check the cell"
                about={
                  cell.halt ? "Once nobody is in it, clear the halt. Nothing moves." : "It is not halted."
                }
                done={cell.online && !cell.halt}
              >
                {cell.halt && <ResetButton cell={cell}>Reset the cell</ResetButton>}
              </Step>
              <Step
                title="Free the peg, if it is in the hole"
                about={
                  retraction ? <JobProgress job={retraction} /> : "The robot pulls it straight out, gently."
                }
                done={retraction?.state === "succeeded"}
              >
                {choice("retract", "Retract")}
              </Step>
              <Step title="Go on, or end here" about={sequels(alarm)}>
                {choice("retry", "Retry", "filled")}
                {job.kind === "run" && choice("skip", "Skip this piece")}
                {choice("end", "End here")}
              </Step>
            </>
          )}
        </ol>
        <Problem error={recover.error ?? acknowledge.error} />
      </Stack>
    </Panel>
  );
}
