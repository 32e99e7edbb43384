import type { Picture, PictureStream } from "./messages";

export const PICTURE_NAMES: Record<PictureStream, string> = {
  wrist: "Wrist camera",
  fixed: "Fixed camera",
  overview: "Overview",
  seam: "Seam image",
  sight: "Skill's frame",
};

export type Still = Pick<Picture, "format" | "data">;

export const decodePicture = (picture: Still) =>
  createImageBitmap(new Blob([picture.data], { type: `image/${picture.format}` }));

export function paint(canvas: HTMLCanvasElement, bitmap: ImageBitmap | null): void {
  // Chromium takes a canvas's proportions from these, and not from its bitmap.
  if (bitmap && (canvas.width !== bitmap.width || canvas.height !== bitmap.height))
    [canvas.width, canvas.height] = [bitmap.width, bitmap.height];
  canvas.getContext("bitmaprenderer")!.transferFromImageBitmap(bitmap);
}
