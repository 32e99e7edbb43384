export const NONE = "–";

export function quantity(value: number | null | undefined, digits: number, unit: string): string {
  if (value == null) return NONE;
  const size = Math.abs(value).toFixed(digits);
  return `${value < 0 && Number(size) > 0 ? "−" : ""}${size} ${unit}`.trim();
}

/** Rounds toward the middle at both ends, so that 999 of 1000 never reads as 100%. */
export function percent(share: number): string {
  const tenths = Math.round(share * 1000);
  return `${(share > 0 && share < 1 ? Math.min(Math.max(tenths, 1), 999) : tenths) / 10}%`;
}

export function duration(seconds: number): string {
  const whole = Math.max(0, Math.round(seconds));
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

const DATE_TIME = new Intl.DateTimeFormat(undefined, {
  dateStyle: "medium",
  timeStyle: "medium",
  hourCycle: "h23",
});
const TIME = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

export const dateTime = (iso: string): string => DATE_TIME.format(new Date(iso));
export const timeOfDay = (iso: string): string => TIME.format(new Date(iso));

/** `not_found` reads as "Not found". */
export const words = (key: string): string => key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");

export const plural = (count: number, noun: string): string =>
  `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** In whole days, for what ages slowly. */
export function daysOld(iso: string): string {
  const days = Math.floor((Date.now() - Date.parse(iso)) / 86_400_000);
  return days < 1 ? "Under a day" : plural(days, "day");
}
