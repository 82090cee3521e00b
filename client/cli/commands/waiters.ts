/** `hookwait waiters`. */

import { countedMembers, describeProgress, describeRule } from "../../core/group-text.ts";
import { stringify } from "../../core/json.ts";
import type { Member, Waiter, WaiterSummary } from "../../core/wire.ts";
import { command } from "../command.ts";
import { API_OPTIONS, connect } from "../connect.ts";
import { CALLBACK_TABLE, printList, section, type Table, tableLines } from "../listing.ts";
import { readWaiter } from "../lookup.ts";
import { LIMIT_OPTION, limitOf, newest, TENANT_OPTION } from "../paging.ts";
import { fields, jsonLines, print, printJson } from "../terminal.ts";

const WAITER_TABLE: Table<WaiterSummary> = {
  CREATED: (waiter) => waiter.createdAt,
  ID: (waiter) => waiter.id,
  ENDPOINT: (waiter) => waiter.endpoint.declaredId,
  STATUS: (waiter) => waiter.status,
  MATCH: ({ match, approval, group }) => {
    if (approval) return `an answer to ${stringify(approval.title)}`;
    if (group) return describeRule(group);
    return match ? stringify(match) : "its own URL";
  },
};

/** Lists waiters, or shows one with its result. */
export const waiters = command({
  positionals: ["[endpoint|waiter]"],
  summary: "List waiters, or show one with its result",
  options: {
    status: { value: "LIST", help: "Any of waiting,resumed,timed_out,cancelled" },
    tag: { value: "TAG", help: "Only those with this tag" },
    ...TENANT_OPTION,
    ...LIMIT_OPTION,
    ...API_OPTIONS,
  },
  async run(options, name?: string) {
    const limit = limitOf(options);
    const api = connect(options);
    if (name?.startsWith("waitpoint_")) {
      const waiter = await readWaiter(api, name);
      return options.json ? printJson(waiter) : print(describe(waiter));
    }
    const query = {
      "filter[endpoint]": name,
      "filter[tenantId]": options.tenant,
      "filter[status]": options.status,
      "filter[tag]": options.tag,
    };
    const found = await newest<WaiterSummary>(api, "/waiters", query, limit);
    printList("waiters", WAITER_TABLE, found, { json: options.json, limit });
  },
});

function describe(waiter: Waiter): string[] {
  const { result, callbacks, stream, group, members } = waiter;
  const places = countedMembers(waiter);
  const memberTable: Table<Member> = {
    ID: ({ id }) => id,
    STATUS: ({ status }) => status,
    COUNTED: ({ id }) => places.get(id),
  };
  return [
    ...fields({
      Waiter: waiter.id,
      Endpoint: waiter.endpoint.declaredId,
      Status: waiter.status,
      Match: waiter.match && stringify(waiter.match),
      "Waits for": group && describeRule(group),
      Progress: members && describeProgress(members),
      Rest: group?.rest,
      "Member of": waiter.memberOf?.join(", "),
      Filter: waiter.filter,
      Approval: waiter.approval?.title,
      Choices: waiter.approval?.choices.join(", "),
      Until: stream?.until,
      Events: stream && `${stream.eventCount} of at most ${stream.maxEvents}`,
      URL: waiter.url,
      Tags: waiter.tags.join(", "),
      Context: waiter.context === null ? null : stringify(waiter.context),
      Created: waiter.createdAt,
      Expires: waiter.expiresAt,
      Settled: waiter.settledAt,
      Delivery: waiter.deliveryId,
      "Resolved by": result?.ok ? result.output.resolvedBy : null,
      Error: result?.ok === false ? result.error.message : null,
    }),
    ...section("Members", members ? tableLines(memberTable, members) : []),
    ...section("Callbacks", callbacks.length > 0 ? tableLines(CALLBACK_TABLE, callbacks) : []),
    ...section("Event", result?.ok && !group ? jsonLines(result.output.event) : []),
  ];
}
