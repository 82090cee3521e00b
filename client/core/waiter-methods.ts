/** Builds the `waiter` methods from four operations, which a script or an engine supplies. */

import { milliseconds } from "./duration.ts";
import type { WebhookEndpoint } from "./endpoint.ts";
import { eventErased, HookwaitError, invalid, waitError } from "./errors.ts";
import { type Item, isLast, type MemberResult, type Question } from "./question.ts";
import type {
  CreateOptions,
  ForOption,
  GroupOptions,
  Members,
  Pending,
  RestOption,
  WaiterRef,
  Waiters,
  WaitResult,
} from "./waiter.ts";
import type { CancelResult, CreatedWaiter, Output, Result } from "./wire.ts";

/** The body of a group's create, less its key. */
export type GroupRequest = GroupOptions & { waiters: string[] };

/** What `Waiters` is made from, with the event types left out. */
export interface Operations<TMore> {
  create(endpointId: string, options: CreateOptions): Promise<CreatedWaiter>;
  group(request: GroupRequest): Promise<CreatedWaiter>;
  /** Waits for the answer. Gives undefined if there is none after `forMs`. */
  ask(question: Question, forMs: number | undefined, more: TMore): Promise<Item[] | undefined>;
  cancel(id: string): Promise<CancelResult>;
  /** Gives an error the form in which a caller gets it. */
  present?<T extends HookwaitError>(error: T): T;
  /** Sees each wait's promise, and gives the one that the caller gets. */
  track?<T>(wait: Promise<T>): Promise<T>;
}

/** A member's key or index, and its id. */
type Entry = [key: string | number, id: string];

/** The typed methods. */
export function waiters<TMore>(operations: Operations<TMore>): Waiters<TMore> {
  const { present = (error) => error, track = (wait) => wait } = operations;
  type Options = TMore & ForOption & RestOption;

  const presenting = <T>(work: () => Promise<T>): Promise<T> =>
    work().catch((error) => {
      throw error instanceof HookwaitError ? present(error) : error;
    });
  const waiting = <T>(work: () => Promise<T>): Promise<T> => track(presenting(work));
  const resultOf = (result: Result): WaitResult =>
    result.ok
      ? { ok: true, output: result.output }
      : { ok: false, error: present(waitError(result.error)) };

  /** Waits for a group of the members, and gives `arrange` the results that it was to read. */
  function together<T>(
    members: Members,
    waitFor: GroupOptions["waitFor"],
    given: Options | undefined,
    arrange: (entries: Entry[], results: Map<string, WaitResult>) => T,
  ): Promise<T | Pending> {
    const options = given ?? ({} as Options);
    return waiting(async () => {
      const forMs = limitOf(options);
      const entries = entriesOf(members);
      const isEvery = waitFor === "all" || waitFor === "settled";
      if (isEvery && entries.length === 0) return arrange([], new Map());
      const ids = [...new Set(entries.map(([, id]) => id))];
      const { id } = await operations.group({ waiters: ids, waitFor, rest: options.rest });
      const question = { id, members: waitFor === "settled" ? "all" : "resumed" } as const;
      const items = await operations.ask(question, forMs, options);
      if (!items) return { pending: true };
      const [outcome, ...results] = items as [Result, ...MemberResult[]];
      if (!outcome.ok) throw waitError(outcome.error);
      return arrange(entries, new Map(results.map((it) => [it.member, resultOf(it)])));
    });
  }

  return {
    create: (endpoint: WebhookEndpoint | string, options: CreateOptions = {}) =>
      presenting(async () => {
        const created = await operations.create(idOf(endpoint), options);
        const { id, url, expiresAt, isCached, searchedSince } = created;
        return {
          id,
          ...(url ? { url } : {}),
          expiresAt: new Date(expiresAt),
          isCached,
          ...(searchedSince ? { searchedSince: new Date(searchedSince) } : {}),
        };
      }),
    wait(waiter: WaiterRef, options = {} as Options) {
      const result = waiting(async (): Promise<WaitResult | Pending> => {
        const items = await operations.ask({ id: idOf(waiter) }, limitOf(options), options);
        return items ? resultOf(items[0] as Result) : { pending: true };
      });
      return Object.assign(result, {
        unwrap: () => result.then((it) => ("pending" in it ? it : unwrap(it))),
      });
    },
    any: (members: Members, options?: Options) =>
      together(members, "any", options, (entries, results) => winners(entries, results)[0]),
    some: (members: Members, count: number, options?: Options) =>
      together(members, count, options, winners),
    all: (members: Members, options?: Options) =>
      together(members, "all", options, (entries, results) =>
        shaped(members, entries, (id) => unwrap(results.get(id) as WaitResult)),
      ),
    allSettled: (members: Members, options?: Options) =>
      together(members, "settled", options, (entries, results) =>
        shaped(members, entries, (id) => results.get(id)),
      ),
    group: (members: WaiterRef[], options: GroupOptions) =>
      presenting(async () => {
        const ids = entriesOf(members).map(([, id]) => id);
        return { id: (await operations.group({ ...options, waiters: ids })).id, isGroup: true };
      }),
    async *events(waiter: WaiterRef, options = {} as TMore & { after?: number }) {
      for (let after = options.after ?? 0; ; ) {
        const ask = async () =>
          operations.ask({ id: idOf(waiter), after: eventNumber(after) }, undefined, options);
        for (const item of (await waiting(ask)) ?? []) {
          if (isLast(item)) {
            if (item.ok) return;
            throw present(waitError(item.error));
          }
          if (item.eventErased) throw present(eventErased(`Event ${item.n} of ${idOf(waiter)}`));
          after = item.n;
          yield item;
        }
      }
    },
    cancel: (waiter: WaiterRef) => presenting(async () => operations.cancel(idOf(waiter))),
  } as Waiters<TMore>;
}

function idOf(reference: { id: string } | string): string {
  const id = typeof reference === "string" ? reference : reference?.id;
  if (typeof id !== "string") throw invalid(`${String(reference)} is not an id, and has none`);
  return id;
}

/** Counts are added to it, and the text "3" would become "30" and pass over events. */
function eventNumber(after: number): number {
  if (Number.isSafeInteger(after) && after >= 0) return after;
  const found = typeof after === "number" ? after : `a ${typeof after}`;
  throw invalid(`after must be an event's n, a whole number, but is ${found}`);
}

function limitOf(options: ForOption): number | undefined {
  return options.for === undefined ? undefined : milliseconds("for", options.for);
}

function entriesOf(members: Members): Entry[] {
  if (Array.isArray(members)) return members.map((member, index) => [index, idOf(member)]);
  if (Object.prototype.toString.call(members) !== "[object Object]") {
    throw invalid("Pass the waiters as a list, or as an object whose keys name them");
  }
  return Object.entries(members).map(([key, member]) => [key, idOf(member)]);
}

/** The members that counted, in their order. */
function winners(
  entries: Entry[],
  results: Map<string, WaitResult>,
): { key: Entry[0] | undefined; output: Output }[] {
  const keys = new Map(entries.toReversed().map(([key, id]) => [id, key]));
  return [...results].map(([id, result]) => ({ key: keys.get(id), output: unwrap(result) }));
}

/** A value for each member, in a list or an object as the members were given. */
function shaped<T>(members: Members, entries: Entry[], value: (id: string) => T): object {
  if (Array.isArray(members)) return entries.map(([, id]) => value(id));
  return Object.fromEntries(entries.map(([key, id]) => [key, value(id)]));
}

function unwrap(result: WaitResult): Output {
  if (result.ok) return result.output;
  throw result.error;
}
