/** Reads that more than one page needs. */

import { segment } from "../../client/core/api.ts";
import { parse } from "../../client/core/json.ts";
import { allEndpoints } from "../../client/core/management.ts";
import type { Endpoint } from "../../client/core/wire.ts";
import { liftOut } from "../json-text.ts";
import { POLL_MS, type Resource, SLOW_POLL_MS, useResource } from "./resource.ts";
import type { Section } from "./route.ts";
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
