import { Button, Group, Slider, Stack, Text } from "@mantine/core";
import { IconPlayerPauseFilled, IconPlayerPlayFilled } from "@tabler/icons-react";
import { useEffect, useRef, useState } from "react";
import type { Schemas } from "../../api/client";
import { drawArrows } from "../../live/arrows";
import type { PictureStream } from "../../live/messages";
import { decodePicture, paint, PICTURE_NAMES, type Still } from "../../live/pictures";
import { SourceBadge } from "../../ui/badges";
import { Loaded } from "../../ui/feedback";
import { NONE, quantity, words } from "../../ui/format";
import { Panel } from "../../ui/layout";
import { axis, usePlot, type Palette, type PlotOptions } from "../../ui/usePlot";
import { ForceDepth } from "./ForceDepth";
import { at, useRecording, type Recording } from "./recording";
import classes from "./replay.module.css";

const ORDER: PictureStream[] = ["wrist", "fixed", "seam", "sight", "overview"];
const TICK_MS = 33;
const LEAST_TOP_N = 10;

interface Props {
  recording: Recording;
  timeS: number;
}

function Camera({ stream, still }: { stream: PictureStream; still: Still }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(() => {
    let wanted = true;
    const target = canvas.current!;
    void decodePicture(still).then((bitmap) => (wanted ? paint(target, bitmap) : bitmap.close()));
    return () => void (wanted = false);
  }, [still]);
  return (
    <figure aria-label={PICTURE_NAMES[stream]} data-lossless={still.format === "png" || undefined}>
      <canvas ref={canvas} />
      <figcaption>{PICTURE_NAMES[stream]}</figcaption>
    </figure>
  );
}

function Fingers({ recording, timeS }: Props) {
  const canvas = useRef<HTMLCanvasElement>(null);
  useEffect(
    () =>
      drawArrows(
        canvas.current!,
        recording.fingers.map((track) => at(track, timeS)!),
      ),
    [recording, timeS],
  );
  return (
    <figure aria-label="Tactile flow" className={classes.fingers}>
      <canvas ref={canvas} />
      <figcaption>Tactile flow</figcaption>
    </figure>
  );
}

const options = (palette: Palette): PlotOptions => ({
  legend: { show: false },
  cursor: {
    y: false,
    drag: { x: false },
    points: { show: false },
    bind: { mousemove: () => null, mouseleave: () => null },
  },
  padding: [10, 20, 0, 0],
  scales: {
    x: { time: false, range: (_plot, _least, most) => [0, most] },
    y: { range: (_plot, _least, most) => [0, 1.1 * Math.max(LEAST_TOP_N, most ?? 0)] },
  },
  axes: [
    axis(palette, { size: 28, values: (_plot, ticks) => ticks.map((s) => `${s} s`) }),
    axis(palette, { size: 48, space: 24, values: (_plot, ticks) => ticks.map((n) => `${n} N`) }),
  ],
  series: [
    {},
    { stroke: palette.dimmed, width: 1, points: { show: false } },
    { stroke: palette.accent, fill: `${palette.accent}1f`, width: 1.5, points: { show: false } },
  ],
});

function Force({ recording: { forces }, timeS }: Props) {
  const [host, plot] = usePlot(options);
  useEffect(() => {
    const column = (key: keyof (typeof forces)[0]) => forces.map((force) => force[key]);
    plot?.setData([column("time_s"), column("sideways_n"), column("total_n")]);
  }, [plot, forces]);
  useEffect(() => plot?.setCursor({ left: plot.valToPos(timeS, "x"), top: 0 }), [plot, timeS]);
  const now = at(forces, timeS);
  const aside = `Total ${quantity(now?.total_n, 1, "N")} · sideways (grey) ${quantity(now?.sideways_n, 1, "N")}`;
  return (
    <Panel title="Force on the tool" aside={aside} flush>
      <div ref={host} className={classes.plot} />
    </Panel>
  );
}

interface Extras {
  good?: Schemas["Trial"] | null;
  /** The page names the part and the source itself. */
  untitled?: boolean;
}

function Screen({ recording, good, untitled }: Extras & { recording: Recording }) {
  const { about, duration_s: endS, pictures } = recording;
  const [timeS, setTimeS] = useState(0);
  const [wanted, setWanted] = useState(false);
  const playing = wanted && timeS < endS;

  useEffect(() => {
    if (!playing) return;
    let lastMs = performance.now();
    const timer = setInterval(() => {
      const passedS = (performance.now() - lastMs) / 1000;
      lastMs += 1000 * passedS;
      setTimeS((before) => Math.min(before + passedS, endS));
    }, TICK_MS);
    return () => clearInterval(timer);
  }, [playing, endS]);

  const toggle = () => {
    if (timeS >= endS) setTimeS(0);
    setWanted(!playing);
  };
  const scrub = (toS: number) => {
    setWanted(false);
    setTimeS(toS);
  };
  const decision = at(recording.decisions, timeS);
  const Icon = playing ? IconPlayerPauseFilled : IconPlayerPlayFilled;
  return (
    <Stack gap={12}>
      {!untitled && (
        <Group gap="xs" fz="sm" c="dimmed" style={{ overflowWrap: "anywhere" }}>
          <SourceBadge simulated={about.simulated === "true"} />
          {[about.part, about.lighting].filter(Boolean).join(" under ")}
        </Group>
      )}
      <div className={classes.screen}>
        {ORDER.map((stream) => {
          const still = at(pictures[stream] ?? [], timeS);
          return still && <Camera key={stream} stream={stream} still={still} />;
        })}
        {recording.fingers.length > 0 && <Fingers recording={recording} timeS={timeS} />}
      </div>
      <Group>
        <Button size="md" w={116} leftSection={<Icon size={14} />} onClick={toggle}>
          {playing ? "Pause" : "Play"}
        </Button>
        <Slider
          flex={1}
          thumbSize={28}
          className={classes.scrubber}
          miw={160}
          max={endS}
          step={0.05}
          value={timeS}
          onChange={scrub}
          label={null}
          thumbLabel="Time"
        />
        <Text size="sm" className={classes.reading} role="timer">
          {timeS.toFixed(1)} of {quantity(endS, 1, "s")} · {decision ? words(decision.phase) : NONE} · depth{" "}
          {quantity(decision?.depth_mm, 1, "mm")}
        </Text>
      </Group>
      <div className={classes.plots}>
        <Force recording={recording} timeS={timeS} />
        <ForceDepth recording={recording} timeS={timeS} good={good} />
      </div>
    </Stack>
  );
}

export default function Player({ url, ...extras }: Extras & { url: string }) {
  return (
    <Loaded query={useRecording(url)}>{(recording) => <Screen recording={recording} {...extras} />}</Loaded>
  );
}
