/** The client for scripts and backends, whose `wait` holds a request open. */

import { type ApiOptions, segment } from "./api.ts";
import { createBody, givenKey } from "./create-request.ts";
import { define, type WebhookEndpoint } from "./endpoint.ts";
import { stringify } from "./json.ts";
import { type Keys, keys } from "./keys.ts";
import { type ListenOptions, listen } from "./listen.ts";
import { longPoll } from "./long-poll.ts";
import { type Records, records } from "./records.ts";
import { type Repairs, repairs } from "./repairs.ts";
import { sources } from "./sources.ts";
import type { Waiters } from "./waiter.ts";
import { configuredApi, WaiterApi } from "./waiter-api.ts";
import { waiters } from "./waiter-methods.ts";
import type { Endpoint } from "./wire.ts";

/** What every wait may take outside a workflow engine. */
export interface WaitOptions {
  /** Stops this wait. The waiter stays live. */
  signal?: AbortSignal;
}

/** A client of one deployment: the source helpers, and a set of calls for each subject. */
export type Webhooks = typeof sources & {
  endpoint: {
    define: typeof define;
    /** Creates or updates the endpoint in the deployment. An omitted secret is left as it is. */
    apply(endpoint: WebhookEndpoint, options?: { secret?: string }): Promise<Endpoint>;
  };
  keys: Keys;
  /** Takes a relay's callbacks until `signal` aborts. It throws only if it is refused. */
  listen<TEvent = unknown>(relay: string, options: ListenOptions<TEvent>): Promise<void>;
  waiter: Waiters<WaitOptions>;
  records: Records;
  repairs: Repairs;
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
    // Not retried: a repeat would make a second key, or report a deleted one as unknown.
    keys: keys(() => configuredApi(options)),
    listen: (relay, given) => listen(options, relay, given),
    records: records(connect),
    repairs: repairs(connect),
    waiter: waiters<WaitOptions>({
      create: async (endpointId, given) =>
        connect().create(endpointId, createBody(given), {
          idempotencyKey: givenKey(given)?.key ?? crypto.randomUUID(),
        }),
      group: async (request) => connect().group(stringify(request)),
      ask: async (question, forMs, given) => longPoll(connect(), question, forMs, given.signal),
      cancel: async (id) => connect().cancel(id),
    }),
  };
}
