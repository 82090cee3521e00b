/** `hookwait callbacks` and `hookwait redeliver`. */

import { segment } from "../../core/api.ts";
import { redeliverAll } from "../../core/management.ts";
import type { Callback, Redelivered } from "../../core/wire.ts";
import { command, UsageError, type Values } from "../command.ts";
import { API_OPTIONS, connect } from "../connect.ts";
import { CALLBACK_TABLE, printList } from "../listing.ts";
import { LIMIT_OPTION, limitOf, newest, type Query } from "../paging.ts";
import { print, printJson } from "../terminal.ts";

const FILTER_OPTIONS = {
  status: { value: "LIST", help: "Only callbacks in these states: pending,failed,accepted" },
  endpoint: { value: "ID", help: "Only this endpoint's" },
  destination: { value: "NAME", help: "Only those to this origin or orchestrator" },
} as const;

/** Lists callbacks, to show which are stuck and why. */
export const callbacks = command({
  summary: "List callbacks, with their attempts and last error",
  options: { ...FILTER_OPTIONS, ...LIMIT_OPTION, ...API_OPTIONS },
  async run(options) {
    const limit = limitOf(options);
    const found = await newest<Callback>(connect(options), "/callbacks", queryOf(options), limit);
    printList("callbacks", CALLBACK_TABLE, found, { json: options.json, limit });
  },
});

/** Queues callbacks to be sent again. */
export const redeliver = command({
  positionals: ["[waiter]"],
  summary: "Send callbacks again now",
  details: [
    "With a waiter: all of its callbacks, accepted ones too.",
    "Without: the failed and pending ones that the options select.",
  ],
  options: {
    all: { help: "Every failed and pending callback" },
    ...FILTER_OPTIONS,
    status: { value: "STATUS", help: "Only the failed ones, or only the pending ones" },
    ...API_OPTIONS,
  },
  async run(options, id?: string) {
    const query = queryOf(options);
    const selects = Boolean(options.all) || Object.values(query).some(Boolean);
    if (selects === (id !== undefined)) {
      throw new UsageError("Give either a waiter, or --all, --status, --endpoint or --destination");
    }
    const api = connect(options);
    const result = id
      ? await api.request<Redelivered>("POST", `/waiters/${segment(id)}/redeliver`)
      : { redelivered: await redeliverAll(api, query) };
    if (options.json) printJson(result);
    else
      print(`Sending ${result.redelivered} callback${result.redelivered === 1 ? "" : "s"} again`);
  },
});

function queryOf({ status, endpoint, destination }: Values<typeof FILTER_OPTIONS>): Query {
  return {
    "filter[status]": status,
    "filter[endpoint]": endpoint,
    "filter[destination]": destination,
  };
}
