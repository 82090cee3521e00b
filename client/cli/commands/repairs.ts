/** `hookwait resolve`, `hookwait rematch` and `hookwait cancel`. */

import { type Api, segment } from "../../core/api.ts";
import { parse } from "../../core/json.ts";
import {
  cancelTagged,
  type RematchTotals,
  type Resolution,
  rematchAll,
  resolveWaiter,
} from "../../core/repairs.ts";
import type { CancelResult, RematchRequest } from "../../core/wire.ts";
import { UserFacingError } from "../../local/user-facing-error.ts";
import { command, UsageError } from "../command.ts";
import { API_OPTIONS, connect } from "../connect.ts";
import { waiterId } from "../lookup.ts";
import { counted, note, print, printJson } from "../terminal.ts";

const DRY_RUN_OPTION = { "dry-run": { help: "Say what it would do, and change nothing" } } as const;

/** Resumes one waiter by hand. */
export const resolve = command({
  positionals: ["<waiter>"],
  summary: "Resume a waiter by hand",
  details: ["Its match and filter are not checked, and no subscriber is called."],
  options: {
    delivery: { value: "ID", help: "Give its run this stored delivery" },
    event: { value: "JSON", help: "Give its run this event" },
    ...API_OPTIONS,
  },
  async run(options, id) {
    const body = resolution(options.delivery, options.event);
    const waiter = await resolveWaiter(connect(options), waiterId(id), body);
    if (options.json) printJson(waiter);
    else print(`Resumed ${id} with ${waiter.deliveryId}`);
  },
});

/** Mends the paths of many waiters, and resumes those whose event has come. */
export const rematch = command({
  positionals: ["<endpoint>"],
  summary: "Mend live waiters' paths, and resume those whose event is stored",
  details: ["No subscriber is called. If it is interrupted, run it again."],
  options: {
    rename: { value: "OLD=NEW", multiple: true, help: "Match on NEW where waiters have OLD" },
    tag: { value: "TAG", help: "Only waiters with this tag" },
    since: { value: "TIME", help: "Also look this long before each waiter, or back to this date" },
    ...DRY_RUN_OPTION,
    ...API_OPTIONS,
  },
  async run(options, endpoint) {
    const { tag, since, "dry-run": dryRun = false } = options;
    const rename = renamed(options.rename ?? []);
    const body = { rename, dryRun, ...(tag && { tag }), ...(since && { since }) };
    const totals = await rematchAll(connect(options), endpoint, body, (soFar) =>
      note(`Searching: ${counted(soFar.waiters, "waiter")} so far`),
    );
    if (options.json) printJson(totals);
    else print(describeRematch(totals, body));
  },
});

/** Ends live waiters, which fails their runs' waits. */
export const cancel = command({
  positionals: ["[waiter]"],
  summary: "Cancel a waiter, or all that have a tag, which fails their runs' waits",
  options: {
    endpoint: { value: "ID", help: "In place of a waiter: the endpoint whose waiters to cancel" },
    tag: { value: "TAG", help: "With --endpoint: those that have this tag" },
    ...DRY_RUN_OPTION,
    ...API_OPTIONS,
  },
  async run(options, id?: string) {
    const { endpoint, tag, "dry-run": dryRun = false } = options;
    if (id && !(endpoint || tag || dryRun)) {
      return cancelOne(connect(options), waiterId(id), options.json);
    }
    if (id || !endpoint || !tag) {
      throw new UsageError("Give either a waiter alone, or --endpoint and --tag");
    }
    const cancelled = await cancelTagged(connect(options), endpoint, { tag, dryRun }, (soFar) =>
      note(`${counted(soFar, "waiter")} so far`),
    );
    if (options.json) printJson({ cancelled });
    else print(`${dryRun ? "Would cancel" : "Cancelled"} ${counted(cancelled, "waiter")}`);
  },
});

async function cancelOne(api: Api, id: string, json: boolean | undefined): Promise<void> {
  const result = await api.request<CancelResult>("POST", `/waiters/${segment(id)}/cancel`);
  if (json) printJson(result);
  if (!result.cancelled) {
    const how = result.deliveryId ? `${result.deliveryId} resumed it` : "it has already settled";
    throw new UserFacingError(`Too late to cancel: ${how}`);
  }
  if (!json) print(`Cancelled ${id}`);
}

function resolution(deliveryId: string | undefined, event: string | undefined): Resolution {
  if (deliveryId && !event) return { deliveryId };
  if (deliveryId || !event) throw new UsageError("Give either --delivery or --event");
  try {
    return { event: parse(event) };
  } catch {
    throw new UsageError("--event takes JSON");
  }
}

function renamed(given: string[]): Record<string, string> {
  const pairs = [...new Set(given)].map(oldAndNew);
  const twice = pairs.find(([old], place) => pairs.findIndex(([it]) => it === old) < place);
  if (twice) throw new UsageError(`--rename gives ${twice[0]} two new paths`);
  return Object.fromEntries(pairs);
}

/** A path may hold `=` itself, so the new one is known by how every path starts. */
function oldAndNew(text: string): [string, string] {
  const [, old, mended] = /^(.+?)=((?:event|header|webhook)\..+)$/s.exec(text) ?? [];
  if (old && mended) return [old, mended];
  throw new UsageError(
    `--rename takes two paths, as in event.order_id=event.orderId, not "${text}"`,
  );
}

function describeRematch(totals: RematchTotals, request: RematchRequest): string[] {
  const { waiters, resumed, skipped, searchedSince } = totals;
  const { rename, tag, dryRun } = request;
  const oldPaths = Object.keys(rename ?? {});
  if (waiters + skipped === 0) {
    const wanted = oldPaths.length > 0 ? `matches on ${oldPaths.join(" or ")}` : "has a match";
    return [`Nothing to rematch: no live waiter ${tag ? `with the tag ${tag} ` : ""}${wanted}.`];
  }
  const isDoubtful = oldPaths.length > 0 && waiters > 0 && resumed === 0;
  const rest = waiters - resumed;
  return [
    dryRun
      ? `Would rematch ${counted(waiters, "waiter")}: ${resumed} would resume, and ${rest} go on waiting.`
      : `Rematched ${counted(waiters, "waiter")}: ${resumed} resumed, and ${rest} still waiting.`,
    ...(isDoubtful ? ["No stored delivery ends any of these waits. Is the new path right?"] : []),
    ...(skipped
      ? [`Left out ${counted(skipped, "waiter")}, whose match would have a path twice.`]
      : []),
    ...(searchedSince ? [`Deliveries from before ${searchedSince} are no longer stored.`] : []),
  ];
}
