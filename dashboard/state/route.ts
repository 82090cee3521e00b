/** Routes live in the fragment: `#/section/id?filters`. */

import { signal } from "@preact/signals";

export type Section = "endpoints" | "waiters" | "deliveries" | "callbacks" | "keys" | "search";
export type Query = Record<string, string | undefined>;

export interface Route {
  href: string;
  section: string;
  id: string | undefined;
  query: Query;
  /** The user has come back to it, and expects it as it was left. */
  isReturn: boolean;
}

/** Marks the history's entries that have been on screen. A followed link makes one without it. */
const SEEN = "seen";

export const route = signal<Route>(arrive(false));

addEventListener("hashchange", () => {
  route.value = arrive(history.state === SEEN);
});

function arrive(isReturn: boolean): Route {
  history.replaceState(SEEN, "");
  const href = location.hash || "#/endpoints";
  const [path = "", ...search] = href.slice(1).split("?");
  // Ids hold only characters that a fragment carries as they are, so nothing is decoded.
  const [section = "endpoints", id] = path.split("/").filter(Boolean);
  const query = Object.fromEntries(new URLSearchParams(search.join("?")));
  return { href, section, id, query, isReturn };
}

export function recordHref(section: Section, id: string): string {
  return `#/${section}/${id}`;
}

export function listHref(section: string, query: Query = {}): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value) search.set(name, value);
  }
  return search.size ? `#/${section}?${search}` : `#/${section}`;
}

/** The current list with some parameters changed, from its first page unless one is named. */
export function changedHref(changes: Query): string {
  const { section, query } = route.value;
  return listHref(section, { ...query, after: undefined, before: undefined, ...changes });
}

/** The route changes before this returns, so the click that follows a field's blur sees it. */
export function go(href: string, { replaces = false, isReturn = false } = {}): void {
  history[replaces || href === location.hash ? "replaceState" : "pushState"](null, "", href);
  route.value = arrive(isReturn);
}

/** Whether the address narrows its list in any way. */
export function isFiltered({ after, before, ...filters }: Query): boolean {
  return Object.values(filters).some(Boolean);
}

/** A list's cursor as the API takes it. */
export function pageQuery(query: Query): Query {
  return { "page[after]": query.after, "page[before]": query.before };
}

/** The endpoint and the tenant that a list is narrowed to, as the API takes them. */
export function scopeQuery(query: Query): Query {
  return { "filter[endpoint]": query.endpoint, "filter[tenantId]": query.tenant };
}
