/**
 * What the API and its callbacks send: the generated types, and what a JSON Schema cannot say.
 * Dates are ISO 8601 strings.
 */

import type * as api from "./generated/api.ts";

export type {
  Alert,
  AlertKind,
  Callback,
  CallbackType,
  Caller,
  Cancellation as CancelResult,
  CancelledCallbacks,
  CancelledWaiters,
  CancelWaitersRequest,
  Cause,
  Counts,
  CreatedKey,
  CreatedWaiter,
  Cure,
  Decision,
  DeletedKey,
  Delivery,
  DeliverySummary,
  DeliveryTarget,
  Endpoint,
  Error as ErrorBody,
  Explanation,
  GroupOutput,
  Health,
  Key,
  KeyRequest,
  LocationHint,
  Member,
  NearDelivery,
  OrchestratorEntry,
  Overview,
  OverviewRow,
  Partitioning,
  PartitionStats,
  Probe,
  Problem,
  Query,
  Redelivered,
  RefusalStats,
  Rematched,
  RematchRequest,
  Replay,
  ReplayTarget,
  Resealed,
  Role,
  SecretChange,
  SignedRequest,
  Stats as EndpointStats,
  StreamPage,
  Subscriber,
  Target,
  Totals as OverviewTotals,
  WaiterError as Failure,
} from "./generated/api.ts";

/** One page of a list of `T`. */
export interface Page<T> extends Omit<api.EndpointPage, "data"> {
  data: T[];
}

/** The delivery that resumed a waiter, with an event of a type that the caller knows. */
export interface Output<TEvent = unknown> extends api.Output {
  /** The verified body. */
  event: TEvent;
}

/** How a waiter ended. With `eventErased`, the event is null whatever its type says. */
export type Result<TEvent = unknown> =
  { ok: true; output: Output<TEvent>; eventErased?: true } | Extract<api.WaitResult, { ok: false }>;

/** A waiter in a list. The client reads an integer past 2^53 in its match as a bigint. */
export interface WaiterSummary extends Omit<api.WaiterSummary, "match"> {
  match: Record<string, api.Match[string] | bigint> | null;
}

/** A waiter with its context and its result. */
export interface Waiter extends WaiterSummary, Omit<api.Waiter, "match" | "result"> {
  result: Result | null;
}

/** One of a stream's events, of a type that the caller knows. */
export interface StreamEvent<TEvent = unknown> extends Omit<api.StreamEvent, "eventErased"> {
  /** The verified body. */
  event: TEvent;
}

/** A waiter, as a callback names it. */
export type CallbackWaiter = Extract<api.CallbackBody, { waiters: unknown }>["waiters"][number];

/** What a callback POSTs. With `eventOmitted`, `output` has no event. */
export type CallbackBody = api.CallbackBody & Result;
