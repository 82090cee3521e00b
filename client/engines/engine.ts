/** What an adapter must supply for a run's waiters to work on its engine. */

import type { HookwaitError } from "../core/errors.ts";
import type { Question } from "../core/question.ts";
import type { Target } from "../core/wire.ts";
import { answerOf, type Outcome } from "./outcome.ts";
import type { Polling } from "./polling.ts";
import type { Answers, Call } from "./steps.ts";

/** What the adapter of one engine supplies. */
export interface Engine {
  /** What tells this run, and this attempt of it, from every other. */
  scopes: { run: string[]; attempt: string[] };
  /** Replay finds a step by its name, and parallel branches may reach theirs in another order. */
  replaysByName?: true;
  /**
   * A wait that lost a race would be in the run's way, so it takes no steps while nothing needs it.
   * Only for an engine on which steps end in the same order on replay.
   */
  parksLosers?: true;
  /** With `parksLosers`: is given a way to tell whether the run's code needs any wait just now. */
  watchDemand?(isWaiting: () => boolean): void;
  /** Performs the call once, retrying what it throws, and gives the same outcome on replay. */
  step(name: string, call: Call): Promise<Outcome>;
  /** An idempotency key for a create that has none. `name` is unique within the run. */
  keyFor(name: string): string;
  /** A target of the kind that `listen` gives, for hookwait to check. */
  sampleTarget?: Target | undefined;
  /** The one target through which every waiter wakes the run, unless it has none just now. */
  listen(): Target | undefined;
  /**
   * Suspends the run until that target is called, or for `ms`, and gives the ids of the waiters
   * that called, if it knows them. An earlier sleep that was to last longer may still be open.
   */
  sleep(name: string, ms: number, questions: Question[]): Promise<string[] | undefined>;
  /** Present if only its timer ends a sleep, so that the run has to look at intervals. */
  polling?: Polling | undefined;
  /** Ends a wait early if the code that called it is cancelled. */
  interruptible?<T>(wait: Promise<T>): Promise<T>;
  /** Whether a wait failed because the engine has cancelled the whole run. */
  isCancellation?(error: unknown): boolean;
  /** An error that ends the run if it is not caught, where the engine would retry any other. */
  terminal?(error: HookwaitError): Error;
  /** Present on an engine that replays runs which 0.1.0 began. */
  legacy?: Legacy;
}

/** How 0.1.0's adapter slept. */
export interface Legacy {
  /** Whether the run may have waited under 0.1.0 for a waiter that it did not create. */
  hasWaited?(): boolean;
  /** One chance to be woken by one waiter. With no target, `sleep` watches the waiter itself. */
  listen(waiterId: string): { target?: Target; sleep(name: string, ms: number): Promise<unknown> };
}

/** Takes one step, and throws its refusal. */
export async function takeStep<C extends Call>(
  engine: Engine,
  name: string,
  call: C,
): Promise<Answers[C["op"]]> {
  return answerOf(await engine.step(`hookwait ${name}`, call)) as Answers[C["op"]];
}

/** The part of an engine that polls, made from its timer. */
export function onTimer(
  polling: Polling,
  sleep: (name: string, ms: number) => Promise<unknown>,
): Pick<Engine, "polling" | "listen" | "sleep"> {
  return {
    polling,
    listen: () => undefined,
    sleep: (name, ms) => sleep(name, ms).then(() => undefined),
  };
}

/** The waiter that a callback's body names, as `Engine.sleep` gives it. */
export function callersOf(body: unknown): string[] | undefined {
  const waiterId = (body as { waiterId?: unknown } | null | undefined)?.waiterId;
  return typeof waiterId === "string" ? [waiterId] : undefined;
}
