/** `hookwait deliveries`: what providers have sent. */

import type { Delivery, DeliverySummary, DeliveryTarget } from "../../core/wire.ts";
import { command } from "../command.ts";
import { API_OPTIONS, connect } from "../connect.ts";
import { CALLBACK_TABLE, printList, section, type Table, tableLines } from "../listing.ts";
import { readDelivery } from "../lookup.ts";
import { LIMIT_OPTION, limitOf, newest, TENANT_OPTION } from "../paging.ts";
import { type Cell, columns, fields, jsonLines, print, printJson } from "../terminal.ts";

const DELIVERY_TABLE: Table<DeliverySummary> = {
  RECEIVED: (delivery) => delivery.createdAt,
  ID: (delivery) => delivery.id,
  ENDPOINT: (delivery) => delivery.declaredId,
  STATUS: (delivery) => delivery.status,
  TYPE: (delivery) => delivery.eventType,
  "PROVIDER'S ID": (delivery) => delivery.providerEventId,
};

/** Lists deliveries, or shows one with its event. */
export const deliveries = command({
  positionals: ["[endpoint|delivery]"],
  summary: "List deliveries, or show one with its event",
  options: {
    status: { value: "LIST", help: "Any of succeeded,processing,failed,unmatched,filtered" },
    since: { value: "DURATION", help: "Only those of the last 30m, 2h, 7d and so on" },
    where: { value: "FILTER", help: "Only those that pass this filter, as a waiter's is written" },
    ...TENANT_OPTION,
    ...LIMIT_OPTION,
    ...API_OPTIONS,
  },
  async run(options, name?: string) {
    const limit = limitOf(options);
    const api = connect(options);
    if (name?.startsWith("whd_")) {
      const delivery = await readDelivery(api, name);
      return options.json ? printJson(delivery) : print(describe(delivery));
    }
    const query = {
      "filter[endpoint]": name,
      "filter[tenantId]": options.tenant,
      "filter[status]": options.status,
      "filter[period]": options.since,
      "filter[where]": options.where,
    };
    const found = await newest<DeliverySummary>(api, "/deliveries", query, limit);
    printList("deliveries", DELIVERY_TABLE, found, { json: options.json, limit });
  },
});

function describe(delivery: Delivery): string[] {
  const { callbacks } = delivery;
  return [
    ...fields({
      Delivery: delivery.id,
      Endpoint: delivery.declaredId,
      Status: delivery.status,
      Why: delivery.error ?? delivery.filterReason,
      Received: delivery.createdAt,
      Processed: delivery.processedAt,
      Type: delivery.eventType,
      "Provider's id": delivery.providerEventId,
      Copies: delivery.copies,
      "Replay of": delivery.replayedFrom,
      "To the URL of": delivery.waiterId,
    }),
    ...section("Went to", columns(delivery.targets.map(targetRow))),
    ...section("Waiters", delivery.waiterIds),
    ...section("Callbacks", callbacks.length > 0 ? tableLines(CALLBACK_TABLE, callbacks) : []),
    ...section("Replays", delivery.replayIds),
    ...section("Query", delivery.query ? jsonLines(delivery.query) : []),
    ...section("Headers", fields(delivery.headers ?? {})),
    ...section("Event", jsonLines(delivery.event)),
  ];
}

function targetRow({ id, status, waiters, error, reason }: DeliveryTarget): Cell[] {
  if (!waiters) return [id, status, error ?? reason];
  const { matched, resumed, failed } = waiters;
  return ["waiters", status, `${matched} matched, ${resumed} resumed, ${failed} failed`];
}
