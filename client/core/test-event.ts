/** Sends a test event, signed as the endpoint's provider would sign it. */

import { Api, type ApiOptions, segment } from "./api.ts";
import { stringify } from "./json.ts";
import type { Endpoint, SignedRequest } from "./wire.ts";

const TIMEOUT_MS = 60_000;

/** How to sign a test event, and where to send it. */
export interface SendOptions {
  /** The endpoint's secret. Only a source that signs nothing needs none. */
  secret?: string | undefined;
  /** More headers, such as `x-github-event`. */
  headers?: Record<string, string> | undefined;
  /** A query to send it with: its fields, or text such as `run=7&tag=a`. */
  query?: Record<string, string> | string | undefined;
  /** A waiter's own URL, in place of the endpoint's. */
  url?: string | undefined;
}

/** hookwait's answer to a test event that it accepted. */
export interface Sent {
  status: number;
  /** The answer's text. */
  body: string;
  /** Undefined where the provider demands an answer of its own form. */
  deliveryId: string | undefined;
}

/**
 * Delivers an event to an endpoint, signed as its provider would sign it.
 *
 * `event` is a value to send as JSON, or a string to send as it is. It throws if hookwait refuses the
 * event. The deployment does the signing, so this works for every source with a shared secret.
 */
export function sendEvent(
  endpoint: string | { id: string },
  event: unknown,
  options: SendOptions & ApiOptions = {},
): Promise<Sent> {
  return sendThrough(new Api(options), endpoint, event, options);
}

/** As `sendEvent`, for a caller that already has an `Api`. */
export async function sendThrough(
  api: Api,
  endpoint: string | { id: string },
  event: unknown,
  { secret = "", headers, query, url }: SendOptions,
): Promise<Sent> {
  const id = typeof endpoint === "string" ? endpoint : endpoint.id;
  const path = `/endpoints/${segment(id)}`;
  if (query) {
    // Before it is signed, since some providers sign the URL.
    const to = new URL(url ?? (await api.request<Endpoint>("GET", path)).url);
    for (const [name, value] of new URLSearchParams(query)) to.searchParams.append(name, value);
    url = to.href;
  }
  const signed = await api.request<SignedRequest>("POST", `${path}/sign`, {
    body: { secret, headers, url, body: typeof event === "string" ? event : stringify(event) },
  });
  // To the deployment that signed it, whatever origin its PUBLIC_URL or the caller gave.
  const { pathname, search } = new URL(signed.url);
  const response = await api.fetch(new URL(api.baseURL).origin + pathname + search, {
    method: "POST",
    headers: signed.headers,
    body: signed.body,
    redirect: "manual",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const body = await response.text();
  const { error = body, deliveryId } = fieldsOf(body);
  if (!response.ok) throw new Error(`hookwait refused the event (${response.status}): ${error}`);
  return { status: response.status, body, deliveryId };
}

function fieldsOf(answer: string): { error?: string; deliveryId?: string } {
  try {
    return { ...JSON.parse(answer) };
  } catch {
    return {};
  }
}
