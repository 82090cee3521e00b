/** What a wait asks of hookwait, and the items that answer it, in a script or on an engine. */

import type { WaiterApi } from "./waiter-api.ts";
import type { GroupOutput, Result, StreamEvent, Waiter } from "./wire.ts";

/** As many requests as a Worker may have open. */
export const REQUESTS_AT_ONCE = 6;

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

/** A part of an answer. */
export type Item = Result | MemberResult | StreamEvent | StreamEnd;

/**
 * Reads the answer to a question that has one, from its item `skip` on. The waiter is only peeked
 * at, so hookwait keeps it until `api.handOver`.
 */
export async function* answerItems(
  api: WaiterApi,
  { id, members, after }: Question,
  { skip = 0, seen, signal }: { skip?: number; seen?: Waiter; signal?: AbortSignal } = {},
): AsyncGenerator<Item> {
  if (after !== undefined) return yield* streamItems(api, id, after + skip, signal);
  const waiter = seen ?? (await api.peek(id, { signal }));
  const result = waiter.result as Result;
  if (skip === 0) yield result;
  if (!members || !result.ok) return;

  const { resumed } = result.output as unknown as GroupOutput;
  const ids = members === "all" ? (waiter.members ?? []).map((it) => it.id) : resumed;
  // A member is kept for as long as its group is, so it can be read again.
  const read = async (member: string): Promise<MemberResult> => ({
    ...((await api.read(member, { signal })).result as Result),
    member,
  });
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
    const { data, status } = await api.events(id, after, { signal });
    yield* data;
    after += data.length;
    if (status === "waiting") return;
    if (data.length === 0) break;
  }
  const result = (await api.peek(id, { signal })).result as Result;
  yield result.ok ? { ok: true } : result;
}

/** Whether an answer that closes with `item` leaves nothing more to read of its waiter. */
export function isLast(item: Item): item is Exclude<Item, StreamEvent> {
  return "ok" in item;
}
