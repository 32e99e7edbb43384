import type { Finger } from "./messages";

const MAGNIFIED = 3;
const SCALE_PX = 10;
const MARGIN_PX = 32;
const LABEL = 18;

function pairs(bytes: Uint8Array, perPx: number): [number, number][] {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const at = (offset: number) => view.getInt16(offset, true) / perPx;
  return Array.from({ length: bytes.byteLength / 4 }, (_, index) => [at(4 * index), at(4 * index + 2)]);
}

function arrow(pen: CanvasRenderingContext2D, x: number, y: number, dx: number, dy: number): void {
  const [angle, head] = [Math.atan2(dy, dx), Math.min(4, Math.hypot(dx, dy) / 2)];
  pen.moveTo(x, y);
  pen.lineTo(x + dx, y + dy);
  for (const turn of [-0.5, 0.5]) {
    pen.moveTo(x + dx, y + dy);
    pen.lineTo(x + dx - head * Math.cos(angle + turn), y + dy - head * Math.sin(angle + turn));
  }
}

/** Each finger's markers with their flow as arrows, side by side, and a scale below. Fills the canvas. */
export function drawArrows(canvas: HTMLCanvasElement, fingers: Finger[]): void {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  if (fingers.length === 0) return;
  const pen = canvas.getContext("2d")!;
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px 'Inter Variable', system-ui, sans-serif";
  pen.textAlign = "center";
  pen.fillStyle = "#98a1ad";
  pen.strokeStyle = "#8fc1ff";

  const places = fingers.map(({ rest }) => pairs(rest, 10));
  const [xs, ys] = [places.flat().map(([x]) => x), places.flat().map(([, y]) => y)];
  const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
  const [slot, room] = [width / fingers.length, height - 2 * LABEL];
  const zoom = Math.min(slot / (right - left + 2 * MARGIN_PX), room / (bottom - top + 2 * MARGIN_PX));
  for (const [index, finger] of fingers.entries()) {
    const middle = slot * (index + 0.5);
    for (const [marker, [dx, dy]] of pairs(finger.flow, 100).entries()) {
      const [restX, restY] = places[index]![marker]!;
      const x = middle + zoom * (restX - (left + right) / 2);
      const y = room / 2 + zoom * (restY - (top + bottom) / 2);
      pen.fillRect(x - 0.75, y - 0.75, 1.5, 1.5);
      arrow(pen, x, y, zoom * MAGNIFIED * dx, zoom * MAGNIFIED * dy);
    }
    pen.fillText(finger.name, middle, room + LABEL / 2);
  }
  const length = zoom * MAGNIFIED * SCALE_PX;
  arrow(pen, 10, height - 10, length, 0);
  pen.stroke();
  pen.textAlign = "left";
  pen.fillText(`${SCALE_PX} px of flow. Arrows are magnified ${MAGNIFIED} times.`, length + 18, height - 6);
}
