/** The doctor's checks in their order, for `hookwait doctor` and the end of `hookwait deploy`. */

import { constants } from "node:os";
import { Api, type ApiOptions } from "../../core/api.ts";
import { ApiError } from "../../core/errors.ts";
import type { Caller, OrchestratorEntry } from "../../core/wire.ts";
import { healthProblem } from "../../local/health.ts";
import { packageVersion } from "../../local/package-root.ts";
import { UserFacingError } from "../../local/user-facing-error.ts";
import { print } from "../terminal.ts";
import type { Patience } from "./listener.ts";
import { probe } from "./orchestrators.ts";
import { type Finding, Report } from "./report.ts";
import { type Requests, requestsTo } from "./requests.ts";
import { Trial } from "./trial.ts";

/** Cloudflare may ring an alarm a minute late. */
export const DEFAULT_WAIT_SECONDS = 90;
const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const CHECK_COLUMNS = 9;

/** What to examine, and how. */
export interface Examination {
  connection: ApiOptions;
  /** The copy that the user's code verifies callbacks with. */
  callbackSecret?: string | undefined;
  waitSeconds?: number;
  onFinding?: (finding: Finding) => void;
}

/** Runs every check that can be run. If it is interrupted, it cleans up and ends the process. */
export async function examine(examination: Examination): Promise<Finding[]> {
  const { waitSeconds: seconds = DEFAULT_WAIT_SECONDS, onFinding = printFinding } = examination;
  const report = new Report(onFinding);
  const stopping = new AbortController();
  // A second signal changes nothing, since under npx one Ctrl-C can arrive twice.
  const stop = (name: NodeJS.Signals): void => stopping.abort(name);
  const { signal } = stopping;
  for (const name of SIGNALS) process.on(name, stop);
  try {
    await runChecks(report, examination, { seconds, signal });
  } finally {
    for (const name of SIGNALS) process.off(name, stop);
    if (signal.aborted) process.exit(128 + constants.signals[signal.reason as NodeJS.Signals]);
  }
  return report.findings;
}

/** The names of the checks that failed. */
export function failures(findings: Finding[]): string[] {
  return findings.filter(({ status }) => status === "fail").map(({ check }) => check);
}

/** Whether the deployment takes this key as its operator's. */
export async function isOperator(api: Requests, signal?: AbortSignal): Promise<boolean> {
  try {
    return (await api.request<Caller>("GET", "/keys/current", { signal })).role === "operator";
  } catch (error) {
    if (error instanceof ApiError && error.code === "unauthorized") return false;
    throw error;
  }
}

async function runChecks(
  report: Report,
  { connection, callbackSecret }: Examination,
  patience: Patience,
): Promise<void> {
  const { signal } = patience;
  const { origin } = new URL(new Api(connection).baseURL);
  const api = requestsTo(connection);
  const check = (name: string, work: () => Promise<string>) => report.check(name, work, signal);
  const canGoOn =
    (await check("settings", () => checkSettings(origin))) &&
    (await check("api key", () => checkKey(api, signal)));
  if (!canGoOn) return report.skip("the rest", "Mend that first");

  const trial = new Trial(api, patience);
  try {
    if (await check("endpoint", () => trial.createEndpoint())) {
      const canHear = await check("listener", () => trial.listen(connection));
      const isResumed = await check("event", () => trial.sendEvent(origin));
      if (canHear && isResumed) await check("callback", () => trial.takeCallback(callbackSecret));
      else report.skip("callback", "It needs the listener and the event");
      if (canHear) await check("timeout", () => trial.timeOut());
      else report.skip("timeout", "It needs the listener");
    } else {
      report.skip("waits", "They need the endpoint");
    }
  } finally {
    await report.check("clean-up", () => trial.cleanUp());
  }

  let entries: OrchestratorEntry[] = [];
  await check("engines", async () => {
    ({ data: entries } = await api.request<{ data: typeof entries }>("GET", "/orchestrators"));
    return `ORCHESTRATORS names ${entries.map(({ name }) => name).join(", ") || "none"}`;
  });
  for (const entry of entries) await check(`engine ${entry.name}`, () => probe(api, entry, signal));
}

async function checkSettings(origin: string): Promise<string> {
  const problem = await healthProblem(origin, { version: packageVersion() });
  if (problem) throw new UserFacingError(problem.message, ...problem.advice);
  return `${origin} runs hookwait ${packageVersion()}, and its settings are sound`;
}

async function checkKey(api: Requests, signal: AbortSignal): Promise<string> {
  if (await isOperator(api, signal)) return "It is accepted";
  throw new UserFacingError(
    "HOOKWAIT_API_KEY is not this deployment's own key, which these checks need",
    "The first deploy saved that in .hookwait/deployed/. Name the file there with --env-file.",
  );
}

function printFinding({ check, status, message, advice }: Finding): void {
  const label = (status === "fail" ? "FAIL" : status).padEnd(4);
  print([
    `${label}  ${check.padEnd(CHECK_COLUMNS)}  ${message}`,
    ...advice.map((line) => `      ${line}`),
  ]);
}
