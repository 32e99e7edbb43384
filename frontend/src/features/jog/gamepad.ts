import type { JogLink, Way } from "../../live/JogLink";

const POLL_MS = 20;
const DEFLECTED = 0.5;
const SHOULDERS = [4, 5];
/** For each stick axis of the standard layout, the way that it jogs when pushed right or down. */
const STICKS: (Way | null)[] = [{ axis: 0, sign: 1 }, { axis: 1, sign: -1 }, null, { axis: 2, sign: -1 }];

function deflections(): Map<string, Way> {
  const ways = new Map<string, Way>();
  // Other layouts put a trigger, which rests deflected, where the standard one has a stick.
  const pad = navigator.getGamepads?.().find((each) => each?.mapping === "standard");
  if (!pad || !SHOULDERS.some((index) => pad.buttons[index]?.pressed)) return ways;
  STICKS.forEach((way, index) => {
    const value = pad.axes[index] ?? 0;
    if (!way || Math.abs(value) < DEFLECTED) return;
    const sign = value * way.sign > 0 ? 1 : -1;
    ways.set(`stick ${index} ${sign}`, { axis: way.axis, sign });
  });
  return ways;
}

/** The sticks jog while a shoulder button is held. As with a key, only a new push starts a motion. */
export function followGamepad(jog: JogLink): () => void {
  let before = deflections();
  const poll = setInterval(() => {
    const now = deflections();
    for (const holder of before.keys()) if (!now.has(holder)) jog.release(holder);
    for (const [holder, way] of now) if (!before.has(holder) && document.hasFocus()) jog.press(holder, way);
    before = now;
  }, POLL_MS);
  return () => clearInterval(poll);
}
