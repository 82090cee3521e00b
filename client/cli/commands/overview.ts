/** `hookwait overview`: the totals of all endpoints, and which are in trouble. */

import { readOverview } from "../../core/management.ts";
import type { OverviewRow, OverviewTotals, Problem } from "../../core/wire.ts";
import { command } from "../command.ts";
import { API_OPTIONS, connect } from "../connect.ts";
import { type Table, tableLines } from "../listing.ts";
import { DEFAULT_LIMIT, limitOf, newest, PAGE_SIZE, TENANT_OPTION } from "../paging.ts";
import { fields, note, print, printJson } from "../terminal.ts";

const PROBLEMS: Record<Exclude<Problem, "alert">, string> = {
  no_secret: "has no secret",
  refusing: "refuses requests",
  callbacks_failing: "callbacks are failing",
  storage: "is nearly full",
};

const OVERVIEW_TABLE: Table<OverviewRow> = {
  ID: ({ endpoint }) => endpoint.declaredId,
  TENANT: ({ endpoint }) => endpoint.tenantId,
  WAITING: ({ stats }) => stats.liveWaiters,
  PENDING: ({ stats }) => stats.callbacks.pending,
  FAILED: ({ stats }) => stats.callbacks.failed,
  HEALTH: health,
};

/** Prints the totals, and a row for each endpoint. */
export const overview = command({
  summary: "Show the totals of all endpoints, and each one's health",
  options: {
    trouble: { help: "Only the endpoints that have a problem" },
    name: { value: "TEXT", help: "Only those with this in their id or source" },
    ...TENANT_OPTION,
    limit: { value: "N", help: `Show this many, in order of id. Default: ${DEFAULT_LIMIT}` },
    ...API_OPTIONS,
  },
  async run(options) {
    const limit = limitOf(options);
    const api = connect(options);
    const query = {
      "filter[health]": options.trouble ? "trouble" : undefined,
      "filter[name]": options.name,
      "filter[tenantId]": options.tenant,
    };
    const size = Math.min(limit + 1, PAGE_SIZE);
    const { data, pagination, totals } = await readOverview(api, { ...query, "page[size]": size });
    if (pagination.next && data.length <= limit) {
      const rest = { ...query, "page[after]": pagination.next };
      data.push(...(await newest<OverviewRow>(api, "/overview", rest, limit - data.length)));
    }
    const shown = data.slice(0, limit);
    if (options.json) printJson({ totals, endpoints: shown });
    else print([...totalLines(totals), "", ...rowLines(shown)]);
    if (data.length > limit) note(`These are the first ${limit}. --limit shows more.`);
  },
});

function health({ problems, stats }: OverviewRow): string {
  const firing = `alerts firing: ${stats.alerts.join(", ")}`;
  return problems.map((it) => (it === "alert" ? firing : PROBLEMS[it])).join(", ") || "ok";
}

function totalLines(totals: OverviewTotals | null | undefined): string[] {
  if (!totals) return [];
  return fields({
    Endpoints: totals.endpoints,
    "In trouble": totals.inTrouble,
    Waiting: totals.liveWaiters,
    Callbacks: `${totals.pendingCallbacks} pending, ${totals.failedCallbacks} failed`,
    ...(totals.uncounted > 0 && { "Not counted": `${totals.uncounted} endpoints. Ask again` }),
  });
}

function rowLines(rows: OverviewRow[]): string[] {
  return rows.length === 0 ? ["No such endpoints."] : tableLines(OVERVIEW_TABLE, rows);
}
