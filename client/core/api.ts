/** One request to a deployment's API. Retries are the caller's choice. */

import { ApiConnectionError, ApiError, invalid, refusalError } from "./errors.ts";
import { parse, stringify } from "./json.ts";
import type { ErrorBody } from "./wire.ts";

const PREFIX = "/api/v1/webhooks";

/** Which deployment to call, and how to reach it. */
export interface ApiOptions {
  /** The deployment's origin. Default: the environment variable `HOOKWAIT_URL`. */
  baseURL?: string | undefined;
  /** The API key, or a lesser one. Default: the environment variable `HOOKWAIT_API_KEY`. */
  accessToken?: string | undefined;
  /** Replaces the global `fetch`, for example to go through a service binding. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
}

/** What a request may have besides its method and path. */
export interface RequestOptions {
  /** Undefined values are left out. */
  query?: Record<string, string | number | undefined> | undefined;
  body?: unknown;
  signal?: AbortSignal | undefined;
}

/** An id as one segment of a path. */
export function segment(id: string): string {
  // URL parsing would resolve the dots, even escaped, and reach another route.
  if (typeof id !== "string" || /^\.{0,2}$/.test(id)) {
    throw invalid(`${stringify(id)} is not an id`);
  }
  return encodeURIComponent(id);
}

/** Sends authenticated requests to one deployment, and throws its refusals as typed errors. */
export class Api {
  readonly baseURL: string;
  readonly fetch: NonNullable<ApiOptions["fetch"]>;
  readonly #accessToken: string;

  constructor(options: ApiOptions = {}) {
    this.baseURL = checkedBaseURL(setting(options.baseURL, "baseURL", "HOOKWAIT_URL"));
    this.#accessToken = setting(options.accessToken, "accessToken", "HOOKWAIT_API_KEY");
    // fetch's own complaint about a bad header value would quote the key.
    if (/[^ -~]/.test(this.#accessToken)) {
      throw new TypeError("The API key holds a line break or a character outside ASCII");
    }
    // Called through an arrow, because browsers and Workers refuse a fetch with another `this`.
    const send = options.fetch;
    this.fetch = (url, init) => (send ?? fetch)(url, init);
  }

  /** `path` is under `/api/v1/webhooks`. An integer past 2^53 comes back as a bigint. */
  async request<T>(method: string, path: string, options: RequestOptions = {}): Promise<T> {
    return parse<T>(await this.text(method, path, options));
  }

  /** As `request`, but gives the answer's JSON text. */
  async text(method: string, path: string, options: RequestOptions = {}): Promise<string> {
    const { response, text } = await this.#exchange(method, path, options);
    if (response.ok && response.headers.get("content-type")?.includes("json")) return text;
    const { status } = response;
    const body = errorBody(text);
    if (body)
      throw refusalError({ status, message: body.error, code: body.code, reason: body.reason });
    throw new ApiError(status, `${this.baseURL} answered ${status}, but not as hookwait does`);
  }

  /** What opens a WebSocket. The standard one sets no headers, so the key goes as a subprotocol. */
  socketArguments(
    path: string,
    query: RequestOptions["query"],
  ): [url: string, protocols: string[]] {
    const key = btoa(this.#accessToken).replace(/=/g, "").replace(/\+/g, "-").replace(/\//g, "_");
    return [this.#url(path, query).replace(/^http/, "ws"), ["hookwait.v1", `hookwait.key.${key}`]];
  }

  #url(path: string, query: RequestOptions["query"] = {}): string {
    const url = new URL(this.baseURL + PREFIX + path);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    return url.href;
  }

  async #exchange(
    method: string,
    path: string,
    { query, body, signal }: RequestOptions,
  ): Promise<{ response: Response; text: string }> {
    const url = this.#url(path, query);
    const init: RequestInit = {
      method,
      headers: { authorization: `Bearer ${this.#accessToken}`, "content-type": "application/json" },
      body: body === undefined ? null : stringify(body),
      // A redirect would turn a POST into a GET.
      redirect: "manual",
      signal: signal ?? null,
    };
    try {
      const response = await this.fetch(url, init);
      return { response, text: await response.text() };
    } catch (cause) {
      signal?.throwIfAborted();
      throw new ApiConnectionError(`Could not reach hookwait at ${this.baseURL}`, { cause });
    }
  }
}

/** An option's value, or else an environment variable's. */
export function setting(given: string | undefined, option: string, variable: string): string {
  const host = globalThis as { process?: { env?: Record<string, string | undefined> } };
  const value = (given ?? host.process?.env?.[variable])?.trim();
  if (!value) throw new TypeError(`Set ${variable} in the environment, or pass ${option}`);
  return value;
}

function checkedBaseURL(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new TypeError("hookwait's URL must look like https://hookwait.example.com");
  }
  return url.origin + url.pathname.replace(/\/+$/, "");
}

function errorBody(text: string): ErrorBody | undefined {
  try {
    const body = JSON.parse(text);
    return typeof body.error === "string" && typeof body.code === "string" ? body : undefined;
  } catch {
    return undefined;
  }
}
