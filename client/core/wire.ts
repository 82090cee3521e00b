/**
 * What the API and its callbacks send: the generated types, and what a JSON Schema cannot say.
 * Dates are ISO 8601 strings.
 */

import type * as api from "./generated/api.ts";

export type {
  Callback,
  CallbackType,
  Cancellation as CancelResult,
  CancelledCallbacks,
  Cause,
  Counts,
  CreatedWaiter,
  Decision,
  Delivery,
  DeliverySummary,
  DeliveryTarget,
  Endpoint,
  Error as ErrorBody,
  Explanation,
  Health,
  NearDelivery,
  Redelivered,
  Replay,
  Resealed,
  SecretChange,
  SignedRequest,
  Stats as EndpointStats,
  Subscriber,
  Target,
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
  /** Of a group: its members, as they are now. */
  members?: { id: string; status: api.WaiterStatus }[];
}

/** What a group resumes with. */
export interface GroupOutput {
  /** The members that counted, in the order that they ended. */
  resumed: string[];
}

/** One of a stream's events. */
export interface StreamEvent<TEvent = unknown> extends Omit<Output<TEvent>, "endpoint"> {
  /** Its place in the stream, from 1. */
  n: number;
}

/** Some of a stream's events, and whether more may come. */
export interface StreamPage {
  data: (StreamEvent & { eventErased?: true })[];
  status: api.WaiterStatus;
}

/** A waiter, as a callback names it. */
export type CallbackWaiter = Extract<api.CallbackBody, { waiters: unknown }>["waiters"][number];

/** What a callback POSTs. With `eventOmitted`, `output` has no event. */
export type CallbackBody = api.CallbackBody & Result;
