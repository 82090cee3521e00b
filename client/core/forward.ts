/** Posts a relay's calls to one place, and never anywhere else. */

import { invalid } from "./errors.ts";
import type { Answerer, RelayCall } from "./relay.ts";

/** Reads where to forward to. `localhost:3000` stands for `http://localhost:3000`. */
export function forwardBase(option: string, given: string): URL {
  const text = /^(?:[\w.-]+|\[[\da-f:]+\]):\d+(?:\/|$)/i.test(given) ? `http://${given}` : given;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== url.origin + url.pathname) {
    throw invalid(
      `${option} must look like http://localhost:3000, and may have a path, but no query or password`,
    );
  }
  return url;
}

/** Where a call's path leads, or undefined if that is not under `base`. */
export function urlUnder(base: URL, path: string): URL | undefined {
  if (path === "") return base;
  if (!path.startsWith("/")) return undefined;
  const prefix = base.href.replace(/\/+$/, "");
  const url = new URL(prefix + path);
  return url.href.startsWith(`${prefix}/`) ? url : undefined;
}

/** The parts of a response that matter to a call. */
interface Posted {
  status: number;
  retryAfter: string | undefined;
  location: string | undefined;
}

/** Sends a call to `url`, follows no redirect, and throws if there is no response. */
export type Post = (url: URL, call: RelayCall, signal: AbortSignal) => Promise<Posted>;

/** Where a 307 or 308 leads, unless that is another origin or has a password. */
function movedTo(url: URL, { status, location }: Posted): URL | undefined {
  if ((status !== 307 && status !== 308) || !location || !URL.canParse(location, url.href)) return;
  const moved = new URL(location, url);
  return moved.href.startsWith(`${url.origin}/`) ? moved : undefined;
}

/** Answers each call with the response of the server at `base`, after one redirect at most. */
export function forwarder(base: URL, post: Post = postByFetch): Answerer {
  return async (call, signal) => {
    try {
      const url = urlUnder(base, call.path);
      if (!url) throw new Error(`The path leads outside ${base.href}`);
      const first = await post(url, call, signal);
      const moved = movedTo(url, first);
      const { status, retryAfter } = moved ? await post(moved, call, signal) : first;
      return { status, retryAfter };
    } catch (cause) {
      return { error: "unreachable", cause };
    }
  };
}

const postByFetch: Post = async (url, { headers, body }, signal) => {
  const response = await fetch(url, { method: "POST", headers, body, redirect: "manual", signal });
  response.body?.cancel().catch(() => {});
  const header = (name: string) => response.headers.get(name) ?? undefined;
  return {
    status: response.status,
    retryAfter: header("retry-after"),
    location: header("location"),
  };
};
