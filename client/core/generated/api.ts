/** The API's types. Generated from docs/openapi.json by `npm run generate`. */

/**
 * What an alert POSTs to `ALERT_URL`.
 */
export interface Alert {
  /**
   * The id that you chose for the endpoint.
   */
  endpoint: string;
  /**
   * What is wrong, or was.
   */
  kind: AlertKind;
  /**
   * Whether it is still wrong.
   */
  state: AlertState;
  /**
   * What happened and what to do, with `&`, `<` and `>` escaped as Slack takes them.
   */
  text: string;
  /**
   * Tells it from a callback.
   */
  type: "alert";
}

/**
 * A way in which an endpoint can lose runs.
 */
export type AlertKind =
  "refusals" | "callbacks_failing" | "storage" | "waiter_limit" | "stuck_waiters";

/**
 * Whether an alert reports a trouble or its end.
 */
export type AlertState = "firing" | "resolved";

/**
 * What the page at a waiter's URL asks a person.
 */
export interface Approval {
  /**
   * The person picks one of these.
   */
  choices: string[];
  /**
   * The page has a box for a comment.
   */
  comment: boolean;
  /**
   * Plain text under the heading.
   */
  description?: string;
  /**
   * The page's heading.
   */
  title: string;
}

/**
 * What to ask a person. All of it is shown as plain text to whoever has the link.
 */
export interface ApprovalRequest {
  /**
   * The person picks one, which is the event's `choice`. Each has up to 100 characters.
   *
   * @minItems 1
   * @maxItems 20
   */
  choices: string[];
  /**
   * Adds a box for an optional comment.
   */
  comment?: boolean;
  /**
   * Text under the heading. Its line breaks are kept.
   */
  description?: string;
  /**
   * The page's heading, on one line.
   */
  title: string;
}

/**
 * One more target for a waiter.
 */
export interface AttachRequest {
  /**
   * A target that `resume` takes the place of, if the waiter is live and has it.
   */
  replaces?: Target;
  /**
   * Whom to call when it ends.
   */
  resume: Target;
}

/**
 * How many callbacks were accepted within some time.
 */
export interface Bucket {
  /**
   * How many took no longer.
   */
  count: number;
  /**
   * The bound.
   */
  withinMs: number;
}

/**
 * One message to one target, and how its attempts have gone.
 */
export interface Callback {
  /**
   * How many times it has been sent.
   */
  attempts: number;
  /**
   * When it was queued.
   */
  createdAt: string | null;
  /**
   * The delivery that it carries.
   */
  deliveryId: DeliveryId | null;
  /**
   * A URL's origin, an engine's name, or `relay:` and a relay's.
   */
  destination: string;
  /**
   * The endpoint that sends it.
   */
  endpoint: EndpointRef;
  /**
   * That delivery has been erased, so the callback cannot be sent again.
   */
  eventErased: boolean;
  /**
   * Its `webhook-id` header. Like `type` and `createdAt`, null while its waiter still waits.
   */
  id: string | null;
  /**
   * Why the latest attempt failed, or why it was cancelled.
   */
  lastError: string | null;
  /**
   * When it is next sent, while it is pending.
   */
  nextAttemptAt: string | null;
  /**
   * Whether the target has accepted it.
   */
  status: CallbackStatus;
  /**
   * The subscriber that it is for, if it is for no waiter.
   */
  subscriberId: string | null;
  /**
   * What it reports.
   */
  type: CallbackType | null;
  /**
   * How many waiters it reports on.
   */
  waiterCount: number;
  /**
   * The waiter that it reports on: for a batch, the first.
   */
  waiterId: WaiterId | null;
}

/**
 * What a callback POSTs to its target.
 */
export type CallbackBody =
  | {
      /**
       * The waiter's context, or null.
       */
      context: unknown;
      /**
       * Why the waiter ended without an event.
       */
      error?: WaiterError;
      /**
       * For a stream that has ended, how many events it took.
       */
      eventCount?: number;
      /**
       * `output` has no event: read it from the waiter or the delivery.
       */
      eventOmitted?: true;
      /**
       * For a stream, the place of `output` among its events, from 1.
       */
      n?: number;
      /**
       * True with an `output`, and false with an `error`.
       */
      ok: boolean;
      /**
       * The delivery that caused it, or a group's members.
       */
      output?: Output | GroupOutput;
      /**
       * `webhook:<declared id>`, then the waiter's own.
       */
      tags: string[];
      /**
       * What happened.
       */
      type: CallbackType;
      /**
       * The id that its create answered.
       */
      waiterId: WaiterId;
    }
  | {
      /**
       * Why the waiter ended without an event.
       */
      error?: WaiterError;
      /**
       * `output` has no event: read it from the waiter or the delivery.
       */
      eventOmitted?: true;
      /**
       * True with an `output`, and false with an `error`.
       */
      ok: boolean;
      /**
       * The delivery that caused it, or a group's members.
       */
      output?: Output | GroupOutput;
      /**
       * What happened.
       */
      type: CallbackType;
      /**
       * Waiters that ended together, for one reason.
       *
       * @minItems 1
       * @maxItems 500
       *
       * Items: A waiter, as a callback names it.
       */
      waiters: {
        /**
         * The waiter's context, or null.
         */
        context: unknown;
        /**
         * For a stream that has ended, how many events it took.
         */
        eventCount?: number;
        /**
         * For a stream, the place of `output` among its events, from 1.
         */
        n?: number;
        /**
         * `webhook:<declared id>`, then the waiter's own.
         */
        tags: string[];
        /**
         * The id that its create answered.
         */
        waiterId: WaiterId;
      }[];
    }
  | {
      /**
       * `output` has no event: read it from the waiter or the delivery.
       */
      eventOmitted?: true;
      ok: true;
      /**
       * For a subscriber, or a waiter that is no group.
       */
      output: Output;
      /**
       * The id that you chose for it.
       */
      subscriberId: string;
      type: "delivery";
    };

/**
 * One page of a list.
 */
export interface CallbackPage {
  /**
   * The items on this page. A search may find few or none, and still have a `next`.
   */
  data: Callback[];
  /**
   * How to get the pages on either side.
   */
  pagination: Pagination;
  /**
   * How many items the whole list has: only on a first page, and only where they are counted already. Past 100 endpoints it can be a minute old.
   */
  total?: number;
}

/**
 * The callbacks of an endpoint that no target has accepted.
 */
export interface CallbackStats {
  /**
   * Those that were called off, and are still stored.
   */
  cancelled: number;
  /**
   * Those that were given up, which can be redelivered.
   */
  failed: number;
  /**
   * When the oldest pending one was queued, leaving out those whose run is not there to wake.
   */
  oldestPendingAt: string | null;
  /**
   * Those that are still being tried.
   */
  pending: number;
}

/**
 * How far a callback has got.
 */
export type CallbackStatus = "pending" | "accepted" | "failed" | "cancelled";

/**
 * What a callback reports.
 */
export type CallbackType =
  "waiter.event" | "waiter.resumed" | "waiter.timed_out" | "waiter.cancelled" | "delivery";

/**
 * The key that a request bears.
 */
export interface Caller {
  /**
   * It reaches only the endpoints that have these declared ids.
   */
  endpoints: string[] | null;
  /**
   * Null for one of the deployment's own keys, whose `name` is that of its secret.
   */
  id: KeyId | null;
  /**
   * What you called it.
   */
  name: string;
  /**
   * The routes that it opens.
   */
  role: Role;
  /**
   * It reaches only this tenant's endpoints.
   */
  tenantId: string | null;
}

/**
 * Which live waiters to cancel.
 */
export interface CancelWaitersRequest {
  /**
   * Count them, and change nothing.
   */
  dryRun?: boolean;
  /**
   * Those with this tag. They all have `webhook:<declared id>`.
   */
  tag: string;
}

/**
 * Whether a cancel came in time.
 */
export type Cancellation =
  | {
      /**
       * No delivery can resume it now.
       */
      cancelled: true;
    }
  | {
      /**
       * Nothing changed.
       */
      cancelled: false;
      /**
       * The delivery that resumed it. Absent when it timed out, or is a group.
       */
      deliveryId?: DeliveryId;
      /**
       * Why not.
       */
      reason: "too_late";
    };

/**
 * Confirms that callbacks will not be sent.
 */
export interface CancelledCallbacks {
  /**
   * How many callbacks, by this request. In a dry run, how many would be.
   */
  cancelled: number;
  /**
   * Present while more is left: repeat the request with its `next` as `page[after]`.
   */
  pagination?: Pagination;
}

/**
 * What one request of a cancel by tag did or, in a dry run, would do. Add up the pages.
 */
export interface CancelledWaiters {
  /**
   * Live waiters that were cancelled.
   */
  cancelled: number;
  /**
   * Present while more is left to do.
   */
  pagination?: Pagination;
}

/**
 * One thing, seen in storage, that stands in a run's way.
 */
export type Cause =
  | {
      kind: "no_deliveries";
      /**
       * What is wrong and how to mend it.
       */
      message: string;
    }
  | {
      kind: "not_yet";
      /**
       * What is wrong and how to mend it.
       */
      message: string;
    }
  | {
      /**
       * What would mend it, the best first.
       */
      cures: Cure[];
      /**
       * The delivery that has the value.
       */
      deliveryId: DeliveryId;
      /**
       * Where it is.
       */
      foundAt: string;
      kind: "value_elsewhere";
      /**
       * What is wrong and how to mend it.
       */
      message: string;
      /**
       * Where the waiter looks for it.
       */
      path: string;
    }
  | {
      /**
       * What would mend it, the best first.
       */
      cures: Cure[];
      /**
       * The delivery that shows it.
       */
      deliveryId: DeliveryId;
      kind: "value_mismatch";
      /**
       * What is wrong and how to mend it.
       */
      message: string;
    }
  | {
      /**
       * What would mend it, the best first.
       */
      cures: Cure[];
      /**
       * The delivery that shows it.
       */
      deliveryId: DeliveryId;
      kind: "path_missing";
      /**
       * What is wrong and how to mend it.
       */
      message: string;
    }
  | {
      /**
       * What would mend it, the best first.
       */
      cures: Cure[];
      /**
       * The delivery that shows it.
       */
      deliveryId: DeliveryId;
      kind: "filter_failed";
      /**
       * What is wrong and how to mend it.
       */
      message: string;
    }
  | {
      /**
       * What would mend it, the best first.
       */
      cures: Cure[];
      /**
       * The delivery that shows it.
       */
      deliveryId: DeliveryId;
      kind: "until_not_met";
      /**
       * What is wrong and how to mend it.
       */
      message: string;
    }
  | {
      /**
       * What would mend it, the best first.
       */
      cures: Cure[];
      /**
       * The delivery that shows it.
       */
      deliveryId: DeliveryId;
      kind: "arrived_before_waiter";
      /**
       * What is wrong and how to mend it.
       */
      message: string;
    }
  | {
      /**
       * What would mend it, the best first.
       */
      cures: Cure[];
      /**
       * The delivery that shows it.
       */
      deliveryId: DeliveryId;
      kind: "arrived_after_waiter";
      /**
       * What is wrong and how to mend it.
       */
      message: string;
    }
  | {
      /**
       * What would mend it, the best first.
       */
      cures: Cure[];
      /**
       * The delivery that shows it.
       */
      deliveryId: DeliveryId;
      kind: "duplicate_dropped";
      /**
       * What is wrong and how to mend it.
       */
      message: string;
    }
  | {
      /**
       * What would mend it, the best first.
       */
      cures: Cure[];
      /**
       * The delivery that shows it.
       */
      deliveryId: DeliveryId;
      kind: "wrong_url";
      /**
       * What is wrong and how to mend it.
       */
      message: string;
    }
  | {
      /**
       * How many requests were refused.
       */
      count: number;
      kind: "refused";
      /**
       * When the last one came.
       */
      lastAt: string;
      /**
       * What is wrong and how to mend it.
       */
      message: string;
      /**
       * Why they were refused, such as `signature_mismatch`.
       */
      reason: string;
    }
  | {
      /**
       * How many times it has been sent.
       */
      attempts: number;
      /**
       * A URL's origin, an engine's name, or `relay:` and a relay's.
       */
      destination: string;
      kind: "callback_failing";
      /**
       * Why the latest attempt failed.
       */
      lastError: string;
      /**
       * What is wrong and how to mend it.
       */
      message: string;
    }
  | {
      kind: "no_secret";
      /**
       * What is wrong and how to mend it.
       */
      message: string;
    }
  | {
      kind: "endpoint_disabled";
      /**
       * What is wrong and how to mend it.
       */
      message: string;
    }
  | {
      kind: "cancelled";
      /**
       * What is wrong and how to mend it.
       */
      message: string;
    }
  | {
      kind: "undecided";
      /**
       * What is wrong and how to mend it.
       */
      message: string;
    }
  | {
      kind: "member_waiting";
      /**
       * What is wrong and how to mend it.
       */
      message: string;
      /**
       * The waiter to explain next.
       */
      waiterId: WaiterId;
    }
  | {
      kind: "member_unheard";
      /**
       * What is wrong and how to mend it.
       */
      message: string;
      /**
       * The waiter to explain next.
       */
      waiterId: WaiterId;
    }
  | {
      kind: "member_failed";
      /**
       * What is wrong and how to mend it.
       */
      message: string;
      /**
       * The waiter to explain next.
       */
      waiterId: WaiterId;
    }
  | {
      kind: "group_ended";
      /**
       * What is wrong and how to mend it.
       */
      message: string;
      /**
       * The waiter to explain next.
       */
      waiterId: WaiterId;
    };

/**
 * What came to an endpoint, by what became of it.
 */
export interface Counts {
  /**
   * Repeats of an earlier delivery.
   */
  duplicate: number;
  /**
   * Deliveries that no subscriber took, while no waiter was live.
   */
  filtered: number;
  /**
   * Refused requests, by reason.
   */
  refused: {
    [k: string]: number;
  };
  /**
   * Deliveries that a waiter or a subscriber took.
   */
  routed: number;
  /**
   * Deliveries that nothing took, though waiters were live.
   */
  unmatched: number;
}

/**
 * A key that has just been made.
 */
export interface CreatedKey {
  /**
   * When it was made.
   */
  createdAt: string;
  /**
   * It reaches only the endpoints that have these declared ids.
   */
  endpoints: string[] | null;
  /**
   * The id to delete it by.
   */
  id: KeyId;
  /**
   * What to send as the bearer token. It is shown only this once.
   */
  key: string;
  /**
   * What you called it.
   */
  name: string;
  /**
   * The relay whose callbacks a `listen` key takes.
   */
  relay: string | null;
  /**
   * The routes that it opens.
   */
  role: Role;
  /**
   * It reaches only this tenant's endpoints.
   */
  tenantId: string | null;
}

/**
 * A waiter that has just been created, or found again by its idempotency key.
 */
export interface CreatedWaiter {
  /**
   * When it times out. For a group, when the last of its members does.
   */
  expiresAt: string;
  /**
   * The id to read it, wait on it and cancel it by.
   */
  id: WaiterId;
  /**
   * The idempotency key was known, and this is its waiter.
   */
  isCached: boolean;
  /**
   * Present if the start of its lookback's window had been dropped for room. Every delivery from this time on was searched.
   */
  searchedSince?: string;
  /**
   * One that is cached, or that looked back, may have ended already.
   */
  status: WaiterStatus;
  /**
   * The waiter's own URL, when it has no match. An approval's is the link to give a person.
   */
  url?: string;
}

/**
 * A request that would give a live waiter the delivery that it missed.
 */
export type Cure =
  | {
      action: "resolve";
      /**
       * The delivery to resume it with.
       */
      deliveryId: DeliveryId;
    }
  | {
      action: "rematch";
      /**
       * The endpoint's declared id.
       */
      endpoint: string;
      /**
       * By wrong path, the right one.
       */
      rename?: {
        [k: string]: string;
      };
      /**
       * How far to look before each waiter's creation, if the delivery came early.
       */
      since?: string;
    };

/**
 * The event that resumes an approval.
 */
export interface Decision {
  /**
   * One of the approval's choices.
   */
  choice: string;
  /**
   * Present if the approval asked for one and the person wrote one.
   */
  comment?: string;
  /**
   * When it was stored.
   */
  decidedAt: string;
  /**
   * Present if Cloudflare Access named the person.
   */
  email?: string;
}

/**
 * Confirms that an endpoint is deleted.
 */
export interface DeletedEndpoint {
  /**
   * Always true: a failure is an error.
   */
  deleted: true;
  /**
   * The id that it had.
   */
  id: EndpointId;
}

/**
 * Confirms that a key is deleted. It stops working within 10 seconds.
 */
export interface DeletedKey {
  /**
   * Always true: a failure is an error.
   */
  deleted: true;
  /**
   * The id that it had.
   */
  id: KeyId;
}

/**
 * A verified event, and where it went.
 */
export interface Delivery {
  /**
   * Up to 100 of the callbacks that carry it, those that have not been accepted first.
   */
  callbacks: Callback[];
  /**
   * How many times the provider sent it.
   */
  copies: number;
  /**
   * When it was stored.
   */
  createdAt: string;
  /**
   * That endpoint's declared id, even once it is deleted.
   */
  declaredId: string;
  /**
   * The endpoint that it came to. Null once the endpoint is deleted.
   */
  endpoint: EndpointRef | null;
  /**
   * The first of its targets that failed, and why.
   */
  error: string | null;
  /**
   * The verified body.
   */
  event: unknown;
  /**
   * What the provider calls this kind of event, if a usual header or field says.
   */
  eventType: string | null;
  /**
   * `providerEventId`, or else the hash of the body. Trigger.dev's SDK requires a string.
   */
  externalDeliveryId: string;
  /**
   * Why nothing took it, when its status is `filtered`.
   */
  filterReason: string | null;
  /**
   * Lower-case names, without signatures or other credentials.
   */
  headers: {
    [k: string]: string;
  };
  /**
   * The id to read it, replay it and erase it by.
   */
  id: DeliveryId;
  /**
   * What a duplicate of it is recognised by.
   */
  idempotencyKey: string;
  /**
   * Always false. Trigger.dev's SDK requires the field.
   */
  isTest: boolean;
  /**
   * When its last callback ended or, with none, when it was matched. Null while one of its callbacks is pending.
   */
  processedAt: string | null;
  /**
   * The provider's id for the event. Null if it gave none.
   */
  providerEventId: string | null;
  /**
   * The fields of the URL's query, without credentials. Absent if there are none.
   */
  query?: Query;
  /**
   * SHA-256 of the body, in hex.
   */
  rawBodyHash: string;
  /**
   * The first 100 of its replays.
   */
  replayIds: DeliveryId[];
  /**
   * The endpoint's subscribers as they are now. Empty if it cannot be replayed.
   */
  replayTargets: ReplayTarget[];
  /**
   * The delivery that it is a replay of.
   */
  replayedFrom: DeliveryId | null;
  /**
   * What has become of it.
   */
  status: DeliveryStatus;
  /**
   * A row of type `task` for each subscriber, and one of type `waiter` for all the waiters it resumed.
   */
  targets: DeliveryTarget[];
  /**
   * The same as `createdAt`: a delivery never changes.
   */
  updatedAt: string;
  /**
   * The waiter whose own URL it came to.
   */
  waiterId: WaiterId | null;
  /**
   * The first 100 of the waiters that took it and are still stored.
   */
  waiterIds: WaiterId[];
  /**
   * Present if no provider sent it: it was written to resolve that waiter.
   */
  writtenBy?: "operator";
}

/**
 * The id of one verified event, as it was stored.
 */
export type DeliveryId = string;

/**
 * What came of a delivery.
 */
export type DeliveryStatus =
  "pending" | "processing" | "succeeded" | "failed" | "filtered" | "unmatched";

/**
 * A delivery in a list.
 */
export interface DeliverySummary {
  /**
   * How many times the provider sent it.
   */
  copies: number;
  /**
   * When it was stored.
   */
  createdAt: string;
  /**
   * That endpoint's declared id, even once it is deleted.
   */
  declaredId: string;
  /**
   * The endpoint that it came to. Null once the endpoint is deleted.
   */
  endpoint: EndpointRef | null;
  /**
   * What the provider calls this kind of event, if a usual header or field says.
   */
  eventType: string | null;
  /**
   * `providerEventId`, or else the hash of the body. Trigger.dev's SDK requires a string.
   */
  externalDeliveryId: string;
  /**
   * The id to read it, replay it and erase it by.
   */
  id: DeliveryId;
  /**
   * Always false. Trigger.dev's SDK requires the field.
   */
  isTest: boolean;
  /**
   * When its last callback ended or, with none, when it was matched. Null while one of its callbacks is pending.
   */
  processedAt: string | null;
  /**
   * The provider's id for the event. Null if it gave none.
   */
  providerEventId: string | null;
  /**
   * The delivery that it is a replay of.
   */
  replayedFrom: DeliveryId | null;
  /**
   * What has become of it.
   */
  status: DeliveryStatus;
  /**
   * The waiter whose own URL it came to.
   */
  waiterId: WaiterId | null;
  /**
   * Present if no provider sent it: it was written to resolve that waiter.
   */
  writtenBy?: "operator";
}

/**
 * One page of a list.
 */
export interface DeliverySummaryPage {
  /**
   * The items on this page. A search may find few or none, and still have a `next`.
   */
  data: DeliverySummary[];
  /**
   * How to get the pages on either side.
   */
  pagination: Pagination;
  /**
   * How many items the whole list has: only on a first page, and only where they are counted already. Past 100 endpoints it can be a minute old.
   */
  total?: number;
}

/**
 * What became of a delivery at one subscriber, or at all the waiters that it resumed.
 */
export interface DeliveryTarget {
  /**
   * Why the latest attempt at a callback failed.
   */
  error: string | null;
  /**
   * The subscriber's id, or `waiters`.
   */
  id: string;
  /**
   * Why the subscriber's filter refused it.
   */
  reason: string | null;
  /**
   * Always null. Trigger.dev's SDK requires the field.
   */
  runId: null;
  /**
   * Always null. Trigger.dev's SDK requires the field.
   */
  sessionId: null;
  /**
   * How far the delivery has got.
   */
  status: DeliveryTargetStatus;
  /**
   * Which of the two this row is.
   */
  type: DeliveryTargetType;
  /**
   * Null in a subscriber's row.
   */
  waiters: WaiterCounts | null;
}

/**
 * How far a delivery has got with one of its targets.
 */
export type DeliveryTargetStatus = "pending" | "succeeded" | "failed" | "filtered";

/**
 * Whom a row of a delivery's targets is about.
 */
export type DeliveryTargetType = "task" | "waiter";

/**
 * A length of time, in whole units.
 */
export type Duration = string;

/**
 * How many waiters have ended in each way.
 */
export interface EndedWaiters {
  /**
   * Those that were cancelled.
   */
  cancelled: number;
  /**
   * Those that got their event.
   */
  resumed: number;
  /**
   * Those whose time ran out.
   */
  timedOut: number;
}

/**
 * A URL that one provider sends webhooks to, and how they are verified and passed on.
 */
export interface Endpoint {
  /**
   * When it was first put.
   */
  createdAt: string;
  /**
   * The id that you chose for it.
   */
  declaredId: string;
  /**
   * How long a repeat counts as a duplicate, where that replaces the source's window.
   */
  dedupeWindow: string | null;
  /**
   * Your own reference, such as the account at the provider.
   */
  externalRef: string | null;
  /**
   * Taken wherever the declared id is.
   */
  id: EndpointId;
  /**
   * How many waiters are still waiting.
   */
  liveWaiters: number;
  /**
   * Present if it was created with one.
   */
  locationHint?: LocationHint;
  /**
   * Your own data, which every callback carries.
   */
  metadata: Metadata;
  /**
   * False for a source that verifies without one.
   */
  needsSecret: boolean;
  /**
   * Present if it is spread over several objects.
   */
  partition?: Partitioning;
  /**
   * When the last of the replaced secrets stops verifying.
   */
  previousSecretExpiresAt: string | null;
  /**
   * How many replaced secrets still verify. There can be 4.
   */
  previousSecrets: number;
  /**
   * Set while it has refused requests and accepted no delivery since. A new secret or source clears it too.
   */
  refusingSince: string | null;
  /**
   * The target of waiters created without one.
   */
  resume: ShownTarget | null;
  /**
   * The provider sent a secret that awaits confirmation.
   */
  secretOffered: boolean;
  /**
   * Who chooses the secret.
   */
  secretProvisioning: Provisioning;
  /**
   * Whether a secret is stored.
   */
  secretSet: boolean;
  /**
   * Set-up steps in plain text, one a line.
   */
  setupPrompt: string;
  /**
   * The preset's name, or `custom`.
   */
  source: string;
  /**
   * Whether it takes deliveries and new waiters.
   */
  status: EndpointStatus;
  /**
   * Who is sent its deliveries, besides the waiters that they match.
   */
  subscribers: Subscriber[];
  /**
   * Your own id for the customer that it serves.
   */
  tenantId: string | null;
  /**
   * When its definition, status or secret last changed.
   */
  updatedAt: string;
  /**
   * The URL to give the provider. It never changes.
   */
  url: string;
}

/**
 * Changes to an endpoint. A field that is left out is kept, and one that is null is cleared.
 */
export interface EndpointChanges {
  /**
   * Replaces the source's window. `0s` turns deduplication off.
   */
  dedupeWindow?: Duration | null;
  /**
   * Your own reference, such as the account at the provider.
   */
  externalRef?: string | null;
  /**
   * Your own data, which every callback carries.
   */
  metadata?: Metadata | null;
  /**
   * The target of waiters created without one: a URL, a relay or a named `http` engine.
   */
  resume?: Target | null;
  /**
   * How its requests are verified. It cannot be cleared.
   */
  source?: Source;
  /**
   * The whole new list.
   *
   * @maxItems 25
   */
  subscribers?: SubscriberRequest[] | null;
  /**
   * Your own id for the customer that it serves.
   */
  tenantId?: string | null;
}

/**
 * The id that the service gave an endpoint. An endpoint that is created again gets another.
 */
export type EndpointId = string;

/**
 * One page of a list.
 */
export interface EndpointPage {
  /**
   * The items on this page. A search may find few or none, and still have a `next`.
   */
  data: Endpoint[];
  /**
   * How to get the pages on either side.
   */
  pagination: Pagination;
  /**
   * How many items the whole list has: only on a first page, and only where they are counted already. Past 100 endpoints it can be a minute old.
   */
  total?: number;
}

/**
 * The endpoint that something belongs to.
 */
export interface EndpointRef {
  /**
   * The id that you chose for it.
   */
  declaredId: string;
  /**
   * Its `wh_` id.
   */
  id: EndpointId;
}

/**
 * All that defines an endpoint.
 */
export interface EndpointRequest {
  /**
   * Replaces the source's window. `0s` turns deduplication off.
   */
  dedupeWindow?: Duration;
  /**
   * Your own reference, such as the account at the provider.
   */
  externalRef?: string;
  /**
   * Where to keep it, if not near this request. Fixed at creation.
   */
  locationHint?: LocationHint;
  /**
   * Your own data, which every callback carries.
   */
  metadata?: Metadata;
  /**
   * Spreads it over several objects, for more traffic than one takes. Fixed at creation.
   */
  partition?: PartitionRequest;
  /**
   * The target of waiters created without one: a URL, a relay or a named `http` engine.
   */
  resume?: Target;
  /**
   * Omit it to keep the stored one. A different one is refused: use the secret routes.
   */
  secret?: string;
  /**
   * How its requests are verified.
   */
  source: Source;
  /**
   * Who is sent its deliveries, besides the waiters that they match.
   *
   * @maxItems 25
   */
  subscribers?: SubscriberRequest[];
  /**
   * Your own id for the customer that it serves.
   */
  tenantId?: string;
}

/**
 * An endpoint as it was when a delivery came to it.
 */
export interface EndpointSnapshot {
  /**
   * The id that you chose for it.
   */
  declaredId: string;
  /**
   * Your own reference, such as the account at the provider.
   */
  externalRef?: string;
  /**
   * Its `wh_` id.
   */
  id: EndpointId;
  /**
   * Your own data.
   */
  metadata: Metadata;
  /**
   * Your own id for the customer that it serves.
   */
  tenantId?: string;
}

/**
 * Whether an endpoint takes deliveries and new waiters.
 */
export type EndpointStatus = "active" | "inactive" | "deleting";

/**
 * Confirms that a waiter is gone for good.
 */
export interface Erased {
  /**
   * Always true: a failure is an error.
   */
  erased: true;
  /**
   * The id that it had.
   */
  id: string;
}

/**
 * Confirms that a delivery is gone for good, with its replays.
 */
export interface ErasedDelivery {
  /**
   * Always true: a failure is an error.
   */
  erased: true;
  /**
   * The id that it had.
   */
  id: DeliveryId;
  /**
   * It was a replay, and this is its original, which has gone too.
   */
  original?: DeliveryId;
}

/**
 * An output with nothing but its ids.
 */
export interface ErasedOutput {
  deliveryId: DeliveryId;
  endpoint: {
    declaredId: string;
    id: EndpointId;
    metadata: {};
  };
  event: null;
  headers: {};
}

/**
 * One page of an erasure by content.
 */
export interface Erasure {
  /**
   * The deliveries and waiters that this page erased, or in a dry run would have.
   */
  erased: number;
  /**
   * Those that it left because they have `value` only inside a longer text, or in another case. A search for the value lists them.
   */
  nearMatches: number;
  /**
   * Has a `next` while more records are left to look at.
   */
  pagination: Pagination;
  /**
   * Those that it left: live waiters, and records that a pending callback carries.
   */
  stillNeeded: number;
}

/**
 * What erasing one delivery would do.
 */
export interface ErasurePreview {
  /**
   * How many would go: an original and all its replays hold one event, and go together.
   */
  deliveries: number;
  /**
   * The original that would go too, if this is a replay.
   */
  original: DeliveryId | null;
  /**
   * Unless both are 0, the erasure needs `cancelCallbacks`.
   */
  pendingCallbacks: PendingCallbacks;
}

/**
 * Which records to erase. It takes either `value` or `filter`.
 */
export interface ErasureRequest {
  /**
   * Counts the records, and erases none.
   */
  dryRun?: boolean;
  /**
   * Only on these endpoints: declared or `wh_` ids.
   */
  endpoint?: Texts;
  /**
   * Takes the deliveries that pass it, and the waiters whose `match` does.
   */
  filter?: string;
  /**
   * Only on this tenant's endpoints.
   */
  tenantId?: string;
  /**
   * A whole string or number, anywhere in a delivery or a waiter. Case counts, but for an email.
   */
  value?: string | number;
}

/**
 * Why a request failed.
 */
export interface Error {
  /**
   * What a program tells errors apart by.
   */
  code: ErrorCode;
  /**
   * What is wrong and how to mend it.
   */
  error: string;
  /**
   * With `webhook_waiter_limit`: `endpoint_limit`, `environment_limit`, `shape_limit` or `timeout_too_long`. At ingest: why the request was refused, such as `signature_mismatch`.
   */
  reason?: string;
}

/**
 * The kinds of failure. Each has one HTTP status.
 */
export type ErrorCode =
  | "invalid_request"
  | "webhook_filter_invalid"
  | "unauthorized"
  | "webhook_endpoint_not_found"
  | "not_found"
  | "method_not_allowed"
  | "payload_too_large"
  | "webhook_waiter_limit"
  | "idempotency_key_reused"
  | "endpoint_disabled"
  | "too_many_targets"
  | "still_needed"
  | "still_pending"
  | "result_expired"
  | "too_late"
  | "rate_limited"
  | "not_configured"
  | "storage_full"
  | "erasure_unfinished"
  | "unreadable_record"
  | "body_not_read"
  | "unavailable";

/**
 * Why a waiter has not resumed, or why its run has not been told.
 */
export interface Explanation {
  /**
   * The likeliest first.
   */
  causes: Cause[];
  /**
   * The waiter that it is about.
   */
  id: WaiterId;
  /**
   * The deliveries that have its values, the nearest first. If none does, the latest delivery.
   */
  nearest: NearDelivery[];
  /**
   * Present while more deliveries are left to search.
   */
  pagination?: Pagination;
  /**
   * How much was looked at.
   */
  searched: Searched;
  /**
   * Whether it still waits, or how it ended.
   */
  status: WaiterStatus;
  /**
   * Its state and the likeliest cause, in a sentence or two.
   */
  summary: string;
}

/**
 * The part of a filter that a delivery failed.
 */
export interface FilterMiss {
  /**
   * What the delivery has at its path.
   */
  actual: string | null;
  /**
   * The comparison that was false.
   */
  clause: string;
}

/**
 * What a group gives its run. The events are read from the members.
 */
export interface GroupOutput {
  /**
   * The members that counted, in the order in which they resumed.
   */
  resumed: WaiterId[];
}

/**
 * Which waiters to wait for, how many of them, and whom to tell.
 */
export interface GroupRequest {
  /**
   * Any JSON up to 4 KiB, echoed in the callback.
   */
  context?: unknown;
  /**
   * A create that repeats this key answers the group that the first one made.
   */
  idempotencyKey?: string;
  /**
   * `keep` leaves members waiting when the group ends. By default they are cancelled.
   */
  rest?: "cancel" | "keep";
  /**
   * Whom to call when it ends. No endpoint's `resume` applies.
   */
  resume?: Target;
  /**
   * Words to find it by, which its callbacks carry.
   */
  tags?: Texts;
  /**
   * When it resumes.
   */
  waitFor: WaitFor;
  /**
   * Its members, on any endpoints. They may have ended, and may be groups.
   *
   * @minItems 1
   * @maxItems 1000
   */
  waiters: WaiterId[];
}

/**
 * The result of a group that has resumed.
 */
export interface GroupResult {
  /**
   * There is an `output`.
   */
  ok: true;
  /**
   * Which members resumed it.
   */
  output: GroupOutput;
}

/**
 * What a group waits for, and how far it has got.
 */
export interface GroupSummary {
  /**
   * How many of them have reported that they ended.
   */
  ended: number;
  /**
   * As given at create.
   */
  rest: "cancel" | "keep";
  /**
   * How many of those resumed.
   */
  resumed: number;
  /**
   * How many members it has.
   */
  size: number;
  /**
   * As given at create.
   */
  waitFor: WaitFor;
}

/**
 * Confirms that the Worker runs, that its settings are sound, and that it can open what is stored.
 */
export interface Health {
  /**
   * Always `ok`: a failure is an error.
   */
  status: "ok";
  /**
   * Cloudflare's id for the version of the Worker that answered, if its config binds that.
   */
  upload?: string;
  /**
   * The release of hookwait that is deployed.
   */
  version: string;
}

/**
 * The times from a delivery's being given to a waiter or subscriber until its callback was accepted.
 */
export interface Histogram {
  /**
   * The shortest bound first. Each includes those before it.
   */
  buckets: Bucket[];
  /**
   * How many callbacks were timed, however long they took.
   */
  count: number;
  /**
   * All of their times together.
   */
  sumMs: number;
}

/**
 * The counts of one hour.
 */
export interface HourCounts {
  /**
   * Repeats of an earlier delivery.
   */
  duplicate: number;
  /**
   * Deliveries that no subscriber took, while no waiter was live.
   */
  filtered: number;
  /**
   * When the hour began.
   */
  hour: string;
  /**
   * Refused requests, by reason.
   */
  refused: {
    [k: string]: number;
  };
  /**
   * Deliveries that a waiter or a subscriber took.
   */
  routed: number;
  /**
   * Deliveries that nothing took, though waiters were live.
   */
  unmatched: number;
}

/**
 * A key that has been made, without the key itself.
 */
export interface Key {
  /**
   * When it was made.
   */
  createdAt: string;
  /**
   * It reaches only the endpoints that have these declared ids.
   */
  endpoints: string[] | null;
  /**
   * The id to delete it by.
   */
  id: KeyId;
  /**
   * What you called it.
   */
  name: string;
  /**
   * The relay whose callbacks a `listen` key takes.
   */
  relay: string | null;
  /**
   * The routes that it opens.
   */
  role: Role;
  /**
   * It reaches only this tenant's endpoints.
   */
  tenantId: string | null;
}

/**
 * The id that a key is listed and deleted by. It is not the key.
 */
export type KeyId = string;

/**
 * One page of a list.
 */
export interface KeyPage {
  /**
   * The items on this page. A search may find few or none, and still have a `next`.
   */
  data: Key[];
  /**
   * How to get the pages on either side.
   */
  pagination: Pagination;
  /**
   * How many items the whole list has: only on a first page, and only where they are counted already. Past 100 endpoints it can be a minute old.
   */
  total?: number;
}

/**
 * What a new key is called, what it may do and where.
 */
export interface KeyRequest {
  /**
   * Limits it to these endpoints. A `wh_` id is stored as its endpoint's declared id.
   *
   * @minItems 1
   * @maxItems 100
   */
  endpoints?: string[];
  /**
   * What to know it by. Several keys may share a name.
   */
  name: string;
  /**
   * For the role `listen`, and required there: the relay whose callbacks it takes.
   */
  relay?: string;
  /**
   * `read` looks and changes nothing, `run` creates and follows waiters, and `listen` takes a relay's callbacks.
   */
  role: "read" | "run" | "listen";
  /**
   * Limits it to this tenant's endpoints.
   */
  tenantId?: string;
}

/**
 * The region in which Cloudflare is asked to create an endpoint's objects.
 */
export type LocationHint =
  "wnam" | "enam" | "sam" | "weur" | "eeur" | "apac" | "apac-ne" | "apac-se" | "oc" | "afr" | "me";

/**
 * Which of several stored matches a waiter takes.
 */
export type LookbackPick = "earliest" | "latest";

/**
 * Paths under `event.`, `header.`, `query.` or `webhook.`, and the value that each must equal.
 */
export interface Match {
  [k: string]: string | number | boolean;
}

/**
 * One of a group's members, as it is now.
 */
export interface Member {
  /**
   * The id to read its event by.
   */
  id: WaiterId;
  /**
   * Whether it still waits, or how it ended.
   */
  status: MemberStatus;
}

/**
 * A waiter's status, as its group knows it.
 */
export type MemberStatus = "waiting" | "resumed" | "timed_out" | "cancelled" | "gone";

/**
 * Your own data: any object of up to 4 KiB.
 */
export interface Metadata {
  [k: string]: unknown;
}

/**
 * A stored delivery, compared with what the waiter wants.
 */
export interface NearDelivery {
  /**
   * When it was stored.
   */
  createdAt: string;
  /**
   * The id to read it by.
   */
  deliveryId: DeliveryId;
  /**
   * Where it failed the filter, if it is the waiter's own.
   */
  filter: FilterMiss | null;
  /**
   * It is about what the waiter waits for. Otherwise it is another run's, and differs by right.
   */
  isOwn: boolean;
  /**
   * One for each path of the match.
   */
  paths: PathCheck[];
}

/**
 * One entry, without its address or its secrets.
 */
export interface OrchestratorEntry {
  /**
   * What targets name it by.
   */
  name: string;
  /**
   * The kind of call that it takes, such as `http` or `temporal`.
   */
  type: string;
}

/**
 * Every entry of `ORCHESTRATORS`.
 */
export interface OrchestratorList {
  /**
   * In order of name.
   */
  data: OrchestratorEntry[];
}

/**
 * The delivery that a run or a subscriber is given.
 */
export interface Output {
  /**
   * The id to read it by.
   */
  deliveryId: DeliveryId;
  /**
   * The endpoint that it came to.
   */
  endpoint: EndpointSnapshot;
  /**
   * The verified body. Absent only from a callback that says `eventOmitted`.
   */
  event?: unknown;
  /**
   * Lower-case names, without signatures or other credentials.
   */
  headers: {
    [k: string]: string;
  };
  /**
   * The fields of the URL's query, without credentials. Absent if there are none.
   */
  query?: Query;
  /**
   * Present if the waiter was resumed by hand. The event may then not fit its match or filter.
   */
  resolvedBy?: "operator";
}

/**
 * A page of endpoints with their counts and their health.
 */
export interface Overview {
  /**
   * By declared id. A page can be short, or empty, and still have a `next`.
   */
  data: OverviewRow[];
  /**
   * How to get the next page.
   */
  pagination: Pagination;
  /**
   * Only on the first page. `filter[name]` and `filter[health]` do not narrow them.
   */
  totals?: Totals;
}

/**
 * One endpoint, as it is now.
 */
export interface OverviewRow {
  /**
   * What it is.
   */
  endpoint: Endpoint;
  /**
   * What needs an operator's attention. Empty if it is healthy.
   */
  problems: Problem[];
  /**
   * Its counts.
   */
  stats: Stats;
}

/**
 * The cursors of the neighbouring pages. Each is absent where the list ends.
 */
export interface Pagination {
  /**
   * Pass as `page[after]` for older items.
   */
  next?: string;
  /**
   * Pass as `page[before]` for newer items.
   */
  previous?: string;
}

/**
 * How to spread an endpoint's deliveries and waiters over several objects.
 */
export interface PartitionRequest {
  /**
   * The path whose value picks the partition. Every `match` must have it.
   */
  by: string;
  /**
   * How many partitions there are.
   */
  count: number;
}

/**
 * One partition's share of an endpoint.
 */
export interface PartitionStats {
  /**
   * How many deliveries it has taken since the endpoint was created, less duplicates.
   */
  deliveries: number;
  /**
   * Its number, from 0.
   */
  partition: number;
  /**
   * Its callbacks that are still being tried.
   */
  pendingCallbacks: number;
  /**
   * How full it is.
   */
  storage: StorageStats;
  /**
   * How many of its waiters are still waiting.
   */
  waiting: number;
}

/**
 * How an endpoint's deliveries and waiters are spread over several objects.
 */
export interface Partitioning {
  /**
   * The path whose value picks the partition. Every `match` must have it.
   */
  by: string;
  /**
   * How many partitions there are.
   */
  count: number;
}

/**
 * One path of a match, compared with a delivery.
 */
export interface PathCheck {
  /**
   * What the delivery has there.
   */
  actual: string | null;
  /**
   * The value that the waiter wants, as text.
   */
  expected: string;
  /**
   * Where else the delivery has the value.
   */
  foundAt?: string;
  /**
   * The two are equal.
   */
  matches: boolean;
  /**
   * The delivery has nothing there.
   */
  missing: boolean;
  /**
   * Where the value is read from.
   */
  path: string;
}

/**
 * Those who have yet to accept a delivery, or a replay of it.
 */
export interface PendingCallbacks {
  /**
   * Waiters that it resumed, whose runs have not been told.
   */
  runs: number;
  /**
   * Calls to subscribers.
   */
  subscribers: number;
}

/**
 * What came of calling a named engine for a run that does not exist.
 */
export interface Probe {
  /**
   * What happened instead, in the words of a callback's `lastError`.
   */
  problem: string | null;
  /**
   * It accepted the call, or answered as its engine does for a run that it does not know.
   */
  reached: boolean;
}

/**
 * Something about an endpoint that can cost a run its event.
 */
export type Problem = "no_secret" | "refusing" | "callbacks_failing" | "storage" | "alert";

/**
 * Who chooses the secret.
 */
export type Provisioning = "provider" | "integrator" | "either";

/**
 * The fields of a URL's query. One that is repeated is an array of its values.
 */
export interface Query {
  [k: string]: string | string[];
}

/**
 * What a provider is told once its webhook is stored.
 */
export interface Receipt {
  /**
   * Absent at a settled waiter's URL.
   */
  deliveryId?: DeliveryId;
  /**
   * Always true: a failure is an error.
   */
  received: true;
}

/**
 * The kinds of record that hold what users and providers send.
 */
export type RecordType = "waiter" | "delivery";

/**
 * Which callbacks to send again or cancel, besides those that the query names.
 */
export interface RedeliverRequest {
  /**
   * URLs' origins, or engines' names.
   */
  destination?: Texts;
  /**
   * Count the callbacks, and change nothing.
   */
  dryRun?: boolean;
  /**
   * Declared or `wh_` ids.
   */
  endpoint?: Texts;
  /**
   * `pending`, `failed` or both.
   */
  status?: Texts;
  /**
   * Only the endpoints that have this `tenantId`.
   */
  tenantId?: string;
}

/**
 * Confirms that callbacks are being sent again.
 */
export interface Redelivered {
  /**
   * The same as `pagination.next`.
   */
  next?: string;
  /**
   * Present while more is left: repeat the request with its `next` as `page[after]`.
   */
  pagination?: Pagination;
  /**
   * How many callbacks, by this request. In a dry run, how many would be.
   */
  redelivered: number;
}

/**
 * The requests that an endpoint has refused for one reason.
 */
export interface RefusalStats {
  /**
   * The cause, and how to mend it.
   */
  advice: string;
  /**
   * Since the endpoint was created.
   */
  count: number;
  /**
   * It is among the reasons for which the endpoint is refusing now.
   */
  isCurrent: boolean;
  /**
   * When the latest was refused.
   */
  lastAt: string;
  /**
   * As the sender was told it, such as `signature_mismatch`.
   */
  reason: string;
}

/**
 * Which live waiters to offer the stored deliveries again, and how to mend them first.
 */
export interface RematchRequest {
  /**
   * Count what it would do, and change nothing.
   */
  dryRun?: boolean;
  /**
   * By a path of `match`, the one to put in its place. Only waiters with such a path are meant.
   */
  rename?: {
    [k: string]: string;
  };
  /**
   * Also look this long before each waiter was created, or back to this ISO date.
   */
  since?: string;
  /**
   * Only waiters with this tag are meant.
   */
  tag?: string;
}

/**
 * What one request of a rematch did or, in a dry run, would do. Add up the pages.
 */
export interface Rematched {
  /**
   * Present while more is left to do.
   */
  pagination?: Pagination;
  /**
   * Those of them that a stored delivery resumed.
   */
  resumed: number;
  /**
   * Present if deliveries that it should have looked at had been dropped. Every delivery from this time on was searched.
   */
  searchedSince?: string;
  /**
   * Waiters that were left as they are, because their match would have had one path twice.
   */
  skipped?: number;
  /**
   * Live waiters that were mended, and offered the stored deliveries.
   */
  waiters: number;
}

/**
 * A new delivery of a stored event, and whom it is going to.
 */
export interface Replay {
  /**
   * The new delivery.
   */
  deliveryId: DeliveryId;
  /**
   * The delivery that it copies.
   */
  replayedFrom: DeliveryId;
  /**
   * The ids of the subscribers that get it. Empty if none takes it.
   */
  sentTo: string[];
}

/**
 * A subscriber that a delivery could be replayed to.
 */
export interface ReplayTarget {
  /**
   * The id that you chose for it.
   */
  id: string;
  /**
   * The event is still being retried there, so a replay to it is refused.
   */
  isRetrying: boolean;
  /**
   * Whether a replay that names no subscriber would go to it.
   */
  passesFilter: boolean;
}

/**
 * How far the sealing of stored secrets with the current master key has got.
 */
export interface Resealed {
  /**
   * Every endpoint is sealed under `key`, and no other master key is needed.
   */
  done: boolean;
  /**
   * The fingerprint of the master key that they were sealed under.
   */
  key: string;
  /**
   * The same as `pagination.next`.
   */
  next?: string;
  /**
   * Until `done`: repeat with its `next` as `page[after]`.
   */
  pagination: Pagination;
  /**
   * The fingerprint of the key that it replaces. Without one, this Worker knows of no rotation.
   */
  previousKey?: string;
  /**
   * Endpoints on this page that hold a secret.
   */
  resealed: number;
}

/**
 * What to resume a waiter with. Give one of the two.
 */
export interface ResolveRequest {
  /**
   * A stored delivery of the waiter's endpoint. It need not match.
   */
  deliveryId?: DeliveryId;
  /**
   * Any JSON. For an approval, its `choice` and perhaps a `comment`.
   */
  event?: unknown;
}

/**
 * A change to a secret that the caller does not have, which is shown this once.
 */
export type RevealedSecret = SecretChange;

/**
 * What a key may do. Only `HOOKWAIT_API_KEY` is an `operator`, which may do everything. `read` looks and changes nothing, `run` creates and follows waiters, and `listen` takes a relay's callbacks.
 */
export type Role = "operator" | "read" | "run" | "listen";

/**
 * How a generated secret takes over.
 */
export interface RotateSecretRequest {
  /**
   * How long the secret being replaced still verifies. Without it, every earlier secret stops at once.
   */
  previousSecretTtlSeconds?: number;
}

/**
 * A record that holds the text which was searched for.
 */
export interface SearchHit {
  /**
   * The path that holds the text, such as `event.data.id`, `header.x-id`, `match.event.order`, `tags.0` or `context.email`. Of several, it is the closest to the text.
   */
  at: string;
  /**
   * When the record was stored.
   */
  createdAt: string;
  /**
   * The declared id of its endpoint, which may have been deleted.
   */
  endpoint: string;
  /**
   * What is at that path, cut to 200 characters around the text.
   */
  excerpt: string;
  /**
   * The waiter's id, or the delivery's.
   */
  id: string;
  /**
   * The record's status.
   */
  status: string;
  /**
   * What kind of record it is.
   */
  type: RecordType;
}

/**
 * One page of a list.
 */
export interface SearchHitPage {
  /**
   * The items on this page. A search may find few or none, and still have a `next`.
   */
  data: SearchHit[];
  /**
   * How to get the pages on either side.
   */
  pagination: Pagination;
  /**
   * How many items the whole list has: only on a first page, and only where they are counted already. Past 100 endpoints it can be a minute old.
   */
  total?: number;
}

/**
 * How much an explanation rests on.
 */
export interface Searched {
  /**
   * Every stored delivery has been looked at, and none is `missing`.
   */
  complete: boolean;
  /**
   * How many have been looked at.
   */
  deliveries: number;
  /**
   * How many are unreadable, or came since the waiter was created and are erased or dropped.
   */
  missing: number;
}

/**
 * Confirms that an endpoint has a new secret.
 */
export interface SecretChange {
  /**
   * The endpoint whose secret it is.
   */
  id: EndpointId;
  /**
   * When the secret that it replaces stops verifying, if that was not at once.
   */
  previousSecretExpiresAt?: string;
  /**
   * Only from `rotate-secret` and `confirm-secret`, and only this once.
   */
  secret?: string;
  /**
   * Always true: a failure is an error.
   */
  secretSet: true;
}

/**
 * A change to a secret that the caller gave, which is never sent back.
 */
export type SecretState = SecretChange;

/**
 * A secret that you or the provider chose.
 */
export interface SetSecretRequest {
  /**
   * How long the secret being replaced still verifies. Without it, every earlier secret stops at once.
   */
  previousSecretTtlSeconds?: number;
  /**
   * What signatures are verified with from now on.
   */
  secret: string;
}

/**
 * A target as the API shows it. The rest of a URL can be a credential and is never shown.
 */
export interface ShownTarget {
  /**
   * A URL's origin, an engine's name, or `relay:` and a relay's.
   */
  destination: string;
}

/**
 * A test event to sign.
 */
export interface SignRequest {
  /**
   * The event, as the text to send.
   */
  body: string;
  /**
   * Headers to send besides those that the source adds.
   */
  headers?: {
    [k: string]: string;
  };
  /**
   * Required unless the source has none.
   */
  secret?: string;
  /**
   * A waiter's own URL. The endpoint's by default.
   */
  url?: string;
}

/**
 * A test event, ready to be sent with POST.
 */
export interface SignedRequest {
  /**
   * The caller's body, with the proof in it if that is where the sender puts it.
   */
  body: string;
  /**
   * The caller's headers and the proof's, by lower-case name.
   */
  headers: {
    [k: string]: string;
  };
  /**
   * Where to send it, with any query parameter that the proof needs.
   */
  url: string;
}

/**
 * A preset's name, a preset with options, or a custom scheme.
 */
export type Source =
  | string
  | {
      /**
       * The preset's name.
       */
      preset: string;
      [k: string]: unknown;
    }
  | {
      /**
       * How a request proves who sent it.
       */
      scheme: string;
      [k: string]: unknown;
    };

/**
 * What an endpoint holds, and what it has received.
 */
export interface Stats {
  /**
   * The alerts that are firing. Empty if `ALERT_URL` is not set.
   */
  alerts: AlertKind[];
  /**
   * How long deliveries took to reach their targets.
   */
  callbackLatency: Histogram;
  /**
   * The callbacks that no target has accepted.
   */
  callbacks: CallbackStats;
  /**
   * The id that you chose for the endpoint.
   */
  declaredId: string;
  /**
   * The waiters that have ended, leaving out groups.
   */
  endedWaiters: EndedWaiters;
  /**
   * The last 24, oldest first.
   *
   * @minItems 24
   * @maxItems 24
   */
  hours: HourCounts[];
  /**
   * How many waiters are still waiting.
   */
  liveWaiters: number;
  /**
   * When the oldest of them was created.
   */
  oldestWaiterAt: string | null;
  /**
   * Present if the endpoint is partitioned: a row for each. The other figures are their sums.
   */
  partitions?: PartitionStats[];
  /**
   * Each reason for which it has refused requests, the latest first.
   */
  refusals: RefusalStats[];
  /**
   * Set while it has refused requests and accepted no delivery since. A new secret or source clears it too.
   */
  refusingSince: string | null;
  /**
   * How far back the history is whole: no later delivery or wait has gone, but by erasure.
   */
  retainedSince: string | null;
  /**
   * Stored records that this release could not read, and has set aside until another is deployed.
   */
  setAside: number;
  /**
   * How full it is.
   */
  storage: StorageStats;
  /**
   * Since the endpoint was created.
   */
  totals: Counts;
}

/**
 * How full an endpoint's storage is.
 */
export interface StorageStats {
  /**
   * What it may take up.
   */
  limitBytes: number;
  /**
   * What its database takes up.
   */
  usedBytes: number;
}

/**
 * One of a stream's events.
 */
export interface StreamEvent {
  /**
   * The id to read it by.
   */
  deliveryId: DeliveryId;
  /**
   * The verified body.
   */
  event: unknown;
  /**
   * The delivery was erased: `event` is null and `headers` is empty.
   */
  eventErased?: true;
  /**
   * Lower-case names, without signatures or other credentials.
   */
  headers: {
    [k: string]: string;
  };
  /**
   * Its place in the stream, from 1, with no gaps.
   */
  n: number;
  /**
   * The fields of the URL's query, without credentials. Absent if there are none.
   */
  query?: Query;
  /**
   * Present if the stream was ended by hand, with this event.
   */
  resolvedBy?: "operator";
}

/**
 * A run of a stream's events, in the order of their commits.
 */
export interface StreamPage {
  /**
   * Up to 4 MiB of events, or one that is larger.
   */
  data: StreamEvent[];
  /**
   * The stream already has events beyond this page.
   */
  hasMore: boolean;
  /**
   * Whether the stream still waits, or how it ended.
   */
  status: WaiterStatus;
}

/**
 * What ends a stream, and how far it has come.
 */
export interface StreamSummary {
  /**
   * How many events it has taken.
   */
  eventCount: number;
  /**
   * As given at create, or else 1,000.
   */
  maxEvents: number;
  /**
   * As given at create, or null.
   */
  until: string | null;
}

/**
 * A standing target, which is sent every delivery that passes its filter.
 */
export interface Subscriber {
  /**
   * A URL's origin, an engine's name, or `relay:` and a relay's.
   */
  destination: string;
  /**
   * What an event must pass, or null if it takes them all.
   */
  filter: string | null;
  /**
   * The id that you chose for it.
   */
  id: string;
  /**
   * The same as `id`, for Trigger.dev's SDK.
   */
  taskId: string;
  /**
   * What Trigger.dev's SDK calls a subscriber.
   */
  type: "task";
}

/**
 * A standing target, with a `url`, a `relay` or an `orchestrator`. In a PATCH, one with none keeps the target of the subscriber that has its id.
 */
export interface SubscriberRequest {
  /**
   * What an event must pass. Without it the subscriber takes them all.
   */
  filter?: string;
  /**
   * A name of your choice, which its callbacks carry.
   */
  id: string;
  /**
   * Leave the event out of the callback.
   */
  omitEvent?: boolean;
  /**
   * A named engine of type http.
   */
  orchestrator?: string;
  /**
   * With a `relay`: what its listener adds to the URL that it forwards to.
   */
  path?: string;
  /**
   * The name of a relay, whose listeners pass its callbacks on.
   */
  relay?: string;
  /**
   * https, on a public host name, with no user info.
   */
  url?: string;
}

/**
 * Where to call back: a `url`, a `relay`, or an `orchestrator` with the fields that its type takes.
 */
export type Target =
  | {
      /**
       * Leaves the event out of the callback.
       */
      omitEvent?: boolean;
      /**
       * A public https URL that gets a signed POST.
       */
      url: string;
    }
  | {
      /**
       * Leaves the event out of the callback.
       */
      omitEvent?: boolean;
      /**
       * With a `relay`: what its listener adds to the URL that it forwards to, such as `/resume`.
       */
      path?: string;
      /**
       * The name of a relay, whose listeners pass the callback on.
       */
      relay: string;
    }
  | {
      /**
       * Leaves the event out of the callback.
       */
      omitEvent?: boolean;
      /**
       * The name of an entry in `ORCHESTRATORS`.
       */
      orchestrator: string;
    }
  | {
      /**
       * Cloudflare Workflows: the event's type. The waiter's id by default.
       */
      eventType?: string;
      /**
       * Cloudflare Workflows: the instance that gets the event.
       */
      instanceId: string;
      /**
       * Leaves the event out of the callback.
       */
      omitEvent?: boolean;
      /**
       * The name of an entry in `ORCHESTRATORS`.
       */
      orchestrator: string;
    }
  | {
      /**
       * Restate: the awakeable to resolve.
       */
      awakeableId: string;
      /**
       * Leaves the event out of the callback.
       */
      omitEvent?: boolean;
      /**
       * The name of an entry in `ORCHESTRATORS`.
       */
      orchestrator: string;
    }
  | {
      /**
       * Leaves the event out of the callback.
       */
      omitEvent?: boolean;
      /**
       * The name of an entry in `ORCHESTRATORS`.
       */
      orchestrator: string;
      /**
       * Temporal: one run of the workflow. The latest by default.
       */
      runId?: string;
      /**
       * Temporal and Inngest: the signal's name.
       */
      signal: string;
      /**
       * Temporal: the workflow to signal.
       */
      workflowId: string;
    }
  | {
      /**
       * Leaves the event out of the callback.
       */
      omitEvent?: boolean;
      /**
       * The name of an entry in `ORCHESTRATORS`.
       */
      orchestrator: string;
      /**
       * Temporal and Inngest: the signal's name.
       */
      signal: string;
    }
  | {
      /**
       * Leaves the event out of the callback.
       */
      omitEvent?: boolean;
      /**
       * The name of an entry in `ORCHESTRATORS`.
       */
      orchestrator: string;
      /**
       * AWS Step Functions: the token of the task that waits. It is stored sealed, and never shown.
       */
      taskToken: string;
    };

/**
 * A field that takes one string or several.
 */
export type Texts = string | string[];

/**
 * Sums over many endpoints. Past 100 endpoints they can be a minute old.
 */
export interface Totals {
  /**
   * The endpoints that exist.
   */
  endpoints: number;
  /**
   * Callbacks that were given up, those of deleted endpoints among them.
   */
  failedCallbacks: number;
  /**
   * Those that have a problem.
   */
  inTrouble: number;
  /**
   * Waiters that are still waiting.
   */
  liveWaiters: number;
  /**
   * Callbacks that are still being tried, those of deleted endpoints among them.
   */
  pendingCallbacks: number;
  /**
   * Endpoints that these figures leave out: they did not answer, or have yet to report after an upgrade. Each request reaches some hundreds more.
   */
  uncounted: number;
}

/**
 * What a group waits for.
 */
export type WaitFor = ("any" | "all" | "settled") | number;

/**
 * How a waiter ended.
 */
export type WaitResult =
  | {
      /**
       * There is an `output`.
       */
      ok: true;
      /**
       * The delivery.
       */
      output: Output;
    }
  | {
      /**
       * The delivery was erased: `event` is null and `headers` is empty.
       */
      eventErased: true;
      /**
       * There is an `output`.
       */
      ok: true;
      /**
       * What is left of the delivery.
       */
      output: ErasedOutput;
    }
  | {
      /**
       * Which of the two.
       */
      error: WaiterError;
      /**
       * There is an `error`.
       */
      ok: false;
    };

/**
 * A waiter with its context and its result.
 */
export interface Waiter {
  /**
   * What the page at its `url` asks, on an `approval` endpoint.
   */
  approval?: Approval;
  /**
   * One for each of its targets.
   */
  callbacks: Callback[];
  /**
   * As given at create, or null.
   */
  context: unknown;
  /**
   * When it began to wait.
   */
  createdAt: string;
  /**
   * The delivery that resumed it.
   */
  deliveryId: DeliveryId | null;
  /**
   * The endpoint whose deliveries it waits for. For a group, its first member's.
   */
  endpoint: EndpointRef;
  /**
   * When it times out, unless it has ended by then. For a group, when its last member does.
   */
  expiresAt: string;
  /**
   * As given at create, or null.
   */
  filter: string | null;
  /**
   * Present if it is a group.
   */
  group?: GroupSummary;
  /**
   * The id to read it, wait on it and cancel it by.
   */
  id: WaiterId;
  /**
   * As given at create, or null.
   */
  match: Match | null;
  /**
   * Present while it is a member of any groups: up to 100 of them.
   */
  memberOf?: WaiterId[];
  /**
   * Present if it is a group: its members, in the order in which they were given.
   */
  members?: Member[];
  /**
   * Null while it waits.
   */
  result: (WaitResult | GroupResult) | null;
  /**
   * When it ended.
   */
  settledAt: string | null;
  /**
   * Whether it still waits, or how it ended.
   */
  status: WaiterStatus;
  /**
   * Present if it is a stream.
   */
  stream?: StreamSummary;
  /**
   * `webhook:<declared id>`, then the waiter's own.
   */
  tags: string[];
  /**
   * The waiter's own URL, when it has no match.
   */
  url: string | null;
}

/**
 * The waiters that a delivery resumed, by whether their runs have been told.
 */
export interface WaiterCounts {
  /**
   * Those with a callback that was given up or cancelled.
   */
  failed: number;
  /**
   * All of them.
   */
  matched: number;
  /**
   * Those with every callback accepted, or none attached.
   */
  resumed: number;
}

/**
 * Why a waiter ended without an event.
 */
export interface WaiterError {
  /**
   * The same, in a sentence.
   */
  message: string;
  /**
   * The class of error that a client throws for it.
   */
  name: "WaitpointTimeoutError" | "WebhookWaiterCancelledError";
}

/**
 * The id that a waiter is read, waited on and cancelled by.
 */
export type WaiterId = string;

/**
 * What to wait for, for how long, and whom to tell.
 */
export interface WaiterRequest {
  /**
   * A lookback that starts just after this delivery, which is at most 24 hours old.
   */
  after?: DeliveryId;
  /**
   * On an `approval` endpoint, and required there: what the page at its `url` asks.
   */
  approval?: ApprovalRequest;
  /**
   * A target that you mean to attach later. It is checked as `resume` is, and not attached.
   */
  checkResume?: Target;
  /**
   * Any JSON up to 4 KiB, echoed in the callback.
   */
  context?: unknown;
  /**
   * Checked after the match.
   */
  filter?: string;
  /**
   * A create that repeats this key answers the waiter that the first one made.
   */
  idempotencyKey?: string;
  /**
   * A duration or an ISO date. Without it the key lasts as long as its waiter is kept.
   */
  idempotencyKeyTTL?: string;
  /**
   * Also take a matching delivery stored this recently: 24 hours at most.
   */
  lookback?: Duration;
  /**
   * Omit it and the waiter gets its own URL.
   */
  match?: Match;
  /**
   * Makes it a stream, which ends with this many events if `until` has not ended it.
   */
  maxEvents?: number;
  /**
   * Which stored match `lookback` or `after` takes. The earliest by default.
   */
  pick?: LookbackPick;
  /**
   * Whom to call when it ends. The endpoint's `resume` by default.
   */
  resume?: Target;
  /**
   * Words to find it by, which its callbacks carry.
   */
  tags?: Texts;
  /**
   * A duration or an ISO date: 24 hours by default, 90 days at most.
   */
  timeout?: string;
  /**
   * Makes it a stream, which takes every match up to the first that passes this filter.
   */
  until?: string;
}

/**
 * Whether a waiter is live, and if not, how it settled.
 */
export type WaiterStatus = "waiting" | "resumed" | "timed_out" | "cancelled";

/**
 * A waiter in a list.
 */
export interface WaiterSummary {
  /**
   * What the page at its `url` asks, on an `approval` endpoint.
   */
  approval?: Approval;
  /**
   * One for each of its targets.
   */
  callbacks: Callback[];
  /**
   * When it began to wait.
   */
  createdAt: string;
  /**
   * The delivery that resumed it.
   */
  deliveryId: DeliveryId | null;
  /**
   * The endpoint whose deliveries it waits for. For a group, its first member's.
   */
  endpoint: EndpointRef;
  /**
   * When it times out, unless it has ended by then. For a group, when its last member does.
   */
  expiresAt: string;
  /**
   * As given at create, or null.
   */
  filter: string | null;
  /**
   * Present if it is a group.
   */
  group?: GroupSummary;
  /**
   * The id to read it, wait on it and cancel it by.
   */
  id: WaiterId;
  /**
   * As given at create, or null.
   */
  match: Match | null;
  /**
   * When it ended.
   */
  settledAt: string | null;
  /**
   * Whether it still waits, or how it ended.
   */
  status: WaiterStatus;
  /**
   * Present if it is a stream.
   */
  stream?: StreamSummary;
  /**
   * `webhook:<declared id>`, then the waiter's own.
   */
  tags: string[];
  /**
   * The waiter's own URL, when it has no match.
   */
  url: string | null;
}

/**
 * One page of a list.
 */
export interface WaiterSummaryPage {
  /**
   * The items on this page. A search may find few or none, and still have a `next`.
   */
  data: WaiterSummary[];
  /**
   * How to get the pages on either side.
   */
  pagination: Pagination;
  /**
   * How many items the whole list has: only on a first page, and only where they are counted already. Past 100 endpoints it can be a minute old.
   */
  total?: number;
}
