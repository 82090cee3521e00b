/** Finding out why a run missed its event, and mending that, for the CLI and the dashboard. */

import { type Api, segment } from "./api.ts";
import { toTheEnd } from "./management.ts";
import type {
  CancelledWaiters,
  CancelWaitersRequest,
  Rematched,
  RematchRequest,
  Waiter,
} from "./wire.ts";

type Requests = Pick<Api, "request">;

/** What a rematch has done, over all its pages so far. */
export interface RematchTotals extends Omit<Rematched, "pagination" | "skipped"> {
  skipped: number;
}

/** Resumes a live waiter by hand, with a stored delivery or an event of the caller's own. */
export function resolveWaiter(
  api: Requests,
  id: string,
  body: { deliveryId: string } | { event: unknown },
): Promise<Waiter> {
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
