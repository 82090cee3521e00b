/** What the API and its callbacks send. Dates are ISO 8601 strings. */

export interface ErrorBody {
  error: string;
  code: string;
  reason?: string;
}

export interface Page<T> {
  data: T[];
  pagination: { next?: string; previous?: string };
}

// Targets

/** Where a callback goes: a URL, or an orchestrator named in the Worker's `ORCHESTRATORS`. */
export type Target = ({ url: string } | OrchestratorTarget) & { omitEvent?: boolean };

export type OrchestratorTarget = { orchestrator: string } & (
  | Record<never, never>
  | { instanceId: string; eventType?: string }
  | { awakeableId: string }
  | { workflowId: string; signal: string; runId?: string }
  | { signal: string }
);

/** A target as the API shows it: a URL's origin, or an orchestrator's name. */
export interface ShownTarget {
  destination: string;
}

// Endpoints

export interface EndpointRef {
  id: string;
  declaredId: string;
}

export interface Subscriber extends ShownTarget {
  id: string;
  type: "task";
  taskId: string;
  filter: string | null;
}

export interface Endpoint extends EndpointRef {
  source: string;
  status: "active" | "inactive" | "deleting";
  secretProvisioning: "provider" | "integrator" | "either";
  needsSecret: boolean;
  secretSet: boolean;
  secretOffered: boolean;
  previousSecretExpiresAt: string | null;
  tenantId: string | null;
  externalRef: string | null;
  url: string;
  metadata: Record<string, unknown>;
  dedupeWindow: string | null;
  resume: ShownTarget | null;
  liveWaiters: number;
  subscribers: Subscriber[];
  /** Set-up steps in plain text, a line each. */
  setupPrompt: string;
  createdAt: string;
  updatedAt: string;
}

export interface SecretChange {
  id: string;
  secretSet: true;
  /** Only from `rotate-secret` and `confirm-secret`, and only this once. */
  secret?: string;
  previousSecretExpiresAt?: string;
}

export interface SignedRequest {
  url: string;
  headers: Record<string, string>;
  body: string;
}

export interface Counts {
  routed: number;
  unmatched: number;
  filtered: number;
  duplicate: number;
  refused: Record<string, number>;
}

export interface EndpointStats {
  liveWaiters: number;
  callbacks: { pending: number; failed: number; oldestPendingAt: string | null };
  storage: { usedBytes: number; limitBytes: number };
  totals: Counts;
  /** The last 24, oldest first. */
  hours: (Counts & { hour: string })[];
}

// Waiters

export type WaiterStatus = "waiting" | "resumed" | "timed_out" | "cancelled";

export interface CreatedWaiter {
  id: string;
  url?: string;
  expiresAt: string;
  isCached: boolean;
  status: WaiterStatus;
}

export interface Output<TEvent = unknown> {
  /** The verified body. */
  event: TEvent;
  /** Lower-case names, without signatures or other credentials. */
  headers: Record<string, string>;
  deliveryId: string;
  endpoint: EndpointRef & {
    metadata: Record<string, unknown>;
    tenantId?: string;
    externalRef?: string;
  };
}

export interface Failure {
  name: "WaitpointTimeoutError" | "WebhookWaiterCancelledError";
  message: string;
}

export type Result<TEvent = unknown> =
  { ok: true; output: Output<TEvent>; eventErased?: true } | { ok: false; error: Failure };

/** A waiter in a list. */
export interface WaiterSummary {
  id: string;
  status: WaiterStatus;
  endpoint: EndpointRef;
  match: Record<string, string | number | bigint | boolean> | null;
  filter: string | null;
  tags: string[];
  url: string | null;
  createdAt: string;
  expiresAt: string;
  settledAt: string | null;
  deliveryId: string | null;
  callbacks: Callback[];
}

export interface Waiter extends WaiterSummary {
  context: unknown;
  result: Result | null;
}

export type CancelResult =
  { cancelled: true } | { cancelled: false; reason: "too_late"; deliveryId?: string };

export type CauseKind =
  | "no_deliveries"
  | "value_mismatch"
  | "path_missing"
  | "filter_failed"
  | "arrived_before_waiter"
  | "arrived_after_waiter"
  | "duplicate_dropped"
  | "wrong_url"
  | "refused"
  | "callback_failing"
  | "no_secret"
  | "endpoint_disabled";

export interface Cause {
  kind: CauseKind;
  message: string;
  deliveryId?: string;
  reason?: string;
  count?: number;
  lastAt?: string;
  destination?: string;
  attempts?: number;
  lastError?: string | null;
}

export interface NearDelivery {
  deliveryId: string;
  createdAt: string;
  paths: {
    path: string;
    expected: string;
    actual: string | null;
    missing: boolean;
    matches: boolean;
  }[];
  filter: { clause: string; actual: string | null } | null;
}

export interface Explanation {
  id: string;
  status: WaiterStatus;
  summary: string;
  causes: Cause[];
  nearest: NearDelivery[];
  searched: { deliveries: number; complete: boolean };
}

// Callbacks

export type CallbackStatus = "pending" | "accepted" | "failed";
export type CallbackType = "waiter.resumed" | "waiter.timed_out" | "waiter.cancelled" | "delivery";

export interface Callback extends ShownTarget {
  /** Sent as `webhook-id`. */
  id: string;
  endpoint: EndpointRef;
  type: CallbackType;
  status: CallbackStatus;
  attempts: number;
  lastError: string | null;
  nextAttemptAt: string | null;
  createdAt: string;
  /** For a batch, its first waiter. */
  waiterId: string | null;
  waiterCount: number;
  subscriberId: string | null;
  deliveryId: string | null;
}

export interface CallbackWaiter {
  waiterId: string;
  tags: string[];
  context: unknown;
}

/** What a callback POSTs. With `eventOmitted`, `output` has no event. */
export type CallbackBody = { type: CallbackType; eventOmitted?: true } & Result &
  (CallbackWaiter | { waiters: CallbackWaiter[] } | { subscriberId: string });

// Deliveries

export type DeliveryStatus =
  "pending" | "processing" | "succeeded" | "failed" | "filtered" | "unmatched";

/** A delivery in a list. */
export interface DeliverySummary {
  id: string;
  endpoint: EndpointRef | null;
  status: DeliveryStatus;
  externalDeliveryId: string;
  isTest: boolean;
  copies: number;
  replayedFrom: string | null;
  /** The waiter whose own URL it came to. */
  waiterId: string | null;
  createdAt: string;
  processedAt: string | null;
}

export interface DeliveryTarget {
  id: string;
  type: "task" | "waiter";
  status: "pending" | "succeeded" | "failed" | "filtered";
  reason: string | null;
  error: string | null;
  runId: null;
  sessionId: null;
  waiters: { matched: number; resumed: number; failed: number } | null;
}

export interface Delivery extends DeliverySummary {
  idempotencyKey: string;
  event: unknown;
  headers: Record<string, string> | null;
  rawBodyHash: string | null;
  error: string | null;
  filterReason: string | null;
  targets: DeliveryTarget[];
  updatedAt: string;
}

export interface Replay {
  deliveryId: string;
  replayedFrom: string;
}
