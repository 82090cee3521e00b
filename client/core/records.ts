/** Finding waiters and deliveries by what they hold, and erasing them. */

import { type Api, segment } from "./api.ts";
import { ApiError } from "./errors.ts";
import type { ErasedDelivery, Erasure, ErasurePreview, SearchHit } from "./generated/api.ts";
import { refuseRounded } from "./json.ts";
import { pages, toTheEnd } from "./management.ts";
import { pause } from "./pause.ts";
import type { DeliverySummary } from "./wire.ts";

export type { ErasedDelivery, ErasurePreview, SearchHit };

/** An unfinished erasure may be waiting for its endpoint's own background work. */
const ERASURE_PAUSE_MS = 100;

/** Which endpoints to look in. With neither field it is all of them, deleted ones too. */
export interface Where {
  /** A declared id or a `wh_` id. */
  endpoint?: string | undefined;
  tenantId?: string | undefined;
}

/** Where to search, and how to hear of progress. */
export interface SearchOptions extends Where {
  /** Called after each request with how many have been made. It may throw to stop. */
  onProgress?: ((pages: number) => void) | undefined;
}

/** Which records to erase: those with a whole `value`, or those that pass a `filter`. */
export type ErasureRequest = Where & {
  /** Counts the records, and erases none. */
  dryRun?: boolean | undefined;
} & ({ value: string | number | bigint } | { filter: string });

/** What an erasure came to, over all its pages. */
export type ErasureTotals = Omit<Erasure, "pagination">;

/** The calls of `webhooks.records`. They need the API key, or for searches a `read` key. */
export interface Records {
  /** The waiters and deliveries that hold a text in any case, or that an id names. Newest first. */
  search(text: string, options?: SearchOptions): AsyncGenerator<SearchHit>;
  /** The deliveries that pass a filter, newest first. */
  deliveriesWhere(filter: string, options?: SearchOptions): AsyncGenerator<DeliverySummary>;
  /** Erases every such record that nothing needs. `onProgress` is called while more are left. */
  erase(
    request: ErasureRequest,
    onProgress?: (soFar: ErasureTotals) => void,
  ): Promise<ErasureTotals>;
}

/** `webhooks.records`, on the API that `connect` gives at each call. */
export function records(connect: () => Pick<Api, "request">): Records {
  return {
    search: (text, options) => found(connect(), "/search", { q: text }, options),
    deliveriesWhere: (filter, options) =>
      found(connect(), "/deliveries", { "filter[where]": filter }, options),
    erase: async (request, onProgress) => eraseAll(connect(), request, onProgress),
  };
}

async function* found<T>(
  api: Pick<Api, "request">,
  path: string,
  query: Record<string, string>,
  { endpoint, tenantId, onProgress }: SearchOptions = {},
): AsyncGenerator<T> {
  const where = { "filter[endpoint]": endpoint, "filter[tenantId]": tenantId };
  let count = 0;
  for await (const page of pages<T>(api, path, { ...query, ...where })) {
    yield* page;
    onProgress?.(++count);
  }
}

/** Follows an erasure to its end. `onProgress` is called while more is left, and may throw to stop. */
export async function eraseAll(
  api: Pick<Api, "request">,
  body: ErasureRequest,
  onProgress?: (soFar: ErasureTotals) => void,
): Promise<ErasureTotals> {
  if ("value" in body) refuseRounded("value", body.value);
  return toTheEnd(
    (query) => api.request<Erasure>("POST", "/erasures", { query, body }),
    (page, soFar?: ErasureTotals): ErasureTotals => ({
      erased: page.erased + (soFar?.erased ?? 0),
      stillNeeded: page.stillNeeded + (soFar?.stillNeeded ?? 0),
      nearMatches: page.nearMatches + (soFar?.nearMatches ?? 0),
    }),
    onProgress,
  );
}

/** What erasing a delivery would take with it, and who would never be told of it. */
export function previewErasure(api: Pick<Api, "request">, id: string): Promise<ErasurePreview> {
  return api.request("GET", `/deliveries/${segment(id)}/erasure`);
}

/** Erases a delivery with its original and replays, however many requests that takes. */
export async function eraseDelivery(
  api: Pick<Api, "request">,
  id: string,
  { cancelCallbacks = false }: { cancelCallbacks?: boolean | undefined } = {},
): Promise<ErasedDelivery> {
  const query = { cancelCallbacks: cancelCallbacks ? "true" : undefined };
  for (;;) {
    try {
      return await api.request("DELETE", `/deliveries/${segment(id)}`, { query });
    } catch (error) {
      if (!(error instanceof ApiError && error.code === "erasure_unfinished")) throw error;
      await pause(ERASURE_PAUSE_MS);
    }
  }
}
