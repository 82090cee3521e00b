/** What an adapter must supply for run.ts to drive its engine. */

import type { HookwaitError } from "../core/errors.ts";
import type { Target } from "../core/wire.ts";
import type { Call, Outcome } from "./steps.ts";

/** What the adapter of one engine supplies. */
export interface Engine {
  /** An object that lasts as long as this execution of the run's code. */
  execution: object;
  /** What tells this run, and this attempt of it, from every other. */
  scopes: { run: string[]; attempt: string[] };
  /** Replay finds a step by its name, and parallel branches may reach theirs in another order. */
  replaysByName?: true;
  /** The engine allows no two waits at once, or finds a step by its position on replay. */
  takesTurns?: true;
  /** Performs the call once, retrying what it throws, and gives the same outcome on replay. */
  step(name: string, call: Call): Promise<Outcome>;
  /** A random id that is the same on replay. */
  uuid(name: string): string | Promise<string>;
  /** Prepares to be woken. `round` counts the earlier listeners of this wait. */
  listen(waiterId: string, round: number, timeoutMs: number): Listener | Promise<Listener>;
  /** An error that ends the run if it is not caught, where the engine would retry any other. */
  terminal?(error: HookwaitError): Error;
}

/** One chance for a run to be woken by a callback. */
export interface Listener {
  /** Absent if no callback could reach this run, so that `sleep` has to watch the waiter itself. */
  target?: Target;
  /** Suspends the run until the target is called, or for `ms`. */
  sleep(name: string, ms: number): Promise<unknown>;
}
