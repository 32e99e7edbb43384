/** What blocks a real cell's Start, and the space that Teach will sweep. */

import { Alert, Group, List, Stack, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { api, refresh, type Schemas } from "../../api/client";
import { useCell } from "../../live/CellContext";
import { useRole } from "../../shell/role";
import { ActionButton } from "../../ui/controls";
import { Problem } from "../../ui/feedback";
import { dateTime } from "../../ui/format";
import { Panel } from "../../ui/layout";
import classes from "./setup.module.css";
import { StepButton } from "./StepButton";

type Space = Schemas["TeachSpace"];

/** With x to the right, and the axis `up` upward. */
function View({ space, up, title }: { space: Space; up: 1 | 2; title: string }) {
  const at = (place: number[]) => [place[0]!, -place[up]!] as const;
  const [[left, bottom], [right, top]] = [at(space.low_mm), at(space.high_mm)];
  const [width, height] = [right - left, bottom - top];
  const unit = Math.max(width, height) / 16;
  const [[tipX, tipY], [cardX, cardY]] = [at(space.tip_mm), at(space.tip_check_mm)];
  return (
    <figure className={classes.view}>
      <svg viewBox={`${left - unit} ${top - unit} ${width + 2 * unit} ${height + 2 * unit}`} aria-hidden>
        <rect
          x={left}
          y={top}
          {...{ width, height }}
          fill="var(--caution)"
          fillOpacity={0.12}
          stroke="var(--caution)"
        />
        <circle cx={tipX} cy={tipY} r={0.7 * unit} fill="var(--accent)" />
        <circle cx={cardX} cy={cardY} r={0.7 * unit} fill="none" stroke="var(--accent)" strokeWidth={2} />
      </svg>
      <figcaption>{title}</figcaption>
    </figure>
  );
}

function SpaceDrawing({ space }: { space: Space }) {
  const spans = ["x", "y", "z"].map(
    (axis, index) => `${axis} ${Math.floor(space.low_mm[index]!)} to ${Math.ceil(space.high_mm[index]!)}`,
  );
  return (
    <>
      <Group gap="xs" wrap="nowrap">
        <View space={space} up={1} title="From above: x, y" />
        <View space={space} up={2} title="From the side: x, z" />
      </Group>
      <Text size="sm">
        From the peg's place (dot) to the tip check (ring), Teach keeps the tip within {spans.join(", ")} mm.
        The tool may turn {space.turn_deg}° about the peg and lean {space.lean_deg}°, either way. The tool,
        its camera and the arm need room around that.
      </Text>
      <Problem error={space.refusal} />
    </>
  );
}

/** Shown while a teach job waits for it. */
export function GoAhead() {
  const { cell, lost } = useCell();
  const go = api.useMutation("post", "/api/cells/{cell_id}/go-ahead", { onSuccess: refresh });
  const noRole = useRole("operator");
  if (!cell.preflight?.asking || !cell.preflight.space || lost) return null;
  const { job_id, space } = cell.preflight;
  return (
    <Panel title="Space for Teach">
      <Stack gap="xs">
        <SpaceDrawing space={space} />
        <ActionButton
          h={42}
          refusal={noRole}
          loading={go.isPending}
          onClick={() => go.mutate({ params: { path: { cell_id: cell.id } }, body: { job_id } })}
        >
          It is clear: start moving
        </ActionButton>
        <Problem error={go.error} />
      </Stack>
    </Panel>
  );
}

export function PreflightPanel({ withSpace }: { withSpace?: boolean }) {
  const found = useCell().cell.preflight;
  return (
    <Panel title="Preflight" aside={found && dateTime(found.time)}>
      <Stack gap="xs">
        {found && found.blockers.length > 0 ? (
          <Alert color="orange" icon={<IconAlertTriangle />} p="sm" title="Start is blocked">
            <List size="sm" spacing={4}>
              {found.blockers.map(({ text }) => (
                <List.Item key={text}>{text}</List.Item>
              ))}
            </List>
          </Alert>
        ) : (
          <Text size="sm">
            {found ? "Nothing blocked Start." : "Not checked yet. Each job checks before it moves."}
          </Text>
        )}
        {withSpace && found?.space && <SpaceDrawing space={found.space} />}
        <StepButton step="check">Check now</StepButton>
      </Stack>
    </Panel>
  );
}
