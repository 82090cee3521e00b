/** How a command reads as much of a list as `--limit` asks for. */

import type { Api } from "../core/api.ts";
import { pages } from "../core/management.ts";
import { type Values, wholeNumber } from "./command.ts";
import { note } from "./terminal.ts";

/** How many items a list shows, unless `--limit` says. */
export const DEFAULT_LIMIT = 25;
const BETWEEN_NOTES_MS = 1_000;
/** The API's largest page. */
export const PAGE_SIZE = 100;

/** The option of every command that prints a list. */
export const LIMIT_OPTION = {
  limit: { value: "N", help: `Show this many, newest first. Default: ${DEFAULT_LIMIT}` },
} as const;

/** The option of every command that spans endpoints. */
export const TENANT_OPTION = {
  tenant: { value: "ID", help: "Only the endpoints that have this tenantId" },
} as const;

/** A list's filters, as query parameters. Undefined ones are left out. */
export type Query = Record<string, string | number | undefined>;

/** How many items to show: `--limit`, checked, or the default. */
export function limitOf({ limit }: Values<typeof LIMIT_OPTION>): number {
  return limit === undefined ? DEFAULT_LIMIT : wholeNumber("limit", limit, 1, 100_000);
}

/** The newest items of a list: one more than `limit` if there are more, so that the caller can say so. */
export async function newest<T>(api: Api, path: string, query: Query, limit: number): Promise<T[]> {
  const items: T[] = [];
  const size = Math.min(limit + 1, PAGE_SIZE);
  let [read, notedAt] = [0, Date.now()];
  for await (const page of pages<T>(api, path, { ...query, "page[size]": size })) {
    items.push(...page);
    if (items.length > limit) break;
    read++;
    if (read === 1 || Date.now() - notedAt < BETWEEN_NOTES_MS) continue;
    note(`Read ${read} pages, and found ${items.length} so far`);
    notedAt = Date.now();
  }
  return items;
}
