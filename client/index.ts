/** `hookwait` and `hookwait-client`. Each adapter is a subpath, such as `hookwait/temporal`. */

import { createClient, type Webhooks } from "./core/client.ts";

export type { ApiOptions } from "./core/api.ts";
export {
  type RawRequest,
  type VerifiedCallback,
  type VerifyOptions,
  verifyAlert,
  verifyCallback,
} from "./core/callback.ts";
export { createClient, type WaitOptions, type Webhooks } from "./core/client.ts";
export type { CustomSourceConfig } from "./core/custom-source.ts";
export type { EndpointOptions, WebhookEndpoint } from "./core/endpoint.ts";
export {
  ApiConnectionError,
  ApiError,
  CallbackVerificationError,
  HookwaitError,
  WaitpointTimeoutError,
  WebhookEndpointNotFoundError,
  WebhookFilterError,
  WebhookWaiterCancelledError,
  WebhookWaiterLimitError,
  type WebhookWaiterLimitReason,
} from "./core/errors.ts";
export type { CallbackHandler, ListenOptions } from "./core/listen.ts";
export type { ErasureRequest, ErasureTotals, SearchHit, SearchOptions } from "./core/records.ts";
export type { RelayAnswer, RelayCall } from "./core/relay.ts";
export type { RematchTotals, Resolution } from "./core/repairs.ts";
export type { Source } from "./core/sources.ts";
export {
  type CreateOptions,
  type GroupOptions,
  type IdempotencyKey,
  idempotencyKeys,
  type Pending,
  type WaitResult,
  type WebhookGroup,
  type WebhookWaiter,
} from "./core/waiter.ts";
export { configure } from "./core/waiter-api.ts";
export type {
  Alert,
  Caller,
  CancelResult,
  Cause,
  CreatedKey,
  Cure,
  Decision,
  Explanation,
  GroupOutput,
  Key,
  KeyRequest,
  Output as WebhookWaiterOutput,
  RematchRequest,
  StreamEvent,
  Target,
} from "./core/wire.ts";
export type { RunWebhooks } from "./engines/run.ts";

/** The client of the deployment that `configure` or the environment names. */
export const webhooks: Webhooks = createClient();
