/** The live socket's messages, as docs/api.md describes them. */

export type PictureStream = "wrist" | "fixed" | "overview" | "seam" | "sight";

interface Envelope {
  age_ms: number;
  /** Added on arrival: when the pictured state held, on the clock of `performance.now()`. */
  takenMs: number;
}

export interface Picture extends Envelope {
  stream: PictureStream;
  job_id: string;
  format: "jpeg" | "png";
  data: Uint8Array<ArrayBuffer>;
}

export interface Samples extends Envelope {
  stream: "samples";
  job_id: string;
  time_s: number[];
  force_n: [number, number, number][];
  phase: string;
  depth_mm: number | null;
  force_limit_n: number;
}

/** Pairs of little-endian 16-bit integers: `rest` in tenths of a pixel, and `flow` in hundredths. */
export interface Finger {
  name: string;
  rest: Uint8Array;
  flow: Uint8Array;
}

export interface Tactile extends Envelope {
  stream: "tactile";
  job_id: string;
  fingers: Finger[];
}

export interface JogPrompt extends Envelope {
  stream: "jog";
  job_id: string;
  state: "jogging" | "warning" | "moving";
  ticket: number | null;
  seconds_left: number;
  refusal: string | null;
}

export interface Signal extends Envelope {
  stream: "changed" | "heartbeat";
}

export type Message = Picture | Samples | Tactile | JogPrompt | Signal;

/** Data older than this is not shown as live. */
export const STALE_MS = 1000;

export const ageMs = (message: Envelope) => performance.now() - message.takenMs;
