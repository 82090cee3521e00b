/** Every way into WASM, and starting it again if it traps. */

import { __wbg_reset_state, settle } from "hookwait:rust";

/** How often WASM has been started again. What belongs to an earlier start is void. */
export let restarts = 0;

/** Rust throws nothing on purpose, so after any exception its memory cannot be trusted. */
export function enter<T>(call: () => T): T {
  try {
    return call();
  } catch (error) {
    restarts++;
    __wbg_reset_state();
    throw error;
  }
}

/** Starts a task in Rust, which settles the promise. */
export function promised<T>(start: (pending: PromiseWithResolvers<T>) => void): Promise<T> {
  const pending = Promise.withResolvers<T>();
  enter(() => start(pending));
  return pending.promise;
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
