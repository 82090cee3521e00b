/**
 * The deterministic half of every adapter: which steps a run takes. It reads no clock, draws no
 * random number and does no I/O, so an engine can replay it.
 *
 * A callback only wakes the run, which then reads the waiter. No engine checks a callback's
 * signature, and each can deliver one twice, early or to the wrong wait; none of that can change
 * a result that is read from hookwait.
 */

import { createBody, givenKey } from "../core/create-request.ts";
import {
  ApiError,
  HookwaitError,
  invalid,
  refusalError,
  standFor,
  waitError,
} from "../core/errors.ts";
import { stringify } from "../core/json.ts";
import { type CreateOptions, type Waiters, type WaitResult, waiters } from "../core/waiter.ts";
import type { CancelResult, CreatedWaiter, Result, Target } from "../core/wire.ts";
import type { Engine } from "./engine.ts";
import type { Answers, Call, Outcome } from "./steps.ts";
import { Turns } from "./turns.ts";

/** The alarm that sends a timeout's callback can be a minute late. */
const GRACE_SECONDS = 120;
/** Each poll adds to the run's history, so the pause between them doubles up to this. */
const LONGEST_POLL_MS = 3_600_000;

/** The options of every adapter. */
export interface RunOptions {
  /** How long the engine's own timer outlasts the waiter. Default: 120. */
  graceSeconds?: number;
}

/** The options of an adapter whose callbacks go to a named orchestrator. */
export interface OrchestratorOptions extends RunOptions {
  /** This engine's name in the Worker's `ORCHESTRATORS`. */
  orchestrator: string;
}

/** What an adapter gives a run. */
export interface RunWebhooks {
  waiter: Waiters;
}

/** Shared by every adapter made for one execution. */
interface Progress {
  /** Waits by waiter id. One callback wakes one wait, so a second caller joins the first. */
  waits: Map<string, Promise<WaitResult>>;
  /** Absent on an engine that runs branches side by side. */
  turns: Turns | undefined;
  /** Own-URL waiters without a key that have not been waited for: their ids, by step name. */
  unkeyed: Map<string, string | undefined>;
}

const executions = new WeakMap<object, Progress>();

/** Builds a run's `waiter` methods from the steps and sleeps of its engine. */
export function runWebhooks(engine: Engine, options: RunOptions): RunWebhooks {
  // Engines read a timeout of zero as none.
  const run = new Run(engine, Math.max(1, options.graceSeconds ?? GRACE_SECONDS) * 1_000);
  const rethrow = (error: unknown): never => {
    throw error instanceof HookwaitError ? run.terminal(error) : error;
  };
  return {
    waiter: waiters<[]>({
      create: (endpointId, given) => run.create(endpointId, given).catch(rethrow),
      wait: (id) => run.wait(id).catch(rethrow),
      cancel: (id) => run.cancel(id).catch(rethrow),
    }),
  };
}

class Run {
  readonly #engine: Engine;
  readonly #graceMs: number;
  readonly #progress: Progress;

  constructor(engine: Engine, graceMs: number) {
    this.#engine = engine;
    this.#graceMs = graceMs;
    this.#progress = executions.get(engine.execution) ?? {
      waits: new Map(),
      turns: engine.takesTurns && new Turns(),
      unkeyed: new Map(),
    };
    executions.set(engine.execution, this.#progress);
  }

  async create(endpointId: string, options: CreateOptions): Promise<CreatedWaiter> {
    const body = createBody(options);
    const given = givenKey(options);
    // Named by what it waits for, not by its turn, which parallel branches could swap on replay.
    const name = `create ${fingerprint([endpointId, given ?? awaited(options)])}`;
    const anonymous = this.#engine.replaysByName && !given && !options.match;
    if (anonymous) this.#claim(name);

    const scope = !given || given.scope === "global" ? [] : this.#engine.scopes[given.scope];
    try {
      const key = given?.key ?? (await this.#engine.uuid(`hookwait key for ${name}`));
      const created = await this.#step(name, { op: "create", endpointId, body, key, scope });
      if (anonymous) this.#progress.unkeyed.set(name, created.id);
      return created;
    } catch (error) {
      if (anonymous) this.#progress.unkeyed.delete(name);
      throw error;
    }
  }

  wait(id: string): Promise<WaitResult> {
    const { waits, turns } = this.#progress;
    const joined = waits.get(id);
    if (joined) return joined;
    const start = (): Promise<WaitResult> => this.#untilSettled(id);
    const wait = (turns ? turns.wait(start) : start()).finally(() => {
      waits.delete(id);
      this.#release(id);
    });
    waits.set(id, wait);
    return wait;
  }

  async cancel(id: string): Promise<CancelResult> {
    const result = await this.#step(`cancel ${id}`, { op: "cancel", id });
    this.#release(id);
    return result;
  }

  terminal<T extends HookwaitError>(error: T): T {
    return this.#engine.terminal ? standFor(error, this.#engine.terminal(error)) : error;
  }

  async #untilSettled(id: string): Promise<WaitResult> {
    // Read first: a target attached to a settled waiter would be called with nobody listening.
    let state = await this.#read(id);
    // Set once the waiter has no room for another target, so that no callback will come.
    let pollMs: number | undefined;
    for (let round = 0; "remainingMs" in state; round++) {
      const graceMs = this.#graceMs * (round + 1);
      const timeoutMs = Math.min(state.remainingMs + graceMs, pollMs ?? Infinity);
      const { target, sleep } = await this.#engine.listen(id, round, timeoutMs);
      const attached = target && !pollMs ? await this.#attach(id, target) : undefined;
      if (attached !== "full") {
        await this.#progress.turns?.stepsDone();
        // If it settled meanwhile, its callback is on the way: take it, or it would count as failed.
        await sleep(`hookwait wait ${id}`, attached === "settled" ? graceMs : timeoutMs);
      }
      if (attached === "full" || pollMs) pollMs = Math.min(2 * (pollMs ?? 500), LONGEST_POLL_MS);
      state = await this.#read(id);
    }
    return state.ok ? state : { ok: false, error: this.terminal(waitError(state.error)) };
  }

  /** Tells how the waiter was found. A full one has not taken the target. */
  async #attach(id: string, to: Target): Promise<"live" | "settled" | "full"> {
    const target = { ...to, omitEvent: true };
    try {
      const { settled } = await this.#step(`attach ${id}`, { op: "attach", id, target });
      return settled ? "settled" : "live";
    } catch (error) {
      if (error instanceof ApiError && error.code === "too_many_targets") return "full";
      throw error;
    }
  }

  /** An event can be larger than a step's result may be, so it comes in parts. */
  async #read(id: string): Promise<Result | { remainingMs: number }> {
    let text = "";
    for (;;) {
      const part = await this.#step(`read ${id}`, { op: "read", id, offset: text.length });
      if ("remainingMs" in part) return part;
      text += part.text;
      if (!part.more) return JSON.parse(text);
    }
  }

  async #step<C extends Call>(name: string, call: C): Promise<Answers[C["op"]]> {
    const { turns } = this.#progress;
    const start = (): Promise<Outcome> => this.#engine.step(`hookwait ${name}`, call);
    const outcome = await (turns ? turns.step(start) : start());
    if ("refusal" in outcome) throw refusalError(outcome.refusal);
    return outcome.answer as Answers[C["op"]];
  }

  /** Nothing would tell two such waiters apart, so a replay could hand each the other's event. */
  #claim(name: string): void {
    if (this.#progress.unkeyed.has(name)) {
      throw invalid(
        "This run has another open waiter with no match and no idempotencyKey, and a replay could " +
          "swap them. Give each its own idempotencyKey",
      );
    }
    this.#progress.unkeyed.set(name, undefined);
  }

  #release(id: string): void {
    for (const [name, holder] of this.#progress.unkeyed) {
      if (holder === id) this.#progress.unkeyed.delete(name);
    }
  }
}

/** What tells two waits apart. Runs in flight hold names made from the first two alone. */
function awaited({ match, filter, after, pick }: CreateOptions): unknown[] {
  return after === undefined && pick === undefined ? [match, filter] : [match, filter, after, pick];
}

/** FNV-1a, for a short step name. Web Crypto is asynchronous, which replay does not allow. */
function fingerprint(value: unknown): string {
  let hash = 0xcbf29ce484222325n;
  for (const character of stringify(value)) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(character.codePointAt(0) ?? 0)) * 0x100000001b3n);
  }
  return hash.toString(36);
}
