/** The client for scripts and backends, whose `wait` holds a request open. */

import { type ApiOptions, segment } from "./api.ts";
import { createBody, givenKey } from "./create-request.ts";
import { define, type WebhookEndpoint } from "./endpoint.ts";
import { isTransient, waitError } from "./errors.ts";
import { pause } from "./pause.ts";
import { sources } from "./sources.ts";
import { type Waiters, type WaitResult, waiters } from "./waiter.ts";
import { WaiterApi } from "./waiter-api.ts";
import type { Endpoint } from "./wire.ts";

/** The pause between polls. It doubles while they end early, as they do when too many are held. */
const POLL_GAP_MS = 250;
const LONGEST_POLL_GAP_MS = 8_000;
/** How long past the waiter's expiry a wait keeps trying a deployment that is down. */
const OUTAGE_GRACE_MS = 5 * 60_000;

/** The options of `waiter.wait` outside a workflow engine. */
export interface WaitOptions {
  /** Stops this wait. The waiter stays live. */
  signal?: AbortSignal;
}

/** A client of one deployment: the source helpers, `endpoint` and `waiter`. */
export type Webhooks = typeof sources & {
  endpoint: {
    define: typeof define;
    /** Creates or updates the endpoint in the deployment. An omitted secret is left as it is. */
    apply(endpoint: WebhookEndpoint, options?: { secret?: string }): Promise<Endpoint>;
  };
  waiter: Waiters<[options?: WaitOptions]>;
};

/** A client of one deployment. Settings are read at each call, so this is safe at import time. */
export function createClient(options: ApiOptions = {}): Webhooks {
  const connect = (): WaiterApi => new WaiterApi(options);
  return {
    ...sources,
    endpoint: {
      define,
      apply: async ({ id, config }, { secret } = {}) =>
        connect().request("PUT", `/endpoints/${segment(id)}`, { body: { ...config, secret } }),
    },
    waiter: waiters<[options?: WaitOptions]>({
      create: async (endpointId, given) =>
        connect().create(
          endpointId,
          createBody(given),
          givenKey(given)?.key ?? crypto.randomUUID(),
        ),
      wait: async (id, given) => longPoll(connect(), id, given?.signal),
      cancel: async (id) => connect().cancel(id),
    }),
  };
}

async function longPoll(
  api: WaiterApi,
  id: string,
  signal: AbortSignal | undefined,
): Promise<WaitResult> {
  // The first read must succeed, so that a wrong URL is an error and not a silent wait.
  let { result, expiresAt } = await api.read(id, { signal });
  const giveUpAt = Date.parse(expiresAt) + OUTAGE_GRACE_MS;
  let gapMs = POLL_GAP_MS;
  while (!result) {
    const askedAt = Date.now();
    try {
      ({ result } = await api.poll(id, signal));
    } catch (error) {
      if (!isTransient(error) || Date.now() > giveUpAt) throw error;
    }
    if (Date.now() - askedAt > LONGEST_POLL_GAP_MS) gapMs = POLL_GAP_MS;
    if (!result) await pause(gapMs * (0.75 + Math.random() / 2), signal);
    gapMs = Math.min(2 * gapMs, LONGEST_POLL_GAP_MS);
  }
  return result.ok ? result : { ok: false, error: waitError(result.error) };
}
