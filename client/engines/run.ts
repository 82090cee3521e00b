/**
 * The deterministic half of every adapter: which steps a run's calls take. It reads no clock, draws
 * no random number and does no I/O, so an engine can replay it.
 */

import type { ApiOptions } from "../core/api.ts";
import { createBody, givenKey } from "../core/create-request.ts";
import { type HookwaitError, invalid, standFor } from "../core/errors.ts";
import { stringify } from "../core/json.ts";
import type { Item, Question } from "../core/question.ts";
import type { CreateOptions, Waiters } from "../core/waiter.ts";
import { type GroupRequest, type Operations, waiters } from "../core/waiter-methods.ts";
import type { CancelResult, CreatedWaiter } from "../core/wire.ts";
import { type Engine, takeStep } from "./engine.ts";
import { legacyWait } from "./legacy-wait.ts";
import type { PollOption } from "./polling.ts";
import { Watcher } from "./watcher.ts";

/** The alarm that sends a timeout's callback can be a minute late. */
const GRACE_SECONDS = 120;

/** The options of every adapter. */
export interface RunOptions extends PollOption {
  /** How long the engine's own timer outlasts the waiter. Default: 120. */
  graceSeconds?: number;
}

/** The options of an adapter whose callbacks go to a named engine, unless it polls. */
export type OrchestratorOptions = RunOptions & {
  /** This engine's name in the Worker's `ORCHESTRATORS`. */
  orchestrator?: string | undefined;
} & ({ orchestrator: string } | { poll: true | string });

/** What an adapter gives a run. */
export interface RunWebhooks {
  waiter: Waiters;
}

/** For each execution, its waiters on each deployment that it uses. */
const executions = new WeakMap<object, Map<string, RunWebhooks>>();

/**
 * Builds a run's `waiter` methods from the steps and sleeps of its engine. `execution` lasts as long
 * as this execution of the run's code. `connect` is called once for each deployment, which it numbers
 * from 0, since a run's waits must share their listener however often it asks for its waiters.
 */
export function runWebhooks(
  execution: object,
  options: RunOptions & ApiOptions,
  connect: (deployment: number) => Engine,
): RunWebhooks {
  const deployments = executions.get(execution) ?? new Map<string, RunWebhooks>();
  executions.set(execution, deployments);
  const name = JSON.stringify([options.baseURL, options.accessToken]);
  const known = deployments.get(name);
  if (known) return known;

  // Engines read a timeout of zero as none.
  const graceMs = Math.max(1, options.graceSeconds ?? GRACE_SECONDS) * 1_000;
  const suffix = deployments.size === 0 ? "" : ` of deployment ${deployments.size}`;
  const webhooks = { waiter: waiters(new Run(connect(deployments.size), graceMs, suffix)) };
  deployments.set(name, webhooks);
  return webhooks;
}

class Run implements Operations<object> {
  readonly #engine: Engine;
  readonly #graceMs: number;
  readonly #watcher: Watcher;
  /** Own-URL waiters without a key that have not been waited for: their ids, by step name. */
  readonly #unkeyed = new Map<string, string | undefined>();
  /** How many creates without a key have had each step name. */
  readonly #creates = new Map<string, number>();
  /** What this run has created. One that is its own has no global key. */
  readonly #created = new Map<string, { isOwn: boolean; isLegacy: boolean }>();
  readonly #groups = new Map<string, Promise<CreatedWaiter>>();
  readonly #legacyWaits = new Map<string, Promise<string>>();
  /** The cancels that follow the run's own cancellation, by waiter. */
  readonly #cleanUps = new Map<string, Promise<unknown>>();

  constructor(engine: Engine, graceMs: number, suffix: string) {
    this.#engine = engine;
    this.#graceMs = graceMs;
    this.#watcher = new Watcher(engine, graceMs, suffix);
  }

  readonly track = <T>(wait: Promise<T>): Promise<T> => this.#watcher.track(wait);

  readonly present = <T extends HookwaitError>(error: T): T =>
    this.#engine.terminal ? standFor(error, this.#engine.terminal(error)) : error;

  async create(endpointId: string, options: CreateOptions): Promise<CreatedWaiter> {
    const body = createBody(options);
    const given = givenKey(options);
    // Named by what it waits for, not by its turn, which parallel branches could swap on replay.
    const name = `create ${fingerprint([endpointId, given ?? awaited(options)])}`;
    const anonymous = this.#engine.replaysByName && !given && !options.match;
    if (anonymous) this.#claim(name);

    const isOwn = given?.scope !== "global";
    const scope = !given || given.scope === "global" ? [] : this.#engine.scopes[given.scope];
    const key = given?.key ?? this.#keyFor(name);
    const check = this.#engine.sampleTarget;
    try {
      const call = { op: "create", endpointId, body, key, scope, check, isOwn } as const;
      const created = await takeStep(this.#engine, name, call);
      this.#created.set(created.id, { isOwn, isLegacy: !created.format });
      if (anonymous) this.#unkeyed.set(name, created.id);
      return created;
    } catch (error) {
      if (anonymous) this.#unkeyed.delete(name);
      throw error;
    }
  }

  /** A repeat, as in a loop with `for`, takes no step. */
  async group(request: GroupRequest): Promise<CreatedWaiter> {
    const body = stringify(request);
    const step =
      this.#groups.get(body) ??
      takeStep(this.#engine, `group ${fingerprint(body)}`, { op: "group", body });
    this.#groups.set(body, step);
    const group = await step.catch((error) => {
      this.#groups.delete(body);
      throw error;
    });
    const isOwn = request.waiters.every((id) => this.#created.get(id)?.isOwn);
    this.#created.set(group.id, { isOwn, isLegacy: false });
    for (const id of request.waiters) this.#release(id);
    return group;
  }

  async ask(question: Question, forMs: number | undefined): Promise<Item[] | undefined> {
    const wait = this.#legacyWait(question, forMs) ?? this.#watcher.ask(question, forMs);
    let text: string | undefined;
    try {
      text = await (this.#engine.interruptible?.(wait) ?? wait);
    } catch (error) {
      if (this.#engine.isCancellation?.(error)) await this.#cleanUp(question.id);
      throw error;
    } finally {
      this.#release(question.id);
    }
    // Parsed for each caller, so that none sees what another does to its event.
    const lines = text?.trimEnd().split("\n");
    return lines?.map((line) => {
      const item: Item = JSON.parse(line);
      if ("member" in item) this.#watcher.answer({ id: item.member }, line);
      return item;
    });
  }

  async cancel(id: string): Promise<CancelResult> {
    const result = await takeStep(this.#engine, `cancel ${id}`, { op: "cancel", id });
    this.#release(id);
    return result;
  }

  /** Undefined unless 0.1.0 may have recorded steps for this wait. */
  #legacyWait(question: Question, forMs: number | undefined): Promise<string> | undefined {
    const { legacy } = this.#engine;
    const { id, members, after } = question;
    if (!legacy || members || after !== undefined || forMs !== undefined) return undefined;
    if (!(this.#created.get(id)?.isLegacy ?? legacy.hasWaited?.())) return undefined;
    const wait =
      this.#legacyWaits.get(id) ??
      legacyWait(this.#engine, legacy, id, this.#graceMs)
        .then((result) => JSON.stringify(result))
        .finally(() => this.#legacyWaits.delete(id));
    this.#legacyWaits.set(id, wait);
    return wait;
  }

  /** Waits for the other branches' cancels too, since the first branch to throw ends the run. */
  async #cleanUp(id: string): Promise<void> {
    const created = this.#created.get(id);
    if (created?.isOwn && !created.isLegacy && !this.#cleanUps.has(id)) {
      this.#cleanUps.set(id, this.cancel(id));
    }
    for (let count = -1; count !== this.#cleanUps.size; ) {
      count = this.#cleanUps.size;
      await Promise.allSettled(this.#cleanUps.values());
    }
  }

  #keyFor(name: string): string {
    const count = (this.#creates.get(name) ?? 0) + 1;
    this.#creates.set(name, count);
    return this.#engine.keyFor(`${name} ${count}`);
  }

  /** Nothing would tell two such waiters apart, so a replay could hand each the other's event. */
  #claim(name: string): void {
    if (this.#unkeyed.has(name)) {
      throw invalid(
        "This run has another open waiter with no match and no idempotencyKey, and a replay could " +
          "swap them. Give each its own idempotencyKey",
      );
    }
    this.#unkeyed.set(name, undefined);
  }

  #release(id: string): void {
    for (const [name, holder] of this.#unkeyed) {
      if (holder === id) this.#unkeyed.delete(name);
    }
  }
}

/** What tells two waits apart. Runs in flight hold names made from the first two alone. */
function awaited(options: CreateOptions): unknown[] {
  const { match, filter, after, pick, until, maxEvents, approval } = options;
  const more = [after, pick, until, maxEvents, approval];
  return more.every((it) => it === undefined) ? [match, filter] : [match, filter, ...more];
}

/** FNV-1a, for a short step name. Web Crypto is asynchronous, which replay does not allow. */
function fingerprint(value: unknown): string {
  let hash = 0xcbf29ce484222325n;
  for (const character of stringify(value)) {
    hash = BigInt.asUintN(64, (hash ^ BigInt(character.codePointAt(0) ?? 0)) * 0x100000001b3n);
  }
  return hash.toString(36);
}
