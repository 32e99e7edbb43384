import { useEffect, useRef } from "react";
import { drawArrows } from "../../live/arrows";
import { useLiveLink } from "../../live/CellContext";
import { nextPaint } from "../../live/LiveLink";
import { ageMs, STALE_MS, type Picture, type PictureStream, type Tactile } from "../../live/messages";
import { decodePicture, paint, PICTURE_NAMES } from "../../live/pictures";
import { usePolled } from "../../live/usePolled";
import { duration } from "../../ui/format";
import classes from "./operate.module.css";

interface Props {
  stream: PictureStream | "tactile";
  absent: string;
}

/** A camera, or the tactile fingers. Give it a `key` where its stream can change. */
export function PictureView({ stream, absent }: Props) {
  const link = useLiveLink();
  const canvas = useRef<HTMLCanvasElement>(null);
  const drawn = useRef<Picture | Tactile | null>(null);
  const label = stream === "tactile" ? "Tactile flow" : PICTURE_NAMES[stream];

  useEffect(() => {
    const target = canvas.current!;
    return link.watch<Picture | Tactile>(stream, async (message) => {
      if (stream === "tactile") drawArrows(target, (message as Tactile | null)?.fingers ?? []);
      else paint(target, message && (await decodePicture(message as Picture)));
      drawn.current = message;
      await nextPaint();
    });
  }, [link, stream]);

  const age = usePolled(() => {
    if (!drawn.current) return null;
    const ms = ageMs(drawn.current);
    return ms < STALE_MS ? "Live" : `${duration(ms / 1000)} old`;
  }, 200);

  return (
    <figure className={classes.picture} aria-label={label} data-stream={stream} data-live={age === "Live"}>
      <canvas ref={canvas} />
      <figcaption>
        <span>{label}</span>
        {age && <span className={classes.age}>{age}</span>}
      </figcaption>
      {!age && <p>{absent}</p>}
    </figure>
  );
}
