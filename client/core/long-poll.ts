/** Waiting outside an engine: requests that hookwait holds open until there is an answer. */

import { isTransient } from "./errors.ts";
import { pause } from "./pause.ts";
import { answerItems, handOver, type Item, isLast, type Question } from "./question.ts";
import type { WaiterApi } from "./waiter-api.ts";
import type { Waiter } from "./wire.ts";

const HOLD_MS = 25_000;
/** The pause between polls. It doubles while they end early, as they do when too many are held. */
const POLL_GAP_MS = 250;
const LONGEST_POLL_GAP_MS = 8_000;
/** How long past the waiter's expiry a wait keeps trying a deployment that is down. */
const OUTAGE_GRACE_MS = 5 * 60_000;

/** The question's answer, or undefined if it has none after `forMs`. */
export async function longPoll(
  api: WaiterApi,
  question: Question,
  forMs: number | undefined,
  signal: AbortSignal | undefined,
): Promise<Item[] | undefined> {
  const until = Date.now() + (forMs ?? Infinity);
  const { id, members, after } = question;
  const isPlain = !members && after === undefined;
  const read = (wait?: string): Promise<Waiter> =>
    api[isPlain ? "read" : "peek"](id, { query: { wait }, signal });

  async function answer(waiter: Waiter): Promise<Item[] | undefined> {
    if (!waiter.result && after === undefined) return undefined;
    const items: Item[] = [];
    for await (const item of answerItems(api, question, { seen: waiter, signal })) items.push(item);
    if (!isPlain && items.some(isLast)) await handOver(api, question);
    return items.length > 0 ? items : undefined;
  }

  async function poll(): Promise<Item[] | undefined> {
    const wait = `${Math.max(0, Math.min(HOLD_MS, until - Date.now()))}ms`;
    if (after === undefined) return answer(await read(wait));
    const { data, status } = await api.events(id, after, { query: { wait }, signal });
    return data.length > 0 ? data : status === "waiting" ? undefined : answer(first);
  }

  // The first read must succeed, so that a wrong URL is an error and not a silent wait.
  const first = await read();
  const giveUpAt = Math.min(until, Date.parse(first.expiresAt) + OUTAGE_GRACE_MS);
  const unlessTransient = (error: unknown): undefined => {
    if (!isTransient(error) || Date.now() > giveUpAt) throw error;
  };
  let items = await answer(first).catch(unlessTransient);
  for (let gapMs = POLL_GAP_MS; !items && Date.now() < until; ) {
    const askedAt = Date.now();
    items = await poll().catch(unlessTransient);
    if (Date.now() - askedAt > LONGEST_POLL_GAP_MS) gapMs = POLL_GAP_MS;
    const pauseMs = Math.min(gapMs * (0.75 + Math.random() / 2), until - Date.now());
    if (!items && pauseMs > 0) await pause(pauseMs, signal);
    gapMs = Math.min(2 * gapMs, LONGEST_POLL_GAP_MS);
  }
  return items;
}
