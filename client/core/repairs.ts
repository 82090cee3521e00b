/** Finding out why a run missed its event, and mending that. */

import { type Api, segment } from "./api.ts";
import { toTheEnd } from "./management.ts";
import type {
  CancelledWaiters,
  CancelWaitersRequest,
  Explanation,
  Rematched,
  RematchRequest,
  Waiter,
} from "./wire.ts";

type Requests = Pick<Api, "request">;

/** What a rematch has done, over all its pages so far. */
export interface RematchTotals extends Omit<Rematched, "pagination" | "skipped"> {
  skipped: number;
}

/** What to resume a waiter with by hand. */
export type Resolution = { deliveryId: string } | { event: unknown };

/**
 * The calls of `webhooks.repairs`. They need the API key, or for `explain` a `read` key.
 * `onProgress` is called while more is left, and may throw to stop.
 */
export interface Repairs {
  /** Says why a waiter has not resumed, and what would mend that. */
  explain(waiterId: string, onProgress?: (soFar: Explanation) => void): Promise<Explanation>;
  /** Resumes a live waiter by hand. */
  resolve(waiterId: string, resolution: Resolution): Promise<Waiter>;
  /** Mends live waiters' paths, and resumes those whose event is stored. */
  rematch(
    endpoint: string,
    request: RematchRequest,
    onProgress?: (soFar: RematchTotals) => void,
  ): Promise<RematchTotals>;
  /** Cancels an endpoint's live waiters that have a tag, and gives how many. */
  cancelTagged(
    endpoint: string,
    request: CancelWaitersRequest,
    onProgress?: (soFar: number) => void,
  ): Promise<number>;
}

/** `webhooks.repairs`, on the API that `connect` gives at each call. */
export function repairs(connect: () => Requests): Repairs {
  return {
    explain: async (...given) => explainWaiter(connect(), ...given),
    resolve: async (...given) => resolveWaiter(connect(), ...given),
    rematch: async (...given) => rematchAll(connect(), ...given),
    cancelTagged: async (...given) => cancelTagged(connect(), ...given),
  };
}

/** Says why a waiter has not resumed, once every stored delivery has been searched. */
export function explainWaiter(
  api: Requests,
  id: string,
  onProgress?: (soFar: Explanation) => void,
): Promise<Explanation> {
  return toTheEnd(
    (query) => api.request<Explanation>("GET", `/waiters/${segment(id)}/explain`, { query }),
    (page) => page,
    onProgress,
  );
}

/** Resumes a live waiter by hand, with a stored delivery or an event of the caller's own. */
export function resolveWaiter(api: Requests, id: string, body: Resolution): Promise<Waiter> {
  return api.request("POST", `/waiters/${segment(id)}/resolve`, { body });
}

/** Mends live waiters' paths, and resumes those whose event is stored. */
export function rematchAll(
  api: Requests,
  endpoint: string,
  body: RematchRequest,
  onProgress?: (soFar: RematchTotals) => void,
): Promise<RematchTotals> {
  const path = `/endpoints/${segment(endpoint)}/rematch`;
  return toTheEnd(
    (query) => api.request<Rematched>("POST", path, { query, body }),
    (page, soFar?: RematchTotals): RematchTotals => {
      const searchedSince = page.searchedSince ?? soFar?.searchedSince;
      return {
        waiters: page.waiters + (soFar?.waiters ?? 0),
        resumed: page.resumed + (soFar?.resumed ?? 0),
        skipped: (page.skipped ?? 0) + (soFar?.skipped ?? 0),
        ...(searchedSince && { searchedSince }),
      };
    },
    onProgress,
  );
}

/** Cancels all of an endpoint's live waiters that have a tag, and gives how many. */
export function cancelTagged(
  api: Requests,
  endpoint: string,
  body: CancelWaitersRequest,
  onProgress?: (soFar: number) => void,
): Promise<number> {
  const path = `/endpoints/${segment(endpoint)}/waiters/cancel`;
  return toTheEnd(
    (query) => api.request<CancelledWaiters>("POST", path, { query, body }),
    (page, soFar: number = 0) => soFar + page.cancelled,
    onProgress,
  );
}
