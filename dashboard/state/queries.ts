/** Reads that more than one page needs. */

import { segment } from "../../client/core/api.ts";
import { parse } from "../../client/core/json.ts";
import { pageWithItems, readOverview } from "../../client/core/management.ts";
import type { OverviewRow, Page } from "../../client/core/wire.ts";
import { plural } from "../format.ts";
import { liftOut } from "../json-text.ts";
import type { Report } from "./feedback.ts";
import { POLL_MS, type Resource, useResource } from "./resource.ts";
import type { Query, Section } from "./route.ts";
import { api, requestText } from "./session.ts";

/** Each further share of this size adds one pause, so a large record is fetched less often. */
const CHARACTERS_PER_PAUSE = 512 * 1024;
const SUGGESTIONS = 8;
const NAMES_POLL_MS = 600_000;

export function apiPath(section: Section, id: string, action = ""): string {
  return `/${section}/${segment(id)}${action}`;
}

/** A page of a list. A search goes on past empty pages, for as long as the list is on screen. */
export function usePage<Row>(path: string, query: Query, pauseMs = POLL_MS): Resource<Page<Row>> {
  const load = (report: Report): Promise<Page<Row>> => {
    let empty = 0;
    return pageWithItems<Row>(api, path, query, () =>
      report(`Nothing in ${plural(++empty, "page")} so far. Still searching.`),
    );
  };
  return useResource(JSON.stringify([path, query]), load, ({ data }) =>
    data.length > 0 ? pauseMs : POLL_MS,
  );
}

/** The first few endpoints whose id or source holds `part`. Without one, nothing is asked. */
export function useEndpointsNamed(part: string | undefined): string[] {
  const query = { "filter[name]": part || undefined, "page[size]": SUGGESTIONS };
  const load = async (): Promise<OverviewRow[]> =>
    part === undefined ? [] : (await readOverview(api, query)).data;
  const { data = [] } = useResource(`named ${JSON.stringify(part)}`, load, () => NAMES_POLL_MS);
  return data.map(({ endpoint }) => endpoint.declaredId);
}

export interface WithEvent<T> {
  /** The record, with null in the event's place. */
  record: T;
  /** The event's JSON text, exactly as stored. */
  event: string | undefined;
}

/** A record whose event, found at `keys`, stays text: parsing it would be slow and would round. */
export function useRecordWithEvent<T>(path: string, keys: string[]): Resource<WithEvent<T>> {
  return useResource(
    path,
    async (): Promise<WithEvent<T>> => {
      const { rest, value } = liftOut(await requestText("GET", path), keys);
      return { record: parse<T>(rest), event: value };
    },
    ({ event = "" }) => POLL_MS * (1 + Math.floor(event.length / CHARACTERS_PER_PAUSE)),
  );
}
