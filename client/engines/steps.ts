/**
 * The I/O half of every adapter: what runs inside an engine's step. Calls and outcomes are small
 * plain data, so any engine can send and store them.
 */

import type { ApiOptions } from "../core/api.ts";
import { ApiError, isTransient, type Refusal } from "../core/errors.ts";
import { WaiterApi } from "../core/waiter-api.ts";
import type { CancelResult, CreatedWaiter, Target } from "../core/wire.ts";

/** At most 768 KiB once encoded: under Cloudflare's 1 MiB, the least that an engine gives a step. */
const PART_LENGTH = 256 * 1_024;

/** The API call that one step is to make. */
export type Call =
  | { op: "create"; endpointId: string; body: string; key: string; scope: string[] }
  | { op: "read"; id: string; offset: number }
  | { op: "attach"; id: string; target: Target }
  | { op: "cancel"; id: string };

/** What each kind of call gives when it succeeds. */
export interface Answers {
  create: CreatedWaiter;
  /** A part of the result's JSON text, or the time that a live waiter has left. */
  read: { text: string; more: boolean } | { remainingMs: number };
  attach: { settled: boolean };
  cancel: CancelResult;
}

/** A step's result. A refusal is a value, so that no engine retries it or strips its type. */
export type Outcome = { answer: Answers[Call["op"]] } | { refusal: Refusal };

/** Makes one step's call to the API. It throws only what is worth retrying. */
export async function perform(options: ApiOptions, call: Call): Promise<Outcome> {
  try {
    return { answer: await answer(new WaiterApi(options), call) };
  } catch (error) {
    if (!isFinal(error, call)) throw error;
    const { status, message, code, reason } = error;
    return { refusal: { status, message, code, reason } };
  }
}

/**
 * Once a waiter exists the run may have taken a payment, so it outlasts what an operator can mend:
 * a key rotated too early, or a proxy answering in hookwait's place.
 */
function isFinal(error: unknown, call: Call): error is ApiError {
  if (!(error instanceof ApiError) || isTransient(error)) return false;
  return call.op === "create" || (error.code !== undefined && error.status !== 401);
}

async function answer(api: WaiterApi, call: Call): Promise<Answers[Call["op"]]> {
  switch (call.op) {
    case "create":
      return api.create(call.endpointId, call.body, await scoped(call.key, call.scope));
    case "read": {
      const { result, expiresAt } = await api.read(call.id);
      if (result) return part(JSON.stringify(result), call.offset);
      return { remainingMs: Math.max(0, Date.parse(expiresAt) - Date.now()) };
    }
    case "attach":
      return { settled: (await api.attach(call.id, call.target)).result !== null };
    case "cancel":
      return api.cancel(call.id);
  }
}

/** Hashed, so that the scope takes nothing from a key's 2,048 characters. */
async function scoped(key: string, scope: string[]): Promise<string> {
  if (scope.length === 0) return key;
  const material = new TextEncoder().encode(JSON.stringify([...scope, key]));
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", material));
  return `scoped:${btoa(String.fromCharCode(...digest))}`;
}

function part(whole: string, offset: number): Answers["read"] {
  // Half of a surrogate pair would not survive an engine's UTF-8.
  const text = whole.slice(offset, offset + PART_LENGTH).replace(/[\uD800-\uDBFF]$/, "");
  return { text, more: offset + text.length < whole.length };
}

/** For engines whose own retries end within minutes: tries for about three days. */
export async function outlastOutage(
  attempt: () => Promise<Outcome>,
  sleep: (seconds: number, error: unknown) => Promise<void>,
): Promise<Outcome> {
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (failures === 80) throw error;
      await sleep(Math.min(10 * 2 ** failures, 3_600), error);
    }
  }
}
