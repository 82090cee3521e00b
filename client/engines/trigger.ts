/** `hookwait/trigger`: waiters in a Trigger.dev task, through wait tokens. */

import { logger, tasks, wait } from "@trigger.dev/sdk";
import type { ApiOptions } from "../core/api.ts";
import { pause } from "../core/pause.ts";
import { WaiterApi } from "../core/waiter-api.ts";
import type { Engine } from "./engine.ts";
import { type RunOptions, type RunWebhooks, runWebhooks } from "./run.ts";
import { outlastOutage, perform, undoCreate } from "./steps.ts";

/** The parts of a Trigger.dev task's `ctx` that the adapter uses. */
export interface TaskContext {
  run: { id: string };
  attempt: { number: number };
}

/** Gives a task its waiters. Call it in `run`, with the `ctx` of its second argument. */
export function webhooksFor(ctx: TaskContext, options: RunOptions & ApiOptions = {}): RunWebhooks {
  // A missing setting fails here. No later try in this process could find it.
  new WaiterApi(options);
  const run = ["trigger", ctx.run.id];
  const attempt = attempts.get(ctx) ?? new Attempt(ctx);
  return runWebhooks(ctx, options, () => ({
    scopes: { run, attempt: [...run, String(ctx.attempt.number)] },
    parksLosers: true,
    async step(name, call) {
      const retrying = outlastOutage(
        () => perform(options, call),
        (seconds, error) => {
          logger.warn(`${name} failed, and is tried again in ${seconds} s: ${error}`);
          return attempt.backOff(seconds);
        },
      );
      const outcome = await attempt.during(retrying);
      if (call.op === "create" && call.isOwn) attempt.onCancel(() => undoCreate(options, outcome));
      return outcome;
    },
    keyFor: () => crypto.randomUUID(),
    ...tokens(attempt),
  }));
}

/** A token wakes a run once, and its timeout, which is the run's timer, is fixed when it is made. */
function tokens(attempt: Attempt): Pick<Engine, "listen" | "sleep"> {
  let token: { id: string; url: string; endsAt: number; done?: Promise<void> } | undefined;
  return {
    listen: () => token && { url: token.url },
    async sleep(_name, ms) {
      const used = token;
      if (used && used.endsAt <= Date.now() + ms + Math.max(2_000, Math.min(ms / 10, 60_000))) {
        used.done ??= attempt.suspend(used.id);
        await used.done;
        if (token === used) token = undefined;
        return undefined;
      }
      // The run wakes at once, and its next look attaches the new token.
      const endsAt = Date.now() + ms;
      const { id, url } = await wait.createToken({ timeout: `${Math.ceil(ms / 1_000)}s` });
      token = { id, url, endsAt };
      if (used?.done) await wait.completeToken(used.id, {});
      return undefined;
    },
  };
}

const attempts = new WeakMap<TaskContext, Attempt>();

/** Keeps one attempt to one of Trigger.dev's waits at a time. A second would fail the run. */
class Attempt {
  readonly #steps = new Set<Promise<unknown>>();
  readonly #cleanUps: (() => Promise<void>)[] = [];
  #waiting: Promise<unknown> | undefined;

  constructor(ctx: TaskContext) {
    attempts.set(ctx, this);
    // A process runs one attempt at a time, and a hook replaces the last one of its name.
    tasks.onCancel("hookwait", async ({ ctx: cancelled }) => {
      if (cancelled.run.id !== ctx.run.id) return;
      await Promise.allSettled(this.#cleanUps.map((cleanUp) => cleanUp()));
    });
  }

  onCancel(cleanUp: () => Promise<void>): void {
    this.#cleanUps.push(cleanUp);
  }

  /** Holds off `suspend`, which would freeze this step too. */
  during<T>(step: Promise<T>): Promise<T> {
    this.#steps.add(step);
    return step.finally(() => this.#steps.delete(step));
  }

  async suspend(tokenId: string): Promise<void> {
    do {
      await Promise.allSettled([...this.#steps, this.#waiting]);
      // A timer fires after every promise reaction, so by then each branch has begun its next step.
      await pause(0);
    } while (this.#steps.size > 0 || this.#waiting);
    await this.#alone(wait.forToken(tokenId));
  }

  backOff(seconds: number): Promise<void> {
    return this.#waiting ? pause(seconds * 1_000) : this.#alone(wait.for({ seconds }));
  }

  async #alone(waiting: Promise<unknown>): Promise<void> {
    this.#waiting = waiting;
    try {
      await waiting;
    } finally {
      this.#waiting = undefined;
    }
  }
}
