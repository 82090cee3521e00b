/**
 * All the waits of a run, behind one listener. The run looks at them in a step, hands out what
 * has ended, and sleeps for the rest. It reads no clock and does no I/O, so an engine can replay it.
 *
 * Looks are numbered, and waits end only in the order that looks record. That is why a
 * `Promise.race` has the same winner on replay, in whatever order the engine replays other steps.
 *
 * A callback only wakes the run. No engine checks a callback's signature, and each can deliver one
 * twice, early or late; none of that can change a result that is read from hookwait.
 */

import { refusalError } from "../core/errors.ts";
import type { Question } from "../core/question.ts";
import type { Target } from "../core/wire.ts";
import { Demand } from "./demand.ts";
import { type Engine, takeStep } from "./engine.ts";
import type { Asked, Live, Look } from "./look.ts";
import { answerOf, type Outcome } from "./outcome.ts";
import type { Page } from "./page.ts";
import { pollPauseMs, SHORTEST_PAUSE_MS } from "./polling.ts";
import { withResolvers } from "./promises.ts";

/** Past this many waits, a callback has the run look only at the waiter that it names. */
const LOOK_AT_ALL_UP_TO = 32;
/** Enough for a result to reach the code that awaits it. After 100, Inngest stops the function. */
const TICKS_TO_REACT = 32;

/** An open wait. Every field but the first three is set from a look's record alone. */
interface Wait {
  question: Question;
  forMs: number | undefined;
  /** An answer's text, or undefined once `for` has passed. */
  end: PromiseWithResolvers<string | undefined>;
  until?: number | undefined;
  /** When to look again, if no callback has come. Absent while a look is due. */
  wakeAt?: number;
}

/** A sleep whose end no look has followed yet. */
interface Sleep {
  wakeAt: number;
  ended?: { callers: string[] | undefined };
}

/** Drives the waits that one execution has on one deployment. */
export class Watcher {
  readonly #engine: Engine;
  readonly #graceMs: number;
  /** Added to step names, to tell them from those for another deployment. */
  readonly #suffix: string;
  readonly #demand = new Demand(() => this.#drive());
  readonly #waits = new Map<string, Wait>();
  /** By subject. hookwait may drop a result that has been read, so none is read twice. */
  readonly #answers = new Map<string, string>();
  /** By waiter: the target that it has, or that it has no room for one. */
  readonly #reach = new Map<string, { target?: Target | undefined; isFull?: true }>();
  /** By subject: when the run began to poll for it. */
  readonly #polledSince = new Map<string, number>();
  /** By the number of the look that came before it. */
  readonly #sleeps = new Map<number, Sleep>();
  readonly #counts = new Map<string, number>();
  #looks = 0;
  #isDriving = false;
  /** The last look left waits that nothing needed, and no sleep was begun for them. */
  #isParked = false;
  #onAsk: (() => void) | undefined;

  constructor(engine: Engine, graceMs: number, suffix: string) {
    this.#engine = engine;
    this.#graceMs = graceMs;
    this.#suffix = suffix;
    engine.watchDemand?.(() => this.#demand.isAnyNeeded);
  }

  /** The text of the answer, with a line for each item, or undefined if `forMs` passes first. */
  async ask(question: Question, forMs: number | undefined): Promise<string | undefined> {
    const subject = subjectOf(question);
    const known = this.#answers.get(subject);
    if (known !== undefined) return known;
    const key = forMs === undefined ? subject : this.#numbered(`${subject}\n${forMs}`);
    const wait = this.#waits.get(key) ?? { question, forMs, end: withResolvers() };
    this.#waits.set(key, wait);
    this.#onAsk?.();
    this.#drive();
    return wait.end.promise;
  }

  /** Ends every wait for `question`, now and from now on. */
  answer(question: Question, text: string): void {
    const subject = subjectOf(question);
    this.#answers.set(subject, text);
    for (const [key, wait] of this.#waits) {
      if (subjectIn(key) === subject && this.#waits.delete(key)) wait.end.resolve(text);
    }
  }

  /** The promise to give the caller of a wait. */
  track<T>(wait: Promise<T>): Promise<T> {
    return this.#engine.parksLosers ? this.#demand.track(wait) : wait;
  }

  get #isNeeded(): boolean {
    return !this.#engine.parksLosers || this.#demand.isAnyNeeded;
  }

  get #isLookDue(): boolean {
    if (this.#waits.size === 0) return false;
    const hasNews =
      this.#isParked ||
      [...this.#sleeps.values()].some(({ ended }) => ended) ||
      [...this.#waits.values()].some(({ wakeAt }) => wakeAt === undefined);
    return hasNews && this.#isNeeded;
  }

  #drive(): void {
    if (this.#isDriving) return;
    this.#isDriving = true;
    void this.#lookWhileDue();
  }

  async #lookWhileDue(): Promise<void> {
    try {
      // Waits that are called together share a look.
      await letCodeReact();
      while (this.#isLookDue) {
        const number = ++this.#looks;
        const name = `look ${number}${this.#suffix}`;
        const look = await takeStep(this.#engine, name, { op: "look", ...this.#request() });
        await this.#follow(look);
        await letCodeReact();
        this.#sleep(number, look);
      }
    } catch (error) {
      this.#fail(error);
    }
    this.#isDriving = false;
  }

  #request(): { waits: Asked[]; target: Target | undefined; woken: number[] } {
    const listener = this.#engine.listen();
    const target = listener && { ...listener, omitEvent: true };
    const ended = [...this.#sleeps].filter(([, sleep]) => sleep.ended);
    const callers = ended.map(([, sleep]) => sleep.ended?.callers);
    const isForAll =
      this.#waits.size <= LOOK_AT_ALL_UP_TO || this.#isParked || callers.includes(undefined);
    const called = new Set(callers.flat());

    const waits: Asked[] = [];
    for (const [key, { question, forMs, until, wakeAt }] of this.#waits) {
      const reach = this.#reach.get(question.id);
      const isAttached = JSON.stringify(reach?.target) === JSON.stringify(target);
      const attach = isAttached || reach?.isFull ? undefined : { replaces: reach?.target };
      if (isForAll || attach || wakeAt === undefined || called.has(question.id)) {
        waits.push({ key, question, forMs, until, attach });
      }
    }
    return { waits, target, woken: ended.map(([number]) => number) };
  }

  /** Acts on a look's record, which on replay may name waits that have yet to be called. */
  async #follow(look: Look): Promise<void> {
    const { refused, ready, lapsed, live } = look;
    const isCalled = (key: string): boolean =>
      this.#waits.has(key) || this.#answers.has(subjectIn(key));
    const keys = [...ready, ...lapsed, ...[...refused, ...live].map(({ key }) => key)];
    while (!keys.every(isCalled)) {
      await new Promise<void>((resolve) => {
        this.#onAsk = resolve;
      });
    }

    for (const number of look.woken) this.#sleeps.delete(number);
    for (const each of live) this.#goOn(each, look);
    for (const { key, refusal } of refused) this.#take(key)?.end.reject(refusalError(refusal));
    await this.#readInOrder(ready, look.page);
    for (const key of lapsed) this.#take(key)?.end.resolve(undefined);
  }

  /** The code behind one answer runs before the next is read, and may have no use for it then. */
  async #readInOrder(keys: string[], firstPage: Look["page"]): Promise<void> {
    for (const key of keys) delete this.#waits.get(key)?.wakeAt;
    for (const [index, key] of keys.entries()) {
      if (index > 0) await letCodeReact();
      if (index > 0 && !this.#isNeeded) return;
      await this.#read(key, index === 0 ? firstPage : undefined);
    }
  }

  #goOn({ key, expiresAt, until, attached }: Live, { now, target }: Look): void {
    const wait = this.#waits.get(key);
    if (!wait) return;
    const reach = this.#reach.get(wait.question.id) ?? {};
    this.#reach.set(wait.question.id, reach);
    if (attached === "yes") reach.target = target;
    if (attached === "full") reach.isFull = true;
    const isPolled = reach.isFull || this.#engine.polling;
    wait.until = until;
    wait.wakeAt = Math.min(
      Math.max(expiresAt, now) + this.#graceMs,
      isPolled ? this.#nextPoll(subjectIn(key), now, expiresAt) : Infinity,
      until ?? Infinity,
    );
  }

  #nextPoll(subject: string, now: number, expiresAt: number): number {
    const since = this.#polledSince.get(subject) ?? now;
    this.#polledSince.set(subject, since);
    return now + pollPauseMs({ since, now, expiresAt }, this.#engine.polling);
  }

  async #read(key: string, first: Outcome<Page> | undefined): Promise<void> {
    const question = this.#waits.get(key)?.question;
    if (!question) return;
    const name = `page of ${subjectIn(key)}`;
    try {
      let page = first
        ? answerOf(first)
        : await takeStep(this.#engine, name, { op: "page", question });
      let { text } = page;
      while (page.next) {
        page = await takeStep(this.#engine, name, { op: "page", question, from: page.next });
        text += page.text;
      }
      this.answer(question, text);
    } catch (error) {
      if (this.#engine.isCancellation?.(error)) throw error;
      this.#take(key)?.end.reject(error);
    }
  }

  #sleep(number: number, { now, target }: Look): void {
    const waits = [...this.#waits.values()].filter((wait) => wait.wakeAt !== undefined);
    this.#isParked = waits.length > 0 && !this.#isNeeded;
    if (waits.length === 0 || this.#isParked) return;

    const wakeAt = waits.reduce(
      (soonest, wait) => Math.min(soonest, wait.wakeAt ?? soonest),
      Infinity,
    );
    const ms = Math.max(SHORTEST_PAUSE_MS, wakeAt - now);
    // One that is open will do, unless it ends much too late.
    const latest = wakeAt + Math.min(ms / 10, 60_000);
    const canShare = target || this.#engine.polling;
    if (canShare && [...this.#sleeps.values()].some((open) => open.wakeAt <= latest)) return;

    const sleep: Sleep = { wakeAt };
    this.#sleeps.set(number, sleep);
    const questions = waits.map(({ question }) => question);
    this.#engine.sleep(`hookwait sleep ${number}${this.#suffix}`, ms, questions).then(
      (callers) => {
        sleep.ended = { callers };
        this.#drive();
      },
      (error) => {
        this.#sleeps.delete(number);
        this.#fail(error);
      },
    );
  }

  #fail(error: unknown): void {
    for (const key of this.#waits.keys()) this.#take(key)?.end.reject(error);
  }

  #take(key: string): Wait | undefined {
    const wait = this.#waits.get(key);
    this.#waits.delete(key);
    return wait;
  }

  /** Tells a wait from earlier ones just like it. */
  #numbered(key: string): string {
    const count = (this.#counts.get(key) ?? 0) + 1;
    this.#counts.set(key, count);
    return `${key} ${count}`;
  }
}

/** The same for questions that have the same answer. It is the first line of a wait's key. */
function subjectOf({ id, members, after }: Question): string {
  return [encodeURIComponent(id), members, after].filter((part) => part !== undefined).join(" ");
}

function subjectIn(key: string): string {
  return key.split("\n", 1)[0] as string;
}

/** A timer would be a step on Temporal, and would end the function's turn on Inngest. */
async function letCodeReact(): Promise<void> {
  for (let tick = 0; tick < TICKS_TO_REACT; tick++) await undefined;
}
