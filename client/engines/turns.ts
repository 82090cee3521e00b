/**
 * Puts the work of a run's parallel branches in one order, which depends on the run's code alone.
 * Steps in flight together could end in another order on replay, and swap the steps that follow.
 */

import { pause } from "../core/pause.ts";

/** Two queues, in which one execution's steps and waits run one at a time. */
export class Turns {
  #lastStep: Promise<unknown> = Promise.resolve();
  #lastWait: Promise<unknown> = Promise.resolve();

  step<T>(start: () => Promise<T>): Promise<T> {
    const result = this.#lastStep.then(start);
    // A timer fires after every promise reaction, so by then the branch has asked for its next step.
    this.#lastStep = result.catch(() => {}).then(() => pause(0));
    return result;
  }

  /** Waits queue apart from steps, so that one that sleeps holds up no create or cancel. */
  wait<T>(start: () => Promise<T>): Promise<T> {
    const result = this.#lastWait.then(start);
    this.#lastWait = result.catch(() => {});
    return result;
  }

  /** Resolves once no branch has a step to take. A sleep any sooner would suspend that branch too. */
  async stepsDone(): Promise<void> {
    let last: Promise<unknown>;
    do {
      last = this.#lastStep;
      await last;
    } while (last !== this.#lastStep);
  }
}
