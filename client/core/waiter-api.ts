/** The API calls behind waiters. Each is safe to repeat, so each is retried. */

import { Api, type ApiOptions, type RequestOptions, segment } from "./api.ts";
import { ApiConnectionError, ApiError, isTransient } from "./errors.ts";
import { parse } from "./json.ts";
import { pause } from "./pause.ts";
import type { CancelResult, CreatedWaiter, Target, Waiter } from "./wire.ts";

/** About eight seconds in all: enough for a deploy or an object's restart. */
const RETRY_DELAYS_MS = [200, 500, 1_000, 2_000, 4_000];
/** A silent connection is given up after this. Longer than a long poll. */
const ATTEMPT_TIMEOUT_MS = 40_000;
const LONG_POLL = "25s";

let configured: ApiOptions = {};

/** Sets the deployment that `webhooks` and the adapters use, in place of the environment's. */
export function configure(options: ApiOptions): void {
  configured = options;
}

/** Creates, reads and cancels waiters, retrying through a short outage. */
export class WaiterApi {
  readonly #api: Api;

  constructor(options: ApiOptions = {}) {
    this.#api = new Api({
      baseURL: options.baseURL ?? configured.baseURL,
      accessToken: options.accessToken ?? configured.accessToken,
      fetch: options.fetch ?? configured.fetch,
    });
  }

  /** The key is what makes a retry safe, so there always is one. */
  create(endpointId: string, body: string, idempotencyKey: string): Promise<CreatedWaiter> {
    return this.request("POST", `/endpoints/${segment(endpointId)}/waiters`, {
      body: { ...parse<object>(body), idempotencyKey },
    });
  }

  async read(id: string, options?: RequestOptions): Promise<Waiter> {
    const waiter = await this.request<Waiter>("GET", `/waiters/${segment(id)}`, options);
    // A run must not go on as if its webhook had been empty.
    if (waiter.result?.ok && waiter.result.eventErased) {
      throw new ApiError(410, `The event that resumed ${id} has been erased`, "event_erased");
    }
    return waiter;
  }

  /** As `read`, but the answer is held for a while if the waiter has not settled. */
  poll(id: string, signal?: AbortSignal): Promise<Waiter> {
    return this.read(id, { query: { wait: LONG_POLL }, signal });
  }

  attach(id: string, resume: Target): Promise<Waiter> {
    return this.request("POST", `/waiters/${segment(id)}/wait`, { body: { resume } });
  }

  cancel(id: string): Promise<CancelResult> {
    return this.request("POST", `/waiters/${segment(id)}/cancel`);
  }

  /** An integer past 2^53 comes back as a string, which every engine can store; a bigint is not. */
  async request<T>(method: string, path: string, options: RequestOptions = {}): Promise<T> {
    for (let attempt = 0; ; attempt++) {
      try {
        return parse<T>(await this.#attempt(method, path, options), String);
      } catch (error) {
        const delayMs = RETRY_DELAYS_MS[attempt];
        if (delayMs === undefined || !isTransient(error)) throw error;
        await pause(delayMs * (0.75 + Math.random() / 2), options.signal);
      }
    }
  }

  async #attempt(method: string, path: string, options: RequestOptions): Promise<string> {
    const silence = new AbortController();
    const timer = setTimeout(
      () =>
        silence.abort(new ApiConnectionError(`hookwait at ${this.#api.baseURL} did not answer`)),
      ATTEMPT_TIMEOUT_MS,
    );
    const signal = AbortSignal.any([silence.signal, ...(options.signal ? [options.signal] : [])]);
    try {
      return await this.#api.text(method, path, { ...options, signal });
    } finally {
      clearTimeout(timer);
    }
  }
}
