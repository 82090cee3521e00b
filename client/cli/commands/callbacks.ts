/** `hookwait callbacks`, `hookwait callbacks cancel` and `hookwait redeliver`. */

import { type Api, segment } from "../../core/api.ts";
import { cancelAll, redeliverAll, redeliverDelivery } from "../../core/management.ts";
import type { Callback, Redelivered } from "../../core/wire.ts";
import { command, UsageError, type Values } from "../command.ts";
import { API_OPTIONS, connect } from "../connect.ts";
import { CALLBACK_TABLE, printList } from "../listing.ts";
import { readDelivery, readWaiter } from "../lookup.ts";
import { LIMIT_OPTION, limitOf, newest, type Query, TENANT_OPTION } from "../paging.ts";
import { counted, note, print, printJson } from "../terminal.ts";

const FILTER_OPTIONS = {
  status: {
    value: "LIST",
    help: "Only callbacks in these states: pending,failed,accepted,cancelled",
  },
  endpoint: { value: "ID", help: "Only this endpoint's" },
  ...TENANT_OPTION,
  destination: { value: "NAME", help: "Only those to this origin, named engine or relay:NAME" },
} as const;

/** The options of a command that changes callbacks in bulk. */
const SELECTION_OPTIONS = {
  all: { help: "Every failed and pending callback" },
  ...FILTER_OPTIONS,
  status: { value: "STATUS", help: "Only the failed ones, or only the pending ones" },
  "dry-run": { help: "Say how many the options select, and change nothing" },
} as const;
const SELECTORS = "--all, --status, --endpoint, --tenant or --destination";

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

/** Calls off callbacks that should no longer be sent. */
export const cancelCallbacks = command({
  summary: "Stop sending failed and pending callbacks",
  details: [
    "Their runs and subscribers are not told. `redeliver <waiter>` sends a waiter's after all.",
  ],
  options: { ...SELECTION_OPTIONS, ...API_OPTIONS },
  async run(options) {
    if (!selectsAny(options)) throw new UsageError(`Give ${SELECTORS}`);
    const cancelled = await cancelAll(connect(options), selectionOf(options), noteProgress);
    if (options.json) printJson({ cancelled });
    else
      print(
        `${options["dry-run"] ? "Would cancel" : "Cancelled"} ${counted(cancelled, "callback")}`,
      );
  },
});

/** Queues callbacks to be sent again. */
export const redeliver = command({
  positionals: ["[waiter|delivery]"],
  summary: "Send callbacks again now",
  details: [
    "With a waiter: all of its callbacks, accepted and cancelled ones too.",
    "With a delivery: those of its callbacks that have not been accepted.",
    "With neither: the failed and pending ones that the options select.",
  ],
  options: { ...SELECTION_OPTIONS, ...API_OPTIONS },
  async run(options, id?: string) {
    if (selectsAny(options) === (id !== undefined)) {
      throw new UsageError(`Give either a waiter or a delivery, or ${SELECTORS}`);
    }
    if (id && options["dry-run"]) throw new UsageError(`--dry-run goes with ${SELECTORS}`);
    const api = connect(options);
    const redelivered = await (id
      ? redeliverOne(api, id)
      : redeliverAll(api, selectionOf(options), noteProgress));
    const verb = options["dry-run"] ? "Would send" : "Sending";
    if (options.json) printJson({ redelivered });
    else if (redelivered === 0) print(`Nothing to send: ${await whyNone(api, options, id)}`);
    else print(`${verb} ${counted(redelivered, "callback")} again`);
  },
});

async function redeliverOne(api: Api, id: string): Promise<number> {
  if (isDelivery(id)) return redeliverDelivery(api, id, noteProgress);
  return (await api.request<Redelivered>("POST", `/waiters/${segment(id)}/redeliver`)).redelivered;
}

function isDelivery(id: string): boolean {
  return id.startsWith("whd_");
}

/** Why a redelivery found no callback. */
async function whyNone(
  api: Api,
  options: Values<typeof FILTER_OPTIONS>,
  id: string | undefined,
): Promise<string> {
  if (id === undefined) {
    const status = options.status ?? "failed,pending";
    const [first] = await newest<Callback>(api, "/callbacks", queryOf({ ...options, status }), 0);
    return first
      ? "the callbacks that fit have had their event erased, or their subscriber removed"
      : `no ${status.replaceAll(",", " or ")} callback fits these options`;
  }
  if (isDelivery(id)) {
    const { callbacks, status } = await readDelivery(api, id);
    if (callbacks.length === 0) return `this delivery is ${status}, and has no callback`;
    return callbacks.every((callback) => callback.status === "accepted")
      ? "all of its callbacks were accepted. To repeat one, redeliver its waiter, or use `replay`"
      : "the subscriber that has not had it was removed. `replay` sends it to the present ones";
  }
  const { status } = await readWaiter(api, id);
  return status === "waiting"
    ? "this waiter is still waiting. `explain` says why"
    : "this waiter has no callback. Its run reads the result itself";
}

function selectionOf(options: Values<typeof SELECTION_OPTIONS>): Query {
  return { ...queryOf(options), dryRun: options["dry-run"] ? "true" : undefined };
}

function selectsAny(options: Values<typeof SELECTION_OPTIONS>): boolean {
  return Boolean(options.all) || Object.values(queryOf(options)).some(Boolean);
}

function noteProgress(soFar: number): void {
  note(`${counted(soFar, "callback")} so far`);
}

function queryOf({ status, endpoint, tenant, destination }: Values<typeof FILTER_OPTIONS>): Query {
  return {
    "filter[status]": status,
    "filter[endpoint]": endpoint,
    "filter[tenantId]": tenant,
    "filter[destination]": destination,
  };
}
