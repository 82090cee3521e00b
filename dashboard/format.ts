/** Numbers, sizes and times in words. */

const TIME_UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
  ["second", 1_000],
] as const;
const BYTE_UNITS = ["B", "kB", "MB", "GB"];
/** Hides the small difference between the browser's clock and the Worker's. */
const JUST_NOW_MS = 5_000;

const relative = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });
const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

export function formatCount(count: number): string {
  return count.toLocaleString("en");
}

export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/** "a, b and c". */
export function formatList(items: string[]): string {
  return new Intl.ListFormat("en-GB").format(items);
}

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), BYTE_UNITS.length - 1);
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${BYTE_UNITS[power]}`;
}

export function formatRelative(date: string, nowMs: number): string {
  const aheadMs = Date.parse(date) - nowMs;
  if (Math.abs(aheadMs) < JUST_NOW_MS) return "just now";
  const [unit, unitMs] = TIME_UNITS.find(([, ms]) => Math.abs(aheadMs) >= ms) ?? TIME_UNITS[3];
  return relative.format(Math.round(aheadMs / unitMs), unit);
}

export function formatDate(date: string): string {
  return dateAndTime.format(new Date(date));
}

export function formatHour(date: string): string {
  return timeOfDay.format(new Date(date));
}

/** `timed_out` as "Timed out". */
export function label(code: string): string {
  return code.charAt(0).toUpperCase() + code.slice(1).replaceAll("_", " ");
}
