/**
 * Holds `?wait=` requests in front of the Worker. The Worker would take one that it held through a
 * jump of the clock for dead, and never answer it.
 */

import { milliseconds } from "../../core/duration.ts";
import { pause } from "../../core/pause.ts";
import { changeCount } from "./clock.ts";

const POLLED_PATH = /^\/api\/v1\/webhooks\/waiters\/[^/]+(\/events)?$/;
const LONGEST_HOLD_MS = 60_000;
const CHECK_EVERY_MS = 10;

/** How long the request asks to be held. It is 0 for one that the Worker will refuse. */
export function holdMsOf(request: Request): number {
  const { pathname, searchParams } = new URL(request.url);
  const [wait, ...more] = searchParams.getAll("wait");
  if (request.method !== "GET" || !POLLED_PATH.test(pathname) || more.length > 0) return 0;
  try {
    const ms = wait ? milliseconds("wait", wait) : 0;
    return ms <= LONGEST_HOLD_MS ? ms : 0;
  } catch {
    return 0;
  }
}

/** Asks again after each change, until there is news or `ms` have really passed. */
export async function hold(
  request: Request,
  ms: number,
  ask: (request: Request) => Promise<Response>,
): Promise<Response> {
  const url = new URL(request.url);
  url.searchParams.delete("wait");
  const until = performance.now() + ms;
  for (;;) {
    const seen = changeCount();
    const response = await ask(new Request(url.href, request));
    if (await hasNews(response.clone(), url.searchParams)) return response;
    while (changeCount() === seen && performance.now() < until) await pause(CHECK_EVERY_MS);
    if (performance.now() >= until) return response;
  }
}

interface Answer {
  status: string;
  data?: unknown[];
  group?: { ended: number };
}

async function hasNews(response: Response, query: URLSearchParams): Promise<boolean> {
  if (!response.ok) return true;
  const { status, data = [], group } = (await response.json()) as Answer;
  const hasMoreEnded = query.has("ended") && (group?.ended ?? 0) > Number(query.get("ended"));
  return status !== "waiting" || data.length > 0 || hasMoreEnded;
}
