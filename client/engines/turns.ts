/**
 * For an engine that knows a step only by its turn, and replays steps at their own speeds. Branches
 * that overlapped would draw each other's turns on replay, so here one step ends before the next
 * begins, and the run sleeps only when no step is left to take.
 */

import { withResolvers } from "./promises.ts";

/** How the engine sleeps. */
export interface Sleeper {
  /** Gives the ids of the waiters that called, if it knows them. */
  sleep(ms: number): Promise<string[] | undefined>;
  /** Ends the open sleep early, without taking a turn. */
  interrupt(): void;
}

/** The steps and sleeps of one execution, in single file. */
export class Turns {
  readonly #sleeper: Sleeper;
  readonly #steps: (() => Promise<void>)[] = [];
  /** The sleeps that have been asked for end together, at the soonest of their times. */
  #sleep: { wakeAt: number; end: PromiseWithResolvers<string[] | undefined> } | undefined;
  #state: "idle" | "busy" | "asleep" = "idle";

  constructor(sleeper: Sleeper) {
    this.#sleeper = sleeper;
  }

  /** Calls `step` once every earlier one has ended. */
  take<T>(step: () => Promise<T>): Promise<T> {
    const { promise, resolve, reject } = withResolvers<T>();
    this.#steps.push(() => step().then(resolve, reject));
    this.#goOn();
    return promise;
  }

  sleep(ms: number): Promise<string[] | undefined> {
    this.#sleep ??= { wakeAt: Infinity, end: withResolvers() };
    this.#sleep.wakeAt = Math.min(this.#sleep.wakeAt, Date.now() + ms);
    this.#goOn();
    return this.#sleep.end.promise;
  }

  #goOn(): void {
    if (this.#state === "asleep") this.#sleeper.interrupt();
    if (this.#state === "idle") void this.#drain();
    this.#state = "busy";
  }

  async #drain(): Promise<void> {
    for (;;) {
      // After every promise reaction, so that the code behind one step has asked for its next.
      await new Promise((resolve) => setImmediate(resolve));
      const [step, sleep] = [this.#steps.shift(), this.#sleep];
      if (step) await step();
      else if (sleep) {
        [this.#sleep, this.#state] = [undefined, "asleep"];
        const ms = Math.max(0, sleep.wakeAt - Date.now());
        await this.#sleeper.sleep(ms).then(sleep.end.resolve, sleep.end.reject);
        this.#state = "busy";
      } else break;
    }
    this.#state = "idle";
  }
}
