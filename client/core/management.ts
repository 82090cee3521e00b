/** What the CLI and the dashboard both do with the management API. */

import { type Api, type RequestOptions, segment } from "./api.ts";
import type { Pagination } from "./generated/api.ts";
import type { CancelledCallbacks, Endpoint, Overview, Page, Redelivered, Replay } from "./wire.ts";

/** Whether an endpoint can verify nothing until it is given a secret. */
export function lacksSecret(endpoint: Endpoint): boolean {
  return endpoint.needsSecret && !endpoint.secretSet;
}

/** Yields a list's items a page at a time, following its cursor to the end. Some may be empty. */
export async function* pages<T>(
  api: Pick<Api, "request">,
  path: string,
  query: RequestOptions["query"] = {},
): AsyncGenerator<T[]> {
  let after = query["page[after]"];
  do {
    const page = await api.request<Page<T>>("GET", path, {
      query: { ...query, "page[after]": after },
    });
    yield page.data;
    after = page.pagination?.next;
  } while (after);
}

/** Reads every page of a list. */
export async function allItems<T>(api: Pick<Api, "request">, path: string): Promise<T[]> {
  const items: T[] = [];
  for await (const page of pages<T>(api, path)) items.push(...page);
  return items;
}

/** The API's largest page of endpoints. */
const ENDPOINTS_PER_PAGE = 500;

/** Reads every page of the list of endpoints. `onProgress` is told how many, while more are left. */
export async function allEndpoints(
  api: Pick<Api, "request">,
  filters: RequestOptions["query"] = {},
  onProgress?: OnProgress,
): Promise<Endpoint[]> {
  const endpoints: Endpoint[] = [];
  const query = { ...filters, "page[size]": ENDPOINTS_PER_PAGE };
  for await (const page of pages<Endpoint>(api, "/endpoints", query)) {
    endpoints.push(...page);
    if (page.length === ENDPOINTS_PER_PAGE) onProgress?.(endpoints.length);
  }
  return endpoints;
}

/** A page of endpoints with their counts and problems. The first page also has the totals. */
export function readOverview(
  api: Pick<Api, "request">,
  query: RequestOptions["query"] = {},
): Promise<Overview> {
  return api.request("GET", "/overview", { query });
}

/**
 * The page that `query` names or, if the search found nothing there, the next one that has items or
 * ends the list. `onEmpty` is called for each page that is passed over, and may throw to stop.
 */
export async function pageWithItems<T>(
  api: Pick<Api, "request">,
  path: string,
  query: NonNullable<RequestOptions["query"]>,
  onEmpty: () => void,
): Promise<Page<T>> {
  const [parameter, link] = query["page[before]"]
    ? (["page[before]", "previous"] as const)
    : (["page[after]", "next"] as const);
  let cursor = query[parameter];
  for (;;) {
    const page = await api.request<Page<T>>("GET", path, {
      query: { ...query, [parameter]: cursor },
    });
    cursor = page.pagination[link];
    if (page.data.length > 0 || !cursor) return page;
    onEmpty();
  }
}

/** Told how many are done, each time that more are left. */
export type OnProgress = (soFar: number) => void;

/**
 * Sends again all the failed and pending callbacks that `filters` select, and gives how many. With
 * `dryRun: "true"` among them it only counts, as `cancelAll` does.
 */
export function redeliverAll(
  api: Pick<Api, "request">,
  filters: RequestOptions["query"],
  onProgress?: OnProgress,
): Promise<number> {
  return redeliverAt(api, "/callbacks/redeliver", filters, onProgress);
}

/** Sends a delivery's unaccepted callbacks now, under their own ids, and gives how many. */
export function redeliverDelivery(
  api: Pick<Api, "request">,
  id: string,
  onProgress?: OnProgress,
): Promise<number> {
  return redeliverAt(api, `/deliveries/${segment(id)}/redeliver`, {}, onProgress);
}

function redeliverAt(
  api: Pick<Api, "request">,
  path: string,
  filters: RequestOptions["query"],
  onProgress: OnProgress | undefined,
): Promise<number> {
  return toTheEnd(
    async (after) => {
      const page = await api.request<Redelivered>("POST", path, {
        query: { ...filters, ...after },
      });
      // A 0.1.0 server gives `next` alone.
      return { ...page, pagination: page.next ? { next: page.next } : {} };
    },
    (page, soFar: number = 0) => soFar + page.redelivered,
    onProgress,
  );
}

/** Sends a stored event to the subscribers that take it now, or to one, as a new delivery. */
export function replayDelivery(
  api: Pick<Api, "request">,
  id: string,
  targetId?: string,
): Promise<Replay> {
  return api.request("POST", `/deliveries/${segment(id)}/replay`, { query: { targetId } });
}

/** Cancels all the failed and pending callbacks that `filters` select, and gives how many. */
export function cancelAll(
  api: Pick<Api, "request">,
  filters: RequestOptions["query"],
  onProgress?: OnProgress,
): Promise<number> {
  return toTheEnd(
    (after) =>
      api.request<CancelledCallbacks>("POST", "/callbacks/cancel", {
        query: { ...filters, ...after },
      }),
    (page, soFar: number = 0) => soFar + page.cancelled,
    onProgress,
  );
}

/** Repeats a request until no work is left, and adds up its pages. `onProgress` may throw to stop. */
export async function toTheEnd<Share extends { pagination?: Pagination }, Total>(
  request: (query: { "page[after]": string | undefined }) => Promise<Share>,
  add: (page: Share, soFar?: Total) => Total,
  onProgress: ((soFar: Total) => void) | undefined,
): Promise<Total> {
  let page = await request({ "page[after]": undefined });
  let total = add(page);
  while (page.pagination?.next) {
    onProgress?.(total);
    page = await request({ "page[after]": page.pagination.next });
    total = add(page, total);
  }
  return total;
}
