/** Reads one item from the API, for the commands that show it or act on it. */

import { type Api, segment } from "../core/api.ts";
import type { Delivery, Endpoint, Waiter } from "../core/wire.ts";
import { UserFacingError } from "../local/user-facing-error.ts";

/** The argument of a command that takes a waiter. People often have only an order id. */
export function waiterId(text: string): string {
  if (/^waitpoint_/i.test(text)) return text;
  throw new UserFacingError(
    `"${text}" is not a waiter's id, which starts with waitpoint_`,
    "`hookwait search` finds waiters by an order id or any other text.",
  );
}

/** Fetches an endpoint by its id or its declared id. */
export function readEndpoint(api: Api, name: string): Promise<Endpoint> {
  return api.request("GET", `/endpoints/${segment(name)}`);
}

/** Fetches a waiter, with its result if it has settled. */
export function readWaiter(api: Api, id: string): Promise<Waiter> {
  return api.request("GET", `/waiters/${segment(id)}?peek=true`);
}

/** Fetches a delivery, with its event and what it matched. */
export function readDelivery(api: Api, id: string): Promise<Delivery> {
  return api.request("GET", `/deliveries/${segment(id)}`);
}
