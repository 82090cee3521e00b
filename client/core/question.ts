/** What a wait asks of hookwait, and the items that answer it, in a script or on an engine. */

import { type WaiterApi, withEvent } from "./waiter-api.ts";
import type { GroupOutput, Result, StreamPage, Waiter } from "./wire.ts";

/** As many requests as a Worker may have open. */
export const REQUESTS_AT_ONCE = 6;

/** A group counts such a member as cancelled. */
const GONE = {
  ok: false,
  error: { name: "WebhookWaiterCancelledError", message: "The waiter has been erased or purged" },
} as const;

/** With no more than an `id`, it asks for that waiter's result. */
export interface Question {
  id: string;
  /** Of a group: also the results of the members that counted, or of all of them. */
  members?: "resumed" | "all";
  /** Of a stream: the events after this one, in place of the result. */
  after?: number;
}

/** A member's result, which follows its group's. */
export type MemberResult = Result & { member: string };

/** What follows a stream's last event. */
export type StreamEnd = { ok: true } | Extract<Result, { ok: false }>;

type StreamItem = StreamPage["data"][number];

/** A part of an answer. */
export type Item = Result | MemberResult | StreamItem | StreamEnd;

/**
 * Reads the answer to a question that has one, from its item `skip` on. The waiter is only peeked
 * at, so hookwait keeps it until `handOver`.
 */
export async function* answerItems(
  api: WaiterApi,
  { id, members, after }: Question,
  { skip = 0, seen, signal }: { skip?: number; seen?: Waiter; signal?: AbortSignal } = {},
): AsyncGenerator<Item> {
  if (after !== undefined) return yield* streamItems(api, id, after + skip, signal);
  const waiter = withEvent(seen ?? (await api.peek(id, { signal })));
  const result = waiter.result as Result;
  if (skip === 0) yield result;
  if (!members || !result.ok) return;

  const { resumed } = result.output as unknown as GroupOutput;
  const ids = members === "all" ? (waiter.members ?? []).map((it) => it.id) : resumed;
  const gone = new Set(waiter.members?.filter((it) => it.status === "gone").map((it) => it.id));
  // A member is kept until its group has been handed over, so it can be read again.
  const read = async (member: string): Promise<MemberResult> => {
    if (members === "all" && gone.has(member)) return { ...GONE, member };
    return { ...((await api.read(member, { signal })).result as Result), member };
  };
  for (let at = Math.max(0, skip - 1); at < ids.length; at += REQUESTS_AT_ONCE) {
    yield* await Promise.all(ids.slice(at, at + REQUESTS_AT_ONCE).map(read));
  }
}

async function* streamItems(
  api: WaiterApi,
  id: string,
  first: number,
  signal: AbortSignal | undefined,
): AsyncGenerator<Item> {
  for (let after = first; ; ) {
    const { data, status, hasMore } = await api.events(id, after, { signal });
    yield* data;
    after += data.length;
    if (hasMore) continue;
    if (status === "waiting") return;
    if (status === "resumed") return yield { ok: true };
    break;
  }
  yield (await api.peek(id, { signal })).result as StreamEnd;
}

/** Says that the whole answer has been taken, so that hookwait need not keep it. */
export function handOver(api: WaiterApi, { id, after }: Question): Promise<void> {
  return api.handOver(id, { isStream: after !== undefined });
}

/** Whether an answer that closes with `item` leaves nothing more to read of its waiter. */
export function isLast(item: Item): item is Exclude<Item, StreamItem> {
  return "ok" in item;
}
