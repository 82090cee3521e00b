/** `hookwait/trigger`: waiters in a Trigger.dev task, through wait tokens. */

import { logger, tasks, wait } from "@trigger.dev/sdk";
import type { ApiOptions } from "../core/api.ts";
import { pause } from "../core/pause.ts";
import { WaiterApi } from "../core/waiter-api.ts";
import { type Engine, onTimer } from "./engine.ts";
import { pollingOf } from "./polling.ts";
import { type RunOptions, type RunWebhooks, runWebhooks } from "./run.ts";
import { outlastOutage, perform, undoCreate } from "./steps.ts";

/** Rotating the environment's key voids every token's URL, so no run relies on one for longer. */
const LONGEST_TOKEN_MS = 3_600_000;

/** The parts of a Trigger.dev task's `ctx` that the adapter uses. */
export interface TaskContext {
  run: { id: string };
  attempt: { number: number };
}

/** Gives a task its waiters. Call it in `run`, with the `ctx` of its second argument. */
export function webhooksFor(ctx: TaskContext, options: RunOptions & ApiOptions = {}): RunWebhooks {
  // A missing setting fails here. No later try in this process could find it.
  new WaiterApi(options);
  const polling = pollingOf(options);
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
    ...(polling ? onTimer(polling, timer(attempt)) : callbacks(attempt)),
  }));
}

/** Wakes the run by a callback to its token. */
function callbacks(attempt: Attempt): Pick<Engine, "listen" | "sleep"> {
  const tokens = new Tokens(attempt);
  return {
    listen: () => tokens.current && { url: tokens.current.url },
    async sleep(_name, wantedMs) {
      const ms = Math.min(wantedMs, LONGEST_TOKEN_MS);
      const token = tokens.endingWithin(ms);
      // With a new token the run wakes at once, and its next look attaches it.
      await (token ? tokens.suspendOn(token) : tokens.replace(ms));
      return undefined;
    },
  };
}

/** Unlike `wait.for`, a token's timeout can be cut short by a sleep that must end sooner. */
function timer(attempt: Attempt): (name: string, ms: number) => Promise<void> {
  const tokens = new Tokens(attempt);
  return async (_name, ms) =>
    tokens.suspendOn(tokens.endingWithin(ms) ?? (await tokens.replace(ms)));
}

interface Token {
  id: string;
  url: string;
  endsAt: number;
  done?: Promise<void>;
}

/** A token wakes a run once, and its timeout, which is the run's timer, is fixed when it is made. */
class Tokens {
  readonly #attempt: Attempt;
  current: Token | undefined;

  constructor(attempt: Attempt) {
    this.#attempt = attempt;
  }

  /** The current token, unless it would end much later than in `ms`. */
  endingWithin(ms: number): Token | undefined {
    const latest = Date.now() + ms + Math.max(2_000, Math.min(ms / 10, 60_000));
    return this.current && this.current.endsAt <= latest ? this.current : undefined;
  }

  /** Makes a token that ends in `ms`, and wakes the run from the one before it. */
  async replace(ms: number): Promise<Token> {
    const endsAt = Date.now() + ms;
    const { id, url } = await wait.createToken({ timeout: `${Math.ceil(ms / 1_000)}s` });
    const [replaced, token] = [this.current, { id, url, endsAt }];
    this.current = token;
    if (replaced?.done) await wait.completeToken(replaced.id, {});
    return token;
  }

  async suspendOn(token: Token): Promise<void> {
    token.done ??= this.#attempt.suspend(token.id);
    await token.done;
    if (this.current === token) this.current = undefined;
  }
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
