/** `hookwait keys`: making, listing and deleting keys that have a role and a scope. */

import { type Keys, keys as keysOf } from "../../core/keys.ts";
import type { Caller, Key, KeyRequest } from "../../core/wire.ts";
import { command, UsageError, type Values } from "../command.ts";
import { API_OPTIONS, connect } from "../connect.ts";
import { printList, type Table } from "../listing.ts";
import { fields, note, print, printJson } from "../terminal.ts";

const KEY_TABLE: Table<Key> = {
  ID: (key) => key.id,
  NAME: (key) => key.name,
  ROLE: (key) => (key.relay ? `${key.role} (${key.relay})` : key.role),
  SCOPE: scope,
  CREATED: (key) => key.createdAt,
};

/** Lists the keys that have been made. */
export const keys = command({
  summary: "List the keys that have been made",
  options: API_OPTIONS,
  async run(options) {
    printList("keys", KEY_TABLE, await open(options).list(), { json: options.json });
  },
});

/** Makes a key, and prints it alone on stdout so that it can be piped. */
export const createKey = command({
  positionals: ["<name>"],
  summary: "Make a key with a role and a scope, and print it once",
  options: {
    role: { value: "ROLE", help: "read, run or listen. Required" },
    tenant: { value: "ID", help: "Limit it to this tenant's endpoints" },
    endpoint: { value: "ID", multiple: true, help: "Limit it to this endpoint. Can be repeated" },
    relay: { value: "NAME", help: "For a listen key: the relay whose callbacks it takes" },
    ...API_OPTIONS,
  },
  async run(options, name: string) {
    const { role, tenant, endpoint, relay } = options;
    if (!role) throw new UsageError("Missing --role");
    const made = await open(options).create({
      name,
      role: role as KeyRequest["role"],
      ...(tenant && { tenantId: tenant }),
      ...(endpoint && { endpoints: endpoint.flatMap((ids) => ids.split(",")) }),
      ...(relay && { relay }),
    });
    if (options.json) return printJson(made);
    note(`Made ${made.id}, a ${made.role} key for ${scope(made)}. It is shown only this once.`);
    print(made.key);
  },
});

/** Deletes a key by its id. */
export const deleteKey = command({
  positionals: ["<id>"],
  summary: "Delete a key",
  options: API_OPTIONS,
  async run(options, id: string) {
    // A key pasted here would travel in a URL, which proxies log.
    if (!id.startsWith("key_")) {
      throw new UsageError("Give the key's id, which starts with key_. `hookwait keys` lists them");
    }
    const deleted = await open(options).delete(id);
    if (options.json) printJson(deleted);
    else print(`Deleted ${id}. It stops working within 10 seconds.`);
  },
});

/** Shows the key that commands are sent with. */
export const currentKey = command({
  summary: "Show the name, role and scope of the key in use",
  options: API_OPTIONS,
  async run(options) {
    const key = await open(options).current();
    if (options.json) printJson(key);
    else print(fields({ Id: key.id, Name: key.name, Role: key.role, Scope: scope(key) }));
  },
});

function open(options: Values<typeof API_OPTIONS>): Keys {
  return keysOf(() => connect(options));
}

function scope({ tenantId, endpoints }: Key | Caller): string {
  if (tenantId !== null) return `tenant ${tenantId}`;
  return endpoints?.join(", ") ?? "all endpoints";
}
