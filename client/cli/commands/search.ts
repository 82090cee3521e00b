/** `hookwait search`: the waiters and deliveries that hold a text. */

import type { SearchHit } from "../../core/records.ts";
import { command } from "../command.ts";
import { API_OPTIONS, connect } from "../connect.ts";
import { printList, type Table } from "../listing.ts";
import { LIMIT_OPTION, limitOf, newest, TENANT_OPTION } from "../paging.ts";

const HIT_TABLE: Table<SearchHit> = {
  CREATED: (hit) => hit.createdAt,
  ID: (hit) => hit.id,
  ENDPOINT: (hit) => hit.endpoint,
  STATUS: (hit) => hit.status,
  AT: (hit) => hit.at,
  VALUE: (hit) => hit.excerpt || null,
};

/** Finds records by an order id, an email, a provider's event id or an id of ours. */
export const search = command({
  positionals: ["<text>"],
  summary: "Find the waiters and deliveries that hold a text, in any case",
  options: {
    endpoint: { value: "ID", help: "Only this endpoint's" },
    ...TENANT_OPTION,
    ...LIMIT_OPTION,
    ...API_OPTIONS,
  },
  async run(options, text) {
    const limit = limitOf(options);
    const query = {
      q: text,
      "filter[endpoint]": options.endpoint,
      "filter[tenantId]": options.tenant,
    };
    const found = await newest<SearchHit>(connect(options), "/search", query, limit);
    printList("waiter or delivery holds that", HIT_TABLE, found, { json: options.json, limit });
  },
});
