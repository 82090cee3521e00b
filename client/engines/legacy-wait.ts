/** A wait in the steps that 0.1.0 took, so that a run which it began replays and goes on. */

import { ApiError } from "../core/errors.ts";
import type { Result, Target } from "../core/wire.ts";
import { type Engine, type Legacy, takeStep } from "./engine.ts";

/** Reads, attaches, sleeps and reads again, until the waiter has ended. */
export async function legacyWait(
  engine: Engine,
  legacy: Legacy,
  id: string,
  graceMs: number,
): Promise<Result> {
  let state = await read(engine, id);
  // Set once the waiter has no room for another target, so that no callback will come.
  let pollMs: number | undefined;
  for (let round = 1; "remainingMs" in state; round++) {
    const timeoutMs = Math.min(state.remainingMs + graceMs * round, pollMs ?? Infinity);
    const { target, sleep } = legacy.listen(id);
    const attached = target && !pollMs ? await attach(engine, id, target) : undefined;
    if (attached !== "full") {
      await sleep(`hookwait wait ${id}`, attached === "settled" ? graceMs * round : timeoutMs);
    }
    if (attached === "full" || pollMs) pollMs = Math.min(2 * (pollMs ?? 500), 3_600_000);
    state = await read(engine, id);
  }
  return state;
}

async function attach(engine: Engine, id: string, to: Target): Promise<string> {
  const target = { ...to, omitEvent: true };
  try {
    const { settled } = await takeStep(engine, `attach ${id}`, { op: "attach", id, target });
    return settled ? "settled" : "live";
  } catch (error) {
    if (error instanceof ApiError && error.code === "too_many_targets") return "full";
    throw error;
  }
}

async function read(engine: Engine, id: string): Promise<Result | { remainingMs: number }> {
  for (let text = ""; ; ) {
    const part = await takeStep(engine, `read ${id}`, { op: "read", id, offset: text.length });
    if ("remainingMs" in part) return part;
    text += part.text;
    if (!part.more) return JSON.parse(text);
  }
}
