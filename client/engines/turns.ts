/**
 * For an engine that knows a step only by its turn, and replays steps at their own speeds. Branches
 * that overlapped would draw each other's turns on replay, so here one step ends before the next
 * begins, and the run sleeps only when no step is left to take.
 */

import { withResolvers } from "./promises.ts";

/** How the engine sleeps. It gives the ids of the waiters that called, if it knows them. */
export type Sleeper = (ms: number) => Promise<string[] | undefined>;

/** The steps and sleeps of one execution, in single file. */
export class Turns {
  readonly #sleeper: Sleeper;
  readonly #steps: (() => Promise<void>)[] = [];
  /** The sleeps that have been asked for end together, at the soonest of their times. */
  #sleep: { wakeAt: number; end: PromiseWithResolvers<string[] | undefined> } | undefined;
  #isDraining = false;
  #isMidTurn = false;

  constructor(sleeper: Sleeper) {
    this.#sleeper = sleeper;
  }

  /** Code that runs now was not set going by a turn's end, so a replay may run it at another point. */
  get isMidTurn(): boolean {
    return this.#isMidTurn;
  }

  /** Whether a turn is under way, or a step is in line for one. */
  get isBusy(): boolean {
    return this.#isMidTurn || this.#steps.length > 0;
  }

  /** Calls `step` once every earlier one has ended. */
  take<T>(step: () => Promise<T>): Promise<T> {
    const { promise, resolve, reject } = withResolvers<T>();
    this.#steps.push(() => this.#turn(step).then(resolve, reject));
    void this.#drain();
    return promise;
  }

  sleep(ms: number): Promise<string[] | undefined> {
    this.#sleep ??= { wakeAt: Infinity, end: withResolvers() };
    this.#sleep.wakeAt = Math.min(this.#sleep.wakeAt, Date.now() + ms);
    void this.#drain();
    return this.#sleep.end.promise;
  }

  async #turn<T>(work: () => Promise<T>): Promise<T> {
    this.#isMidTurn = true;
    try {
      return await work();
    } finally {
      this.#isMidTurn = false;
    }
  }

  async #drain(): Promise<void> {
    if (this.#isDraining) return;
    this.#isDraining = true;
    for (;;) {
      // After every promise reaction, so that the code behind one step has asked for its next.
      await new Promise((resolve) => setImmediate(resolve));
      const [step, sleep] = [this.#steps.shift(), this.#sleep];
      if (step) await step();
      else if (sleep) {
        this.#sleep = undefined;
        const ms = Math.max(0, sleep.wakeAt - Date.now());
        await this.#turn(() => this.#sleeper(ms)).then(sleep.end.resolve, sleep.end.reject);
      } else break;
    }
    this.#isDraining = false;
  }
}
