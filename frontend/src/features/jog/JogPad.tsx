import { Alert, Button, Group, SimpleGrid, Stack, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { useEffect, useState, type KeyboardEvent, type PointerEvent } from "react";
import { useCell, useLiveLink } from "../../live/CellContext";
import { JogLink, type Way } from "../../live/JogLink";
import { ageMs, STALE_MS, type JogPrompt } from "../../live/messages";
import { usePolled } from "../../live/usePolled";
import { ActionButton, Fold } from "../../ui/controls";
import { Panel } from "../../ui/layout";
import { followGamepad } from "./gamepad";

/** Directions are as the fixed camera sees them. */
const MOVES: (Way & { label: string; key?: string })[] = [
  { label: "Up", key: "PageUp", axis: 2, sign: 1 },
  { label: "Down", key: "PageDown", axis: 2, sign: -1 },
  { label: "Left", key: "ArrowLeft", axis: 0, sign: -1 },
  { label: "Right", key: "ArrowRight", axis: 0, sign: 1 },
  { label: "Away", key: "ArrowUp", axis: 1, sign: 1 },
  { label: "Nearer", key: "ArrowDown", axis: 1, sign: -1 },
];
const BASE: typeof MOVES = [
  ...MOVES.slice(0, 2),
  { label: "− x", axis: 0, sign: -1 },
  { label: "+ x", axis: 0, sign: 1 },
  { label: "− y", axis: 1, sign: -1 },
  { label: "+ y", axis: 1, sign: 1 },
];
/** The worker takes any axis as "held". */
const FREE: typeof MOVES = [{ label: "Hold to free the arm", axis: 2, sign: 1 }];
const TURNS: typeof MOVES = ["x", "y", "z"].flatMap((name, index) =>
  ([-1, 1] as const).map((sign) => ({
    label: `${sign < 0 ? "−" : "+"} about ${name}`,
    axis: 3 + index,
    sign,
  })),
);
const HURRY_S = 20;

function Buttons({ jog, ways, refusal }: { jog: JogLink; ways: typeof MOVES; refusal: string | null }) {
  const letGo = (event: PointerEvent) => jog.release(`pointer ${event.pointerId}`);
  const keyDown = (event: KeyboardEvent, own: Way) => {
    // With a modifier down, some systems never report that a key was let go.
    if (event.metaKey || event.ctrlKey || event.altKey) return jog.release();
    const way =
      event.key === " " ? own : ways === FREE ? undefined : MOVES.find(({ key }) => key === event.key);
    if (!way) return;
    event.preventDefault();
    if (!event.repeat) jog.press(event.code, way);
  };
  return (
    <SimpleGrid cols={ways === FREE ? 1 : { base: 2, sm: 6 }} spacing="xs">
      {ways.map((way) => (
        <Button
          key={way.label}
          variant="default"
          h={52}
          px={0}
          style={{ touchAction: "none" }}
          title={refusal ?? undefined}
          data-disabled={!!refusal || undefined}
          aria-disabled={!!refusal}
          onPointerDown={(event) => event.button === 0 && jog.press(`pointer ${event.pointerId}`, way)}
          onPointerUp={letGo}
          onPointerLeave={letGo}
          onPointerCancel={letGo}
          onContextMenu={(event) => {
            event.preventDefault();
            event.stopPropagation(); // a long touch is a hold
          }}
          onKeyDown={(event) => keyDown(event, way)}
          onKeyUp={(event) => jog.release(event.code)}
          onBlur={() => jog.release()}
        >
          {way.label}
        </Button>
      ))}
    </SimpleGrid>
  );
}

interface Props {
  /** What to do, and what follows once the person has finished. */
  task: string;
  finish: string;
  /** As the fixed camera sees them, those of the robot's base, or none but freedrive. */
  axes?: "camera" | "base" | "free";
}

/** Moves the cell for whichever job prompts for jogs. It holds the cell's jog socket while on screen. */
export function JogPad({ task, finish, axes = "camera" }: Props) {
  const { cell } = useCell();
  const link = useLiveLink();
  const [jog] = useState(() => new JogLink());
  const [newest, setNewest] = useState<JogPrompt | null>(null);
  const fresh = usePolled(() => newest !== null && ageMs(newest) < STALE_MS, 200);
  const unlinked = usePolled(() => jog.refusal, 200);

  useEffect(() => jog.connect(cell.id), [jog, cell.id]);
  useEffect(() => (axes === "free" ? undefined : followGamepad(jog)), [jog, axes]);
  useEffect(() => {
    if (!fresh) jog.answer(null);
  }, [jog, fresh]);
  useEffect(
    () =>
      link.watch<JogPrompt>("jog", async (prompt) => {
        jog.answer(prompt?.ticket ?? null);
        setNewest(prompt);
      }),
    [link, jog],
  );

  const alone = newest?.state === "moving" || newest?.state === "warning";
  const waiting = alone ? "The arm is not taking jogs now." : fresh ? null : "Waiting for the cell.";
  const refusal = unlinked ?? waiting;
  const leftS = Math.ceil(newest?.seconds_left ?? 0);
  return (
    <Panel
      title={axes === "free" ? "Freedrive" : "Jog"}
      aside={!refusal && leftS <= HURRY_S && `Ends in ${leftS} s`}
    >
      <Stack gap="xs">
        <Buttons jog={jog} ways={{ camera: MOVES, base: BASE, free: FREE }[axes]} refusal={refusal} />
        {alone ? (
          <Alert color="orange" icon={<IconAlertTriangle />} p="sm">
            Stand clear.{" "}
            {leftS > 0 ? `The arm moves by itself in ${leftS} s.` : "The arm is moving by itself."}
          </Alert>
        ) : (
          <Group justify="space-between">
            <Text size="sm" flex="1 1 260px">
              {task} <b>{refusal ?? newest?.refusal}</b>
            </Text>
            <ActionButton
              h={42}
              flex="none"
              refusal={refusal ?? newest?.refusal}
              onClick={() => jog.finish()}
            >
              {finish}
            </ActionButton>
          </Group>
        )}
        {axes !== "free" && (
          <Fold label="Turns and keys">
            <Buttons jog={jog} ways={TURNS} refusal={refusal} />
            <Text size="xs" c="dimmed" mt="xs">
              While one of these buttons has the focus: Space holds it, Page Up and Page Down move up and
              down, and the arrow keys move sideways. On a gamepad, hold a shoulder button: the left stick
              then moves sideways, and the right one up and down.
            </Text>
          </Fold>
        )}
      </Stack>
    </Panel>
  );
}
