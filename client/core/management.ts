/** What the CLI and the dashboard both do with the management API. */

import type { Api, RequestOptions } from "./api.ts";
import type { Endpoint, Page, Redelivered } from "./wire.ts";

/** Whether an endpoint can verify nothing until it is given a secret. */
export function lacksSecret(endpoint: Endpoint): boolean {
  return endpoint.needsSecret && !endpoint.secretSet;
}

/** Yields a list's items a page at a time, following its cursor to the end. */
export async function* pages<T>(
  api: Pick<Api, "request">,
  path: string,
  query: RequestOptions["query"] = {},
): AsyncGenerator<T[]> {
  let after: string | undefined;
  do {
    const page = await api.request<Page<T>>("GET", path, {
      query: { ...query, "page[after]": after },
    });
    yield page.data;
    after = page.pagination?.next;
  } while (after);
}

/** Reads every page of the list of endpoints. */
export async function allEndpoints(api: Pick<Api, "request">): Promise<Endpoint[]> {
  const endpoints: Endpoint[] = [];
  for await (const page of pages<Endpoint>(api, "/endpoints")) endpoints.push(...page);
  return endpoints;
}

/** Gives how many callbacks were queued. One request reaches only a page of the endpoints. */
export async function redeliverAll(
  api: Pick<Api, "request">,
  filters: RequestOptions["query"],
): Promise<number> {
  let total = 0;
  let after: string | undefined;
  do {
    const query = { ...filters, "page[after]": after };
    const page = await api.request<Redelivered>("POST", "/callbacks/redeliver", { query });
    total += page.redelivered;
    after = page.next;
  } while (after);
  return total;
}
