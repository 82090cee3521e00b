/** The waiter API as callers see it, the same in a script and on every engine. */

import type { WebhookEndpoint } from "./endpoint.ts";
import type { WaitError } from "./errors.ts";
import type { CheckedMatch, Match, Narrowed } from "./match.ts";
import type { OfEvent } from "./sources.ts";
import type { CancelResult, Decision, GroupOutput, Output, StreamEvent, Target } from "./wire.ts";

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
export interface CreateOptions<TMatch = Match, TFilter = string, TChoice = string> {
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
  /** Makes a stream, which takes every match up to and including the first that passes this. */
  until?: string;
  /** Makes a stream that ends with this many events. 1,000 at most. */
  maxEvents?: number;
  /** On an `approval` endpoint: what the page at the waiter's `url` asks. */
  approval?: {
    title: string;
    description?: string;
    choices: readonly TChoice[];
    comment?: boolean;
  };
  tags?: string | string[];
  /** A repeat returns the first waiter, with its event if it has one. */
  idempotencyKey?: string | string[] | IdempotencyKey;
  idempotencyKeyTTL?: string;
  /** JSON of up to 4 KiB, echoed in callbacks. */
  context?: unknown;
  /** Where to send a callback once the waiter settles. Adapters attach their own. */
  resume?: Target;
}

/** A created waiter, to pass to `wait` or `cancel`. */
export interface WebhookWaiter<TEvent = unknown> extends OfEvent<TEvent> {
  id: string;
  /** For a waiter without `match`: the URL to give the provider. */
  url?: string;
  expiresAt: Date;
  /** True when an earlier create with the same idempotency key made it. */
  isCached: boolean;
  /** Present if the start of its lookback's window had been dropped for room, and was not seen. */
  searchedSince?: Date;
}

/** A waiter or its id. Only the waiter carries the event type. */
export type WaiterRef<TEvent = unknown> = ({ id: string } & OfEvent<TEvent>) | string;

/** A created group. Its id works wherever a waiter's does. */
export interface WebhookGroup {
  id: string;
  isGroup: true;
}

/** What becomes of a group's members that still wait when it ends. */
export interface RestOption {
  /** Default: `"cancel"`. */
  rest?: "cancel" | "keep";
}

/** When a group ends, and whom it tells. */
export interface GroupOptions
  extends RestOption,
    Pick<CreateOptions, "tags" | "context" | "resume"> {
  /** How many members must resume. `"settled"`: all must end, in any way. */
  waitFor: "any" | "all" | "settled" | number;
}

/** How a wait ended, with any kind of output. */
export type Ended<TOutput> = { ok: true; output: TOutput } | { ok: false; error: WaitError };

/** How a wait ended: with an event, or with a timeout or cancellation. */
export type WaitResult<TEvent = unknown> = Ended<Output<TEvent>>;

/** What a wait with `for` gives once that time has passed. */
export interface Pending {
  pending: true;
}

/** The option that limits one wait, and not its waiter. */
export interface ForOption {
  /** A duration such as `"1h"`, after which the wait gives `{ pending: true }`. */
  for?: string | undefined;
}

/** `T`, or also `Pending` if the options have a `for`. Testing `pending` tells them apart. */
type Within<TOptions, T> = "for" extends keyof TOptions
  ? Pending | (T & ("pending" extends keyof T ? unknown : { pending?: undefined }))
  : T;

/** A wait in progress. Await it for the result, or `unwrap` it. */
export interface WaitPromise<TOutput, TOptions = None>
  extends Promise<Within<TOptions, Ended<TOutput>>> {
  /** The output, or the timeout or cancellation thrown as an error. */
  unwrap(): Promise<Within<TOptions, TOutput>>;
}

type None = Record<never, never>;

/** Waiters to wait for together: a list, or an object whose keys name them. */
export type Members = readonly WaiterRef[] | Readonly<Record<string, WaiterRef>>;

type OutputOf<TMember> = TMember extends WebhookGroup
  ? GroupOutput
  : Output<TMember extends OfEvent<infer TEvent> ? TEvent : unknown>;

/** A member that resumed, and its key or its index. Testing `key` narrows `output`. */
export type Winner<T> = T extends readonly unknown[]
  ? { key: number; output: OutputOf<T[number]> }
  : { [K in keyof T]: { key: K; output: OutputOf<T[K]> } }[keyof T];

type Outputs<T> = { -readonly [K in keyof T]: OutputOf<T[K]> };
type Results<T> = { -readonly [K in keyof T]: Ended<OutputOf<T[K]>> };

/** Options of type `T`, in which a misspelt one is an error though `TGiven` is inferred. */
type Exactly<TGiven, T> = TGiven & Record<Exclude<keyof TGiven, keyof T>, never>;

/** The methods of `webhooks.waiter`. Each wait also takes the options `TMore`. */
export interface Waiters<TMore = None, TWait = ForOption & TMore, TGroup = TWait & RestOption> {
  /** Call it before whatever makes the provider send the webhook. */
  create<
    TEvent,
    const TMatch extends Match = None,
    const TFilter extends string = string,
    const TChoice extends string = never,
  >(
    endpoint: WebhookEndpoint<TEvent> | string,
    options?: CreateOptions<TMatch & NoInfer<CheckedMatch<TEvent, TMatch>>, TFilter, TChoice>,
  ): Promise<
    WebhookWaiter<
      [TChoice] extends [never] ? Narrowed<TEvent, TMatch, TFilter> : Decision & { choice: TChoice }
    > &
      ([keyof TMatch] extends [never] ? { url: string } : unknown)
  >;
  /** Ends when the group does, with the ids of the members that counted. */
  wait<TOptions extends TWait | None = None>(
    group: WebhookGroup,
    options?: Exactly<TOptions, TWait> & TWait,
  ): WaitPromise<GroupOutput, TOptions>;
  /** Ends when a delivery matches, the waiter times out or it is cancelled. */
  wait<TEvent = unknown>(
    waiter: WaiterRef<TEvent>,
    options?: TMore & { for?: undefined },
  ): WaitPromise<Output<TEvent>>;
  /** The same, or `{ pending: true }` once `for` has passed. The waiter then stays live. */
  wait<TEvent = unknown>(
    waiter: WaiterRef<TEvent>,
    options: TWait,
  ): WaitPromise<Output<TEvent>, ForOption>;
  /** The first member to resume. Throws the timeout or cancellation once none can. */
  any<const T extends Members, TOptions extends TGroup | None = None>(
    waiters: T,
    options?: Exactly<TOptions, TGroup> & TGroup,
  ): Promise<Within<TOptions, Winner<T>>>;
  /** The first `count` members to resume, in that order. Throws once too few can. */
  some<const T extends Members, TOptions extends TGroup | None = None>(
    waiters: T,
    count: number,
    options?: Exactly<TOptions, TGroup> & TGroup,
  ): Promise<Within<TOptions, Winner<T>[]>>;
  /** Every member's output. Throws once one of them times out or is cancelled. */
  all<const T extends Members, TOptions extends TGroup | None = None>(
    waiters: T,
    options?: Exactly<TOptions, TGroup> & TGroup,
  ): Promise<Within<TOptions, Outputs<T>>>;
  /** Every member's result, however it ended. */
  allSettled<const T extends Members, TOptions extends TGroup | None = None>(
    waiters: T,
    options?: Exactly<TOptions, TGroup> & TGroup,
  ): Promise<Within<TOptions, Results<T>>>;
  /** Makes a group without waiting for it, for a callback or for another run. */
  group(waiters: readonly WaiterRef[], options: GroupOptions): Promise<WebhookGroup>;
  /** A stream's events as they come. If it times out or is cancelled, that is thrown after them. */
  events<TEvent = unknown>(
    waiter: WaiterRef<TEvent>,
    options?: TMore & { after?: number },
  ): AsyncGenerator<StreamEvent<TEvent>, void>;
  /** Fails the wait with `WebhookWaiterCancelledError`, unless the waiter has already settled. */
  cancel(waiter: WaiterRef): Promise<CancelResult>;
}
