/**
 * The step in which a run looks at its waits. It finds which have an answer, and in what order,
 * and attaches the run to the rest. The engine records that, so a replay finds the same.
 */

import { ApiError, type Refusal } from "../core/errors.ts";
import { type Question, REQUESTS_AT_ONCE } from "../core/question.ts";
import type { WaiterApi } from "../core/waiter-api.ts";
import type { Target, Waiter } from "../core/wire.ts";
import { type Outcome, outcomeOf } from "./outcome.ts";
import { type Page, readPage } from "./page.ts";

/** One wait to look at. */
export interface Asked {
  key: string;
  question: Question;
  /** Its `for`, until a look has turned that into the time `until`. */
  forMs?: number | undefined;
  until?: number | undefined;
  /** Present if the waiter lacks the run's target. It may have an earlier one, which is spent. */
  attach?: { replaces?: Target | undefined } | undefined;
}

/** What a look is given. */
export interface LookRequest {
  waits: Asked[];
  target?: Target | undefined;
  /** The sleeps whose ends this look follows. */
  woken: number[];
}

/** A wait that goes on. */
export interface Live {
  key: string;
  expiresAt: number;
  until?: number | undefined;
  /** What came of attaching. A full waiter has no room for another target. */
  attached?: "yes" | "full" | undefined;
}

/** What a look found, with what it was given that a replay must know. */
export interface Look extends Omit<LookRequest, "waits"> {
  now: number;
  refused: { key: string; refusal: Refusal }[];
  /** The waits that have an answer, in the order that their waiters ended. */
  ready: string[];
  /** The start of the first one's answer, which saves it a step. */
  page?: Outcome<Page>;
  /** The waits whose `for` has passed. */
  lapsed: string[];
  live: Live[];
}

/** A question's state at one moment. */
interface Sighting {
  waiter: Waiter;
  /** When its answer came, if it has. A stream's events go ahead of every ending. */
  readyAt?: number;
  attached?: Live["attached"];
}

/** Makes the look's requests. */
export async function look(api: WaiterApi, { waits, target, woken }: LookRequest): Promise<Look> {
  const began = Date.now();
  const untilOf = ({ until, forMs }: Asked): number | undefined =>
    until ?? (forMs === undefined ? undefined : began + forMs);
  const hasLapsed = (wait: Asked): boolean => (untilOf(wait) ?? Infinity) <= began;
  const found = new Map<Asked, Outcome<Sighting>>();
  const sightingOf = (wait: Asked): Sighting | undefined => {
    const outcome = found.get(wait);
    return outcome && "answer" in outcome ? outcome.answer : undefined;
  };
  const isReady = (wait: Asked): boolean => sightingOf(wait)?.readyAt !== undefined;

  // Peek first: a target attached to a waiter that has ended would be called for nothing.
  await forEach(waits, async (wait) => found.set(wait, await outcomeOf(see(api, wait.question))));
  // The peeks were not at one moment, so one that was live then may have ended first after all.
  const mustSeeAgain = waits.some(isReady);
  const unanswered = waits.filter((wait) => sightingOf(wait) && !isReady(wait));
  await forEach(unanswered, async (wait) => {
    if (target && wait.attach && !hasLapsed(wait)) {
      found.set(wait, await outcomeOf(attach(api, wait.question, target, wait.attach.replaces)));
    } else if (mustSeeAgain) {
      found.set(wait, await outcomeOf(see(api, wait.question)));
    }
  });

  const result: Look = { now: 0, target, woken, refused: [], ready: [], lapsed: [], live: [] };
  for (const [wait, outcome] of found) {
    const { key } = wait;
    if ("refusal" in outcome) result.refused.push({ key, refusal: outcome.refusal });
    else if (isReady(wait)) continue;
    else if (hasLapsed(wait)) result.lapsed.push(key);
    else {
      const { waiter, attached } = outcome.answer;
      const expiresAt = Date.parse(waiter.expiresAt);
      result.live.push({ key, expiresAt, until: untilOf(wait), attached });
    }
  }
  const readyAt = (wait: Asked): number => sightingOf(wait)?.readyAt ?? 0;
  const ready = waits.filter(isReady).sort((a, b) => readyAt(a) - readyAt(b));
  result.ready = ready.map(({ key }) => key);
  if (ready[0]) {
    const seen = sightingOf(ready[0])?.waiter;
    result.page = await outcomeOf(readPage(api, ready[0].question, undefined, seen));
  }
  return { ...result, now: Date.now() };
}

/** Peeks at a question, unless its waiter has just been `read`. */
export async function see(api: WaiterApi, question: Question, read?: Waiter): Promise<Sighting> {
  const { id, after } = question;
  const waiter = read ?? (await api.peek(id));
  // If it is no stream, the read of its events is refused and says so.
  if (after !== undefined && (waiter.stream?.eventCount ?? Infinity) > after) {
    return { waiter, readyAt: 0 };
  }
  return waiter.result ? { waiter, readyAt: Date.parse(waiter.settledAt as string) } : { waiter };
}

async function attach(
  api: WaiterApi,
  question: Question,
  target: Target,
  replaces: Target | undefined,
): Promise<Sighting> {
  try {
    const waiter = await api.attach(question.id, target, replaces);
    return { ...(await see(api, question, waiter)), attached: "yes" };
  } catch (error) {
    if (!(error instanceof ApiError && error.code === "too_many_targets")) throw error;
    return { ...(await see(api, question)), attached: "full" };
  }
}

async function forEach<T>(items: T[], work: (item: T) => Promise<unknown>): Promise<void> {
  for (let at = 0; at < items.length; at += REQUESTS_AT_ONCE) {
    await Promise.all(items.slice(at, at + REQUESTS_AT_ONCE).map(work));
  }
}
