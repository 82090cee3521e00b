/** Making, listing and deleting keys that have a role and a scope. */

import { type Api, segment } from "./api.ts";
import { allItems } from "./management.ts";
import type { Caller, CreatedKey, DeletedKey, Key, KeyRequest } from "./wire.ts";

/** A deployment's keys. All but `current` need the API key. */
export interface Keys {
  /** Makes a key. The answer's `key` is shown only this once. */
  create(request: KeyRequest): Promise<CreatedKey>;
  /** Gives every key, newest first, without the keys themselves. */
  list(): Promise<Key[]>;
  /** Deletes a key by its `key_` id. It stops working within 10 seconds. */
  delete(id: string): Promise<DeletedKey>;
  /** Gives the name, role and scope of the key that this client sends. */
  current(): Promise<Caller>;
}

/** The keys of the deployment that `connect` reaches at each call. */
export function keys(connect: () => Pick<Api, "request">): Keys {
  return {
    create: async (body) => connect().request("POST", "/keys", { body }),
    list: async () => allItems(connect(), "/keys"),
    delete: async (id) => connect().request("DELETE", `/keys/${segment(id)}`),
    current: async () => connect().request("GET", "/keys/current"),
  };
}
