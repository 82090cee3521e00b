/** Has the Worker probe a named engine, and says what to make of the answer. */

import { segment } from "../../core/api.ts";
import { pause } from "../../core/pause.ts";
import type { OrchestratorEntry, Probe } from "../../core/wire.ts";
import { UserFacingError } from "../../local/user-facing-error.ts";
import { Doubt } from "./report.ts";
import type { Requests } from "./requests.ts";

const NO_LISTENER = /^Nobody is listening/;
/** A deploy disconnects a relay's listeners, which come back within two seconds. */
const RECONNECT_MS = 3_000;

/** For a probe's problem, the first of these that fits. */
const ADVICE: [RegExp, string][] = [
  [NO_LISTENER, "Start its listener, such as `hookwait listen`. Callbacks wait for one meanwhile."],
  [/^The listener/, "Check that what the listener forwards to is running."],
  [/^HTTP 4\d\d \w/, "Check the entry's region and keys, and that they may send task results."],
  [
    /^HTTP 40[13]/,
    "Check the secrets that tokenSecret and secretHeaders name, and your route's HOOKWAIT_CALLBACK_SECRET.",
  ],
  [
    /^HTTP 3/,
    "Give the entry the URL that this one redirects to. A login there needs secretHeaders.",
  ],
  [
    /^HTTP 4/,
    "Check the entry's url or path: what answers there does not take this engine's POST.",
  ],
  [/^HTTP 5/, "The engine, or a proxy in front of it, is failing. Look at its log."],
  [
    /^(The connection failed|No answer)/,
    "Check that it is running and that Cloudflare can reach its url. A private one needs a relay or a binding.",
  ],
];

/** Throws unless the engine answers as it should. */
export async function probe(
  api: Requests,
  { name, type }: OrchestratorEntry,
  signal: AbortSignal,
): Promise<string> {
  const ask = (): Promise<Probe> =>
    api.request("POST", `/orchestrators/${segment(name)}/probe`, { signal });
  let { problem } = await ask();
  if (NO_LISTENER.test(problem ?? "")) ({ problem } = await pause(RECONNECT_MS, signal).then(ask));
  if (!problem) return reached(type);
  if (type === "http" && /^HTTP (400|422|500)$/.test(problem)) {
    throw new Doubt(
      `Reached, but it answered ${problem} to a callback for no run`,
      'If its log shows no other cause, have the route answer 2xx when the body has "probe": true.',
    );
  }
  const advice = ADVICE.find(([fits]) => fits.test(problem))?.[1];
  throw new UserFacingError(problem, advice ?? "Check its entry in ORCHESTRATORS.");
}

function reached(type: string): string {
  if (type === "http") return "It accepted a callback for no run";
  const seen = "It answered a call for a run that does not exist";
  if (type === "temporal") return `${seen}. A wrong namespace or path would look the same`;
  return type === "inngest" ? `${seen}. A wrong path would look the same` : seen;
}
