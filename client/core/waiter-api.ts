/** The API calls behind waiters. Each is safe to repeat, so each is retried. */

import { Api, type ApiOptions, type RequestOptions, segment } from "./api.ts";
import { ApiConnectionError, eventErased, isTransient } from "./errors.ts";
import { parse } from "./json.ts";
import { pause } from "./pause.ts";
import type { CancelResult, CreatedWaiter, StreamPage, Target, Waiter } from "./wire.ts";

/** About eight seconds in all: enough for a deploy or an object's restart. */
const RETRY_DELAYS_MS = [200, 500, 1_000, 2_000, 4_000];
/** A silent connection is given up after this. Longer than a long poll. */
const ATTEMPT_TIMEOUT_MS = 40_000;
/** A read after this many is past the end of any stream. */
const MOST_EVENTS = 1_000;

/** Kept on the global object, so that `hookwait` and `hookwait-client` in one program agree. */
const CONFIGURED = Symbol.for("hookwait.configured");
const shared = globalThis as { [CONFIGURED]?: ApiOptions };

/** Sets the deployment that `webhooks` and the adapters use, in place of the environment's. */
export function configure(options: ApiOptions): void {
  shared[CONFIGURED] = options;
}

/** The API that `options` name, or else `configure` or the environment. */
export function configuredApi(options: ApiOptions): Api {
  const configured = shared[CONFIGURED] ?? {};
  return new Api({
    baseURL: options.baseURL ?? configured.baseURL,
    accessToken: options.accessToken ?? configured.accessToken,
    fetch: options.fetch ?? configured.fetch,
  });
}

/** Creates, reads and cancels waiters, retrying through a short outage. */
export class WaiterApi {
  readonly #api: Api;

  constructor(options: ApiOptions = {}) {
    this.#api = configuredApi(options);
  }

  /** The key is what makes a retry safe, so there always is one. */
  create(
    endpointId: string,
    body: string,
    added: { idempotencyKey: string; checkResume?: Target | undefined },
  ): Promise<CreatedWaiter> {
    return this.request("POST", `/endpoints/${segment(endpointId)}/waiters`, {
      body: { ...parse<object>(body), ...added },
    });
  }

  /** The same members and rule have the same outcome, so a repeat gets the first group. */
  async group(body: string): Promise<CreatedWaiter> {
    const idempotencyKey = `group:${await digest(body)}`;
    return this.request("POST", "/groups", { body: { ...parse<object>(body), idempotencyKey } });
  }

  /** A result that this gives counts as handed over, and hookwait may then drop it for room. */
  async read(id: string, options?: RequestOptions): Promise<Waiter> {
    return withEvent(await this.request("GET", `/waiters/${segment(id)}`, options));
  }

  /** The result still counts as unread. Pass the waiter through `withEvent` before using that. */
  peek(id: string, options: RequestOptions = {}): Promise<Waiter> {
    const query = { ...options.query, peek: "true" };
    return this.request("GET", `/waiters/${segment(id)}`, { ...options, query });
  }

  /** Says that an answer which was peeked at has been taken. If this fails, it is only kept longer. */
  async handOver(id: string, { isStream = false } = {}): Promise<void> {
    const path = `/waiters/${segment(id)}${isStream ? "/events" : ""}`;
    const query = isStream ? { after: MOST_EVENTS } : {};
    await this.#attempt("GET", path, { query }).catch(() => {});
  }

  /** Peeks at one page of a stream's events. */
  events(id: string, after: number, options: RequestOptions = {}): Promise<StreamPage> {
    const query = { ...options.query, after, peek: "true" };
    return this.request("GET", `/waiters/${segment(id)}/events`, { ...options, query });
  }

  attach(id: string, resume: Target, replaces?: Target): Promise<Waiter> {
    return this.request("POST", `/waiters/${segment(id)}/wait`, { body: { resume, replaces } });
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

/** Throws if the event that resumed the waiter has been erased. */
export function withEvent(waiter: Waiter): Waiter {
  if (waiter.result?.ok && waiter.result.eventErased)
    throw eventErased(`The event that resumed ${waiter.id}`);
  return waiter;
}

/** SHA-256 in base64, to make a short idempotency key of a long text. */
export async function digest(text: string): Promise<string> {
  const hash = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return btoa(String.fromCharCode(...new Uint8Array(hash)));
}
