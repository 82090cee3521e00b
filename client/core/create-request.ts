/** Checks the options of `waiter.create`, and turns them into what the API takes. */

import { invalid } from "./errors.ts";
import { refuseRounded, stringify } from "./json.ts";
import { type CreateOptions, type IdempotencyKey, idempotencyKeys } from "./waiter.ts";

/** A create's JSON body, less its key. Unknown options stay in, for the API to refuse by name. */
export function createBody(options: CreateOptions): string {
  const { idempotencyKey, idempotencyKeyTTL, match, timeout, ...rest } = options;
  if (timeout instanceof Date && Number.isNaN(timeout.getTime())) {
    throw invalid("timeout is an invalid Date");
  }
  for (const [name, value] of Object.entries(options)) {
    // JSON would write it as null, which the API takes for an option that was left out.
    if (typeof value === "number" && !Number.isFinite(value)) throw invalid(`${name} is ${value}`);
  }
  for (const [path, value] of Object.entries(match ?? {})) checkMatchValue(path, value);
  // The key that the client makes up must outlast its retries.
  const ttl = idempotencyKey === undefined ? undefined : idempotencyKeyTTL;
  return stringify({ ...rest, match, timeout, idempotencyKeyTTL: ttl });
}

/** JSON would drop an undefined value, and the waiter would then match other people's events. */
function checkMatchValue(path: string, value: unknown): void {
  refuseRounded(`match["${path}"]`, value);
  if (!["string", "boolean", "bigint"].includes(typeof value) && !Number.isFinite(value)) {
    const found = typeof value === "object" && value !== null ? "an object" : String(value);
    throw invalid(`match["${path}"] must be a string, number or boolean, but is ${found}`);
  }
}

/** The caller's key as one string, with its scope. */
export function givenKey({
  idempotencyKey: given,
}: CreateOptions): (IdempotencyKey & { key: string }) | undefined {
  if (given === undefined) return undefined;
  const { key, scope } =
    typeof given === "object" && given !== null && !Array.isArray(given)
      ? given
      : idempotencyKeys.create(given);
  const parts = [key].flat();
  if (parts.length === 0 || parts.some((part) => typeof part !== "string" || part === "")) {
    throw invalid("idempotencyKey must be a string or a list of strings, none of them empty");
  }
  if (!["run", "attempt", "global"].includes(scope)) {
    throw invalid(`An idempotency key's scope is "run", "attempt" or "global", not "${scope}"`);
  }
  return { key: typeof key === "string" ? key : JSON.stringify(key), scope };
}
