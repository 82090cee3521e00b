/** The client's errors, and how they cross an engine's step boundary. */

import type { Failure } from "./wire.ts";

/** On an engine's own error: the hookwait error that it stands for. */
const STANDS_FOR = Symbol.for("hookwait.standsFor");

/** The mark that each of these classes gives its errors, the same in every copy of the client. */
const MARKS = new Map<unknown, symbol>();

/** The base of the client's own errors, so that one `instanceof` catches them all. */
export class HookwaitError extends Error {
  /** Also true of another copy's error, and of an engine's error that `standFor` has marked. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore lint/complexity/noThisInStatic: `this` is the subclass that was asked
    return isInstance(this, Object(value)[STANDS_FOR] ?? value);
  }
}

/** The API refused a request, or the client refused to send it. */
export class ApiError extends HookwaitError {
  override name = "ApiError";
  readonly status: number;
  /** Undefined when the answer came from something in front of hookwait. */
  readonly code: string | undefined;
  readonly reason: string | undefined;

  constructor(status: number, message: string, code?: string, reason?: string) {
    super(message);
    this.status = status;
    this.code = code;
    this.reason = reason;
  }
}

/** No answer arrived. The request may or may not have taken effect. */
export class ApiConnectionError extends HookwaitError {
  override name = "ApiConnectionError";
}

/** Which limit refused a waiter. */
export type WebhookWaiterLimitReason =
  "endpoint_limit" | "environment_limit" | "shape_limit" | "timeout_too_long";

/** A waiter was not created, because it would pass a limit. */
export class WebhookWaiterLimitError extends ApiError {
  override name = "WebhookWaiterLimitError";
  declare readonly reason: WebhookWaiterLimitReason;

  constructor(reason: WebhookWaiterLimitReason, message: string) {
    super(422, message, "webhook_waiter_limit", reason);
  }
}

/** The deployment has no endpoint with the given id. */
export class WebhookEndpointNotFoundError extends ApiError {
  override name = "WebhookEndpointNotFoundError";

  constructor(message: string) {
    super(404, message, "webhook_endpoint_not_found");
  }
}

/** A filter is not valid. The message says why. */
export class WebhookFilterError extends ApiError {
  override name = "WebhookFilterError";

  constructor(message: string) {
    super(400, message, "webhook_filter_invalid");
  }
}

/** A waiter's time ran out before any delivery matched. */
export class WaitpointTimeoutError extends HookwaitError {
  override readonly name = "WaitpointTimeoutError" as const;
}

/** A waiter was cancelled before any delivery matched. */
export class WebhookWaiterCancelledError extends HookwaitError {
  override readonly name = "WebhookWaiterCancelledError" as const;
}

/** A request to a callback route did not come from hookwait, or came too long ago. */
export class CallbackVerificationError extends HookwaitError {
  override name = "CallbackVerificationError";
}

// A program can have both `hookwait` and `hookwait-client`. The keys here outlast a minifier.
for (const [name, type] of Object.entries({
  HookwaitError,
  ApiError,
  ApiConnectionError,
  WebhookWaiterLimitError,
  WebhookEndpointNotFoundError,
  WebhookFilterError,
  WaitpointTimeoutError,
  WebhookWaiterCancelledError,
  CallbackVerificationError,
})) {
  const mark = Symbol.for(`hookwait.${name}`);
  MARKS.set(type, mark);
  Object.defineProperty(type.prototype, mark, { value: true });
}

/** A user's own subclass has no mark, and is judged as any class is. */
function isInstance(type: unknown, value: unknown): boolean {
  const mark = MARKS.get(type);
  return mark ? mark in Object(value) : Function.prototype[Symbol.hasInstance].call(type, value);
}

/** An `ApiError` as plain data, which every engine can store. */
export type Refusal = Pick<ApiError, "status" | "message" | "code" | "reason">;

/** Turns a refusal into the most specific error that its code has. */
export function refusalError({ status, message, code, reason }: Refusal): ApiError {
  switch (code) {
    case "webhook_waiter_limit":
      return new WebhookWaiterLimitError(reason as WebhookWaiterLimitReason, message);
    case "webhook_endpoint_not_found":
      return new WebhookEndpointNotFoundError(message);
    case "webhook_filter_invalid":
      return new WebhookFilterError(message);
    default:
      return new ApiError(status, message, code, reason);
  }
}

/** The ways in which a wait can end without an event. */
export type WaitError = WaitpointTimeoutError | WebhookWaiterCancelledError;

/** Turns a waiter's failed result into the error that a caller gets. */
export function waitError({ name, message }: Failure): WaitError {
  return name === "WebhookWaiterCancelledError"
    ? new WebhookWaiterCancelledError(message)
    : new WaitpointTimeoutError(message);
}

/** Bad input that is caught before it is sent, in the form that the API would refuse it. */
export function invalid(message: string): ApiError {
  return new ApiError(400, message, "invalid_request");
}

/** A run must not go on as if its webhook had been empty. `which` names the event. */
export function eventErased(which: string): ApiError {
  return new ApiError(410, `${which} has been erased`, "event_erased");
}

/** Whether the same request could succeed a moment later. */
export function isTransient(error: unknown): boolean {
  if (error instanceof ApiConnectionError) return true;
  return (
    error instanceof ApiError && (error.status >= 500 || [408, 409, 429].includes(error.status))
  );
}

/**
 * Gives an engine's error the name, fields and `instanceof` of one of ours. Some engines retry a
 * run for ever unless it throws their own class, and no error can extend both.
 */
export function standFor<T extends HookwaitError>(original: T, engineError: Error): T {
  for (const [key, value] of Object.entries(original)) {
    // A field that the engine has set is one that it reads, such as Restate's numeric `code`.
    if (key === "name" || !(key in engineError)) {
      Object.defineProperty(engineError, key, { value, enumerable: true, configurable: true });
    }
  }
  return Object.defineProperty(engineError, STANDS_FOR, { value: original }) as T;
}

/** Node's fetch keeps the reason one level down, and for several addresses gives only a code. */
export function whyFetchFailed(thrown: unknown): string | undefined {
  const reason = ((thrown as Error).cause ?? thrown) as Error & { code?: string };
  return reason.message || reason.code;
}
