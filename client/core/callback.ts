/** Verifies a callback or an alert on a route of your own, as Standard Webhooks specifies. */

import { type ApiOptions, segment, setting } from "./api.ts";
import { CallbackVerificationError, eventErased, waitError } from "./errors.ts";
import { parse } from "./json.ts";
import type { Ended, WaitResult } from "./waiter.ts";
import { WaiterApi } from "./waiter-api.ts";
import type {
  Alert,
  CallbackBody,
  CallbackType,
  CallbackWaiter,
  Delivery,
  GroupOutput,
  Output,
} from "./wire.ts";

/** Each attempt is signed anew, so an older signature is a replay. */
const TOLERANCE_SECONDS = 300;

/** A callback in a framework that has no `Request`. The body must be the bytes as they arrived. */
export interface RawRequest {
  headers: Headers | Record<string, string | string[] | undefined>;
  body: string | Uint8Array | ArrayBuffer;
}

/** The secret to verify with. The API options only serve to fetch an event that was left out. */
export interface VerifyOptions extends ApiOptions {
  /** `whsec_...`. Default: the environment variable `HOOKWAIT_CALLBACK_SECRET`. */
  secret?: string | undefined;
}

/** What a callback says, once its signature has been checked. */
export interface VerifiedCallback<TEvent = unknown, TGroup extends GroupOutput = never> {
  /** The same on every attempt of this callback. */
  id: string;
  type: CallbackType;
  /** One, up to 500 in a batch, or none in a subscriber's callback. They share the result. */
  waiters: CallbackWaiter[];
  subscriberId?: string;
  result: Ended<Output<TEvent> | TGroup>;
}

/**
 * Checks a callback's signature and reads its result. Throws `CallbackVerificationError` unless
 * hookwait signed this request in the last five minutes.
 *
 * On a route that groups call, give `GroupOutput` as `TGroup`, and test `"resumed" in result.output`.
 */
export async function verifyCallback<TEvent = unknown, TGroup extends GroupOutput = never>(
  request: Request | RawRequest,
  options: VerifyOptions = {},
): Promise<VerifiedCallback<TEvent, TGroup>> {
  const { id, body } = await signedBody(request, options);
  if (body.type === "alert")
    throw new CallbackVerificationError("This is an alert, not a callback");
  return readCallback(id, body, options);
}

/** Reads a body that is known to be hookwait's, and fetches its event if that was left out. */
export async function readCallback<TEvent>(
  id: string,
  body: CallbackBody,
  options: ApiOptions,
): Promise<VerifiedCallback<TEvent>> {
  const waiters = waitersOf(body);
  const subscriber = "subscriberId" in body ? { subscriberId: body.subscriberId } : {};
  const result = (await resultOf(body, waiters, options)) as WaitResult<TEvent>;
  return { id, type: body.type, waiters, ...subscriber, result };
}

/** As `verifyCallback`, for what `ALERT_URL` is sent. `id` is the same on every attempt. */
export async function verifyAlert(
  request: Request | RawRequest,
  options: Pick<VerifyOptions, "secret"> = {},
): Promise<Alert & { id: string }> {
  const { id, body } = await signedBody(request, options);
  if (body.type !== "alert")
    throw new CallbackVerificationError("This is a callback, not an alert");
  return { id, ...body };
}

async function signedBody(
  request: Request | RawRequest,
  options: Pick<VerifyOptions, "secret">,
): Promise<{ id: string; body: CallbackBody | Alert }> {
  const key = await importKey(setting(options.secret, "secret", "HOOKWAIT_CALLBACK_SECRET"));
  const id = header(request, "webhook-id");
  const timestamp = header(request, "webhook-timestamp");
  const signatures = header(request, "webhook-signature");
  if (!(Math.abs(Date.now() / 1_000 - Number(timestamp)) <= TOLERANCE_SECONDS)) {
    throw new CallbackVerificationError("webhook-timestamp is not within five minutes of now");
  }
  const text = await bodyText(request);
  await checkSignature(key, `${id}.${timestamp}.${text}`, signatures);
  return { id, body: parse(text, String) };
}

function header({ headers }: Request | RawRequest, name: string): string {
  const value =
    typeof headers.get === "function"
      ? (headers as Headers).get(name)
      : Object.entries(headers).find(([key]) => key.toLowerCase() === name)?.[1];
  if (!value) throw new CallbackVerificationError(`The request has no ${name} header`);
  return [value].flat().join(" ");
}

async function bodyText(request: Request | RawRequest): Promise<string> {
  const { body } = request;
  if (typeof body === "string") return body;
  if (ArrayBuffer.isView(body) || body instanceof ArrayBuffer)
    return new TextDecoder().decode(body);
  if ("text" in request) return request.text();
  throw new TypeError("verifyCallback needs the raw body, as text or bytes, not parsed JSON");
}

function importKey(secret: string): ReturnType<typeof crypto.subtle.importKey> {
  const bytes = fromBase64(secret.replace(/^whsec_/, ""));
  if (!bytes?.length) throw new TypeError("The callback secret must be whsec_ followed by base64");
  return crypto.subtle.importKey("raw", bytes, { name: "HMAC", hash: "SHA-256" }, false, [
    "verify",
  ]);
}

async function checkSignature(
  key: Awaited<ReturnType<typeof importKey>>,
  signed: string,
  signatures: string,
): Promise<void> {
  const content = new TextEncoder().encode(signed);
  // hookwait signs with two secrets at most. More would only make a forgery costly to refuse.
  for (const entry of signatures.split(" ").slice(0, 4)) {
    const signature = entry.startsWith("v1,") ? fromBase64(entry.slice(3)) : undefined;
    if (signature && (await crypto.subtle.verify("HMAC", key, signature, content))) return;
  }
  throw new CallbackVerificationError("No signature matches the body and the callback secret");
}

function fromBase64(text: string): Uint8Array<ArrayBuffer> | undefined {
  try {
    return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  } catch {
    return undefined;
  }
}

function waitersOf(body: CallbackBody): CallbackWaiter[] {
  if ("waiters" in body) return body.waiters;
  if (!("waiterId" in body)) return [];
  const { waiterId, tags, context, n, eventCount } = body;
  const stream = { ...(n !== undefined && { n }), ...(eventCount !== undefined && { eventCount }) };
  return [{ waiterId, tags, context, ...stream }];
}

async function resultOf(
  body: CallbackBody,
  [first]: CallbackWaiter[],
  options: ApiOptions,
): Promise<WaitResult> {
  if (!body.ok) return { ok: false, error: waitError(body.error) };
  if (!body.eventOmitted) return { ok: true, output: body.output };
  const api = new WaiterApi(options);
  if (body.type === "waiter.event" && first?.n) {
    const event = await streamEvent(api, first.waiterId, first.n);
    return { ok: true, output: { ...body.output, event } };
  }
  // The waiter key can read a waiter, but not a delivery.
  if (first) return (await api.read(first.waiterId)).result as WaitResult;
  const path = `/deliveries/${segment(body.output.deliveryId)}`;
  const { event } = await api.request<Delivery>("GET", path);
  return { ok: true, output: { ...body.output, event } };
}

/** Only a peek: the page may go on to the stream's end, which this caller is not given. */
async function streamEvent(api: WaiterApi, id: string, n: number): Promise<unknown> {
  const [found] = (await api.events(id, n - 1)).data;
  if (!found || found.eventErased) throw eventErased(`Event ${n} of ${id}`);
  return found.event;
}
