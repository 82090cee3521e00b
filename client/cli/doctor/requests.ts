/** The doctor's requests, whose failures say what is in the way. */

import type { ApiOptions } from "../../core/api.ts";
import { WaiterApi } from "../../core/waiter-api.ts";
import { foreignAnswer, noAnswer } from "../../local/obstacles.ts";

/** Longer than a probe of an engine that hangs. */
const TIMEOUT_MS = 20_000;

/** A deployment's API. A request is retried for some seconds, as just after a deploy it must be. */
export type Requests = Pick<WaiterApi, "request">;

/** The API that `connection` names. */
export function requestsTo(connection: ApiOptions): Requests {
  return new WaiterApi({ ...connection, fetch: fetchJson });
}

/** A `fetch` that follows no redirect, and throws unless the answer is JSON, as all of hookwait's are. */
export async function fetchJson(url: string, init: RequestInit): Promise<Response> {
  const signals = [AbortSignal.timeout(TIMEOUT_MS), ...(init.signal ? [init.signal] : [])];
  const signal = AbortSignal.any(signals);
  const response = await fetch(url, { ...init, redirect: "manual", signal }).catch((thrown) => {
    throw noAnswer(url, thrown);
  });
  const { headers } = response;
  // Access answers in JSON too, when it is asked to.
  if (headers.get("content-type")?.includes("json") && !headers.has("cf-access-domain")) {
    return response;
  }
  throw foreignAnswer(url, response, await response.text());
}
