/** The waiter API as callers see it, the same in a script and on every engine. */

import type { WebhookEndpoint } from "./endpoint.ts";
import type { WaitError } from "./errors.ts";
import type { CheckedMatch, Match, Narrowed } from "./match.ts";
import type { CancelResult, CreatedWaiter, Output, Target } from "./wire.ts";

/** A key that makes a repeated create return the first waiter, and how far it reaches. */
export interface IdempotencyKey {
  key: string | string[];
  scope: "run" | "attempt" | "global";
}

/** Makes keys with a scope, for the `idempotencyKey` option. */
export const idempotencyKeys = {
  /** A key for one attempt of a run, or for every run. A plain string has the scope `"run"`. */
  create(key: string | string[], options?: { scope?: IdempotencyKey["scope"] }): IdempotencyKey {
    return { key, scope: options?.scope ?? "run" };
  },
};

/** What a waiter waits for, and for how long. */
export interface CreateOptions<TMatch = Match, TFilter = string> {
  /** Up to five paths and the value that each must have. Without it, the waiter gets its own URL. */
  match?: TMatch;
  /** Checked after `match`. */
  filter?: TFilter;
  /** A duration such as `"30m"`, or a date. 24 hours by default, 90 days at most. */
  timeout?: string | Date;
  /** Also takes a matching delivery that came up to this long before the waiter. 24 hours at most. */
  lookback?: string;
  /** A lookback that starts just after this delivery, such as the last wait's `deliveryId`. */
  after?: string;
  /** Which stored match `lookback` or `after` takes. Default: `"earliest"`. */
  pick?: "earliest" | "latest";
  tags?: string | string[];
  /** A repeat returns the first waiter, with its event if it has one. */
  idempotencyKey?: string | string[] | IdempotencyKey;
  idempotencyKeyTTL?: string;
  /** JSON of up to 4 KiB, echoed in callbacks. */
  context?: unknown;
  /** Where to send a callback once the waiter settles. Adapters attach their own. */
  resume?: Target;
}

declare const eventType: unique symbol;

/** A created waiter, to pass to `wait` or `cancel`. */
export interface WebhookWaiter<TEvent = unknown> {
  id: string;
  /** For a waiter without `match`: the URL to give the provider. */
  url?: string;
  expiresAt: Date;
  /** True when an earlier create with the same idempotency key made it. */
  isCached: boolean;
  /** Present if the start of its lookback's window had been dropped for room, and was not seen. */
  searchedSince?: Date;
  readonly [eventType]?: TEvent;
}

/** A waiter or its id. Only the waiter carries the event type. */
export type WaiterRef<TEvent = unknown> =
  Pick<WebhookWaiter<TEvent>, "id" | typeof eventType> | string;

/** How a wait ended: with an event, or with a timeout or cancellation. */
export type WaitResult<TEvent = unknown> =
  { ok: true; output: Output<TEvent> } | { ok: false; error: WaitError };

/** A wait in progress. Await it for the result, or `unwrap` it. */
export interface WaitPromise<TEvent = unknown> extends Promise<WaitResult<TEvent>> {
  /** The output, or the timeout or cancellation thrown as an error. */
  unwrap(): Promise<Output<TEvent>>;
}

type NoMatch = Record<never, never>;

/** The methods of `webhooks.waiter`. */
export interface Waiters<TWaitOptions extends unknown[] = []> {
  /** Call it before whatever makes the provider send the webhook. */
  create<TEvent, const TMatch extends Match = NoMatch, const TFilter extends string = string>(
    endpoint: WebhookEndpoint<TEvent> | string,
    options?: CreateOptions<TMatch & NoInfer<CheckedMatch<TEvent, TMatch>>, TFilter>,
  ): Promise<
    WebhookWaiter<Narrowed<TEvent, TMatch, TFilter>> &
      ([keyof TMatch] extends [never] ? { url: string } : unknown)
  >;
  /** Ends when a delivery matches, the waiter times out or it is cancelled. */
  wait<TEvent = unknown>(waiter: WaiterRef<TEvent>, ...options: TWaitOptions): WaitPromise<TEvent>;
  /** Fails the wait with `WebhookWaiterCancelledError`, unless the waiter has already settled. */
  cancel(waiter: WaiterRef): Promise<CancelResult>;
}

/** What `Waiters` is made from, with the event types left out. */
export interface Operations<TWaitOptions extends unknown[]> {
  create(endpointId: string, options: CreateOptions): Promise<CreatedWaiter>;
  wait(id: string, ...options: TWaitOptions): Promise<WaitResult>;
  cancel(id: string): Promise<CancelResult>;
}

/** Builds the typed `waiter` methods on the operations of a script or an engine. */
export function waiters<T extends unknown[]>(operations: Operations<T>): Waiters<T> {
  return {
    async create(endpoint: WebhookEndpoint | string, options: CreateOptions = {}) {
      const created = await operations.create(idOf(endpoint), options);
      const { id, url, expiresAt, isCached, searchedSince } = created;
      return {
        id,
        ...(url ? { url } : {}),
        expiresAt: new Date(expiresAt),
        isCached,
        ...(searchedSince ? { searchedSince: new Date(searchedSince) } : {}),
      };
    },
    wait(waiter: WaiterRef, ...options: T) {
      // A new promise each time, as two callers may share one wait.
      const result = operations.wait(idOf(waiter), ...options).then((settled) => settled);
      return Object.assign(result, { unwrap: () => result.then(unwrap) });
    },
    cancel: (waiter: WaiterRef) => operations.cancel(idOf(waiter)),
  } as Waiters<T>;
}

/** Anything else is passed on, to be refused where errors take the engine's form. */
function idOf(reference: { id: string } | string): string {
  return typeof reference === "string" ? reference : reference?.id;
}

function unwrap(result: WaitResult): Output {
  if (result.ok) return result.output;
  throw result.error;
}
