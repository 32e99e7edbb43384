import type { Samples } from "./messages";

export const WINDOW_S = 15;

/** The last `WINDOW_S` of force on the tool, by the cell's clock. */
export class Trace {
  timeS: number[] = [];
  totalN: number[] = [];
  sidewaysN: number[] = [];
  latest: Samples | null = null;

  add(samples: Samples): void {
    for (const [index, [x, y, z]] of samples.force_n.entries()) {
      const timeS = samples.time_s[index]!;
      if (timeS <= (this.timeS.at(-1) ?? -Infinity)) continue; // history, sent again after a reconnect
      this.timeS.push(timeS);
      this.totalN.push(Math.hypot(x, y, z));
      this.sidewaysN.push(Math.hypot(x, y));
    }
    const oldestS = (this.timeS.at(-1) ?? 0) - WINDOW_S;
    this.drop(this.timeS.findIndex((timeS) => timeS >= oldestS));
    this.latest = samples;
  }

  clear(): void {
    this.drop(Infinity);
    this.latest = null;
  }

  private drop(count: number): void {
    for (const column of [this.timeS, this.totalN, this.sidewaysN]) column.splice(0, count);
  }
}
