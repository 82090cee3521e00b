/** Durations as the API spells them, for the ones that the client times itself. */

import { invalid } from "./errors.ts";
import { stringify } from "./json.ts";

const UNIT_MS = { ms: 1, s: 1e3, m: 6e4, h: 36e5, hr: 36e5, d: 864e5, w: 6048e5 };
const TERM = /(\d+)(ms|hr|[smhdw])\s*/g;
/** Past any waiter's timeout, and short of where a date stops being exact. */
const LONGEST_MS = 366 * UNIT_MS.d;

/** The length of a duration such as `"1h30m"`. A refusal names `option`. */
export function milliseconds(option: string, duration: string): number {
  const text = typeof duration === "string" ? duration.trim() : "";
  if (text === "" || text.replace(TERM, "") !== "") {
    throw invalid(`${option} must be a duration such as "30s" or "1h", not ${stringify(duration)}`);
  }
  let total = 0;
  for (const [, count, unit] of text.matchAll(TERM)) {
    total += Number(count) * UNIT_MS[unit as keyof typeof UNIT_MS];
  }
  return Math.min(total, LONGEST_MS);
}
