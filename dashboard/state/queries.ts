/** Reads that more than one page needs. */

import { useEffect, useMemo, useState } from "preact/hooks";
import { segment } from "../../client/core/api.ts";
import { parse } from "../../client/core/json.ts";
import { allEndpoints, pageWithItems } from "../../client/core/management.ts";
import type { Endpoint, Page } from "../../client/core/wire.ts";
import { liftOut } from "../json-text.ts";
import { POLL_MS, type Resource, SLOW_POLL_MS, useResource } from "./resource.ts";
import type { Query, Section } from "./route.ts";
import { request, requestText } from "./session.ts";

/** Each further share of this size adds one pause, so a large record is fetched less often. */
const CHARACTERS_PER_PAUSE = 512 * 1024;

export function apiPath(section: Section, id: string, action = ""): string {
  return `/${section}/${segment(id)}${action}`;
}

export function useEndpoints(): Resource<Endpoint[]> {
  return useResource(
    "endpoints",
    () => allEndpoints({ request }),
    (all) => (all.length > 0 ? SLOW_POLL_MS : POLL_MS),
  );
}

/** Each further run of this many empty pages adds one pause, so a long search is repeated less often. */
const EMPTY_PAGES_PER_PAUSE = 5;

export interface PageResource<Row> extends Resource<Page<Row>> {
  /** How many empty pages the latest search has passed over. */
  searched: number;
}

/** A page of a list. A search goes on past empty pages, for as long as the list is on screen. */
export function usePage<Row>(path: string, query: Query): PageResource<Row> {
  const key = JSON.stringify([path, query]);
  const search = useMemo(() => ({ pages: 0, isOver: false }), [key]);
  const [, redraw] = useState(0);
  useEffect(
    () => () => {
      search.isOver = true;
    },
    [search],
  );
  const load = (): Promise<Page<Row>> => {
    search.pages = 0;
    return pageWithItems<Row>({ request }, path, query, () => {
      if (search.isOver) throw new Error("The list has left the screen.");
      redraw(++search.pages);
    });
  };
  const pauseMs = (): number => POLL_MS * (1 + Math.floor(search.pages / EMPTY_PAGES_PER_PAUSE));
  return { ...useResource(key, load, pauseMs), searched: search.pages };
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
