/** Every way into WASM, and starting it again if it traps or is cut short. */

import { __wbg_reset_state, settle } from "hookwait:rust";
import { takeHeaders } from "./http.ts";
import { takeParameters } from "./sql.ts";

/** How often WASM has been started again. What belongs to an earlier start is void. */
export let restarts = 0;

/** No call into WASM is made from inside another, so between calls this is false. */
let isInside = false;
/** The rejecters of what objects have yet to answer. */
const unanswered = new Set<(error: Error) => void>();

/**
 * Rust throws nothing on purpose, so after any exception its memory cannot be trusted. Nor can it
 * after a call that ran out of CPU time: that skips every `catch`, and the isolate stays in use.
 */
export function enter<T>(call: () => T): T {
  if (isInside) restart();
  isInside = true;
  try {
    return call();
  } catch (error) {
    restart();
    throw error;
  } finally {
    isInside = false;
  }
}

function restart(): void {
  takeHeaders();
  takeParameters();
  restarts++;
  __wbg_reset_state();
  for (const reject of unanswered) reject(new Error("WASM was started again"));
  unanswered.clear();
}

/** Starts a task in Rust, which settles the promise. */
export function promised<T>(start: (pending: PromiseWithResolvers<T>) => void): Promise<T> {
  const pending = Promise.withResolvers<T>();
  enter(() => start(pending));
  return pending.promise;
}

/** The same for an object. The runtime fails an edge's request that hangs, but not an object's. */
export function promisedByObject<T>(start: (pending: PromiseWithResolvers<T>) => void): Promise<T> {
  return promised((pending) => {
    start(pending);
    const forget = () => unanswered.delete(pending.reject);
    unanswered.add(pending.reject);
    pending.promise.then(forget, forget);
  });
}

function settler(id: number, isFulfilled: boolean): (value?: unknown) => void {
  const madeAfter = restarts;
  return (value) => {
    if (restarts === madeAfter) enter(() => settle(id, isFulfilled, value));
  };
}

/** Hands the promise's outcome to the Rust future that has this id. */
export function watch(id: number, promise: Promise<unknown>): void {
  promise.then(settler(id, true), settler(id, false));
}

export function startTimer(id: number, ms: number): unknown {
  return setTimeout(settler(id, true), ms);
}
