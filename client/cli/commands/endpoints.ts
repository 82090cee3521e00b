/** `hookwait endpoints`: their URLs, secrets and counts. */

import { segment } from "../../core/api.ts";
import { allEndpoints, lacksSecret } from "../../core/management.ts";
import type { Endpoint, EndpointStats } from "../../core/wire.ts";
import { command } from "../command.ts";
import { API_OPTIONS, connect } from "../connect.ts";
import { printList, section, type Table } from "../listing.ts";
import { readEndpoint } from "../lookup.ts";
import { TENANT_OPTION } from "../paging.ts";
import { columns, fields, note, print, printJson } from "../terminal.ts";

/** The columns of a list of endpoints. */
export const ENDPOINT_TABLE: Table<Endpoint> = {
  ID: (endpoint) => endpoint.declaredId,
  SOURCE: (endpoint) => endpoint.source,
  STATUS: statusOf,
  SECRET: secretState,
  WAITING: (endpoint) => endpoint.liveWaiters,
  URL: (endpoint) => endpoint.url,
};

/** Lists the endpoints, or shows one with its counts. */
export const endpoints = command({
  positionals: ["[endpoint]"],
  summary: "List the endpoints, or show one with its counts",
  options: { ...TENANT_OPTION, ...API_OPTIONS },
  async run(options, name?: string) {
    const api = connect(options);
    if (name === undefined) {
      const filters = { "filter[tenantId]": options.tenant };
      const all = await allEndpoints(api, filters, (soFar) => note(`${soFar} endpoints so far`));
      return printList("endpoints", ENDPOINT_TABLE, all, { json: options.json });
    }
    const endpoint = await readEndpoint(api, name);
    const stats = await api.request<EndpointStats>(
      "GET",
      `/endpoints/${segment(endpoint.id)}/stats`,
    );
    if (options.json) printJson({ ...endpoint, stats });
    else print(describe(endpoint, stats));
  },
});

function statusOf({ status, refusingSince }: Endpoint): string {
  return status === "active" && refusingSince ? "REFUSING" : status;
}

function secretState(endpoint: Endpoint): string {
  if (endpoint.secretSet) return "set";
  if (endpoint.secretOffered) return "offered";
  return lacksSecret(endpoint) ? "MISSING" : "not needed";
}

function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(1)} MB`;
}

function describe(endpoint: Endpoint, stats: EndpointStats): string[] {
  const { totals, callbacks, storage, refusals, endedWaiters: ended } = stats;
  const { refused: _byReason, ...outcomes } = totals;
  const refused = refusals.map(({ reason, count, lastAt }) => [reason, count, `last at ${lastAt}`]);
  const advice = refusals.filter(({ isCurrent }) => isCurrent).map((each) => each.advice);
  const subscribers = endpoint.subscribers.map((each) => [each.id, each.destination, each.filter]);
  const { partition } = endpoint;
  const partitions = (stats.partitions ?? []).map((each) => [
    each.partition,
    `${each.waiting} waiting`,
    `${each.deliveries} deliveries`,
    megabytes(each.storage.usedBytes),
  ]);
  return [
    ...fields({
      Endpoint: `${endpoint.declaredId} (${endpoint.id})`,
      Source: endpoint.source,
      Status: statusOf(endpoint),
      "Refusing since": endpoint.refusingSince,
      Alerts: stats.alerts.join(", "),
      URL: endpoint.url,
      Secret: secretState(endpoint),
      "Old secret until": endpoint.previousSecretExpiresAt,
      Partitions: partition && `${partition.count}, by ${partition.by}`,
      Location: endpoint.locationHint,
      Resumes: endpoint.resume?.destination,
      Waiting: endpoint.liveWaiters,
      "Oldest since": stats.oldestWaiterAt,
      Ended: `${ended.resumed} resumed, ${ended.timedOut} timed out, ${ended.cancelled} cancelled`,
      Callbacks: `${callbacks.pending} pending, ${callbacks.failed} failed`,
      Storage: megabytes(storage.usedBytes),
    }),
    ...section("Subscribers", columns(subscribers)),
    ...section("Deliveries", fields(outcomes)),
    ...section("Partitions", columns(partitions)),
    ...section("Refused requests", [...columns(refused), ...advice]),
    ...section("Set-up", lacksSecret(endpoint) ? endpoint.setupPrompt.split("\n") : []),
  ];
}
