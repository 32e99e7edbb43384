import { useEffect, useRef } from "react";
import { useLiveLink } from "../../live/CellContext";
import { nextPaint } from "../../live/LiveLink";
import { ageMs, STALE_MS, type Picture, type PictureStream } from "../../live/messages";
import { usePolled } from "../../live/usePolled";
import { duration } from "../../ui/format";
import classes from "./operate.module.css";

interface Props {
  stream: PictureStream;
  label: string;
  absent: string;
}

export function PictureView({ stream, label, absent }: Props) {
  const link = useLiveLink();
  const canvas = useRef<HTMLCanvasElement>(null);
  const drawn = useRef<Picture | null>(null);

  useEffect(() => {
    const context = canvas.current!.getContext("bitmaprenderer")!;
    return link.watch<Picture>(stream, async (picture) => {
      const file = picture && new Blob([picture.data], { type: `image/${picture.format}` });
      context.transferFromImageBitmap(file && (await createImageBitmap(file)));
      drawn.current = picture;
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
