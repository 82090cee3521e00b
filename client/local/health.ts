/** Asks a Worker, local or deployed, whether it can serve. */

import type { ErrorBody, Health } from "../core/wire.ts";
import { foreignAnswer, Gate, noAnswer } from "./obstacles.ts";
import type { UserFacingError } from "./user-facing-error.ts";

const TIMEOUT_MS = 15_000;
const SETTING_ADVICE = [
  "Mend a var in the wrangler config, or a secret with `npx wrangler secret put NAME`. Then run",
  "`npx hookwait deploy`, which also generates any of hookwait's four secrets that is missing.",
];
const STALE_ADVICE = [
  "If what is deployed is older, run `npx hookwait deploy`. If it is newer, install that release.",
  "If you have just deployed, check that this host's route leads to the Worker that you uploaded.",
];

/** What keeps a Worker from serving, in words for the user. */
export interface HealthProblem {
  message: string;
  /** How to mend it, a line each. */
  advice: string[];
  /** Waiting will not mend it: it is a setting, or a gate in front of the Worker. */
  isLasting: boolean;
}

/** The Worker that must be the one to answer: just after a deploy, the one before still can. */
export type Expected = Partial<Pick<Health, "version" | "upload">>;

/** Why the Worker at `url` is not healthy, or undefined if it is. */
export async function healthProblem(
  url: string,
  expected: Expected = {},
): Promise<HealthProblem | undefined> {
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(new URL("/health", url), { redirect: "manual", signal });
    const text = await response.text();
    const body = fieldsOf(text);
    if (response.ok && body.status === "ok") return otherWorker(url, body, expected);
    if (body.code === "not_configured") {
      return { message: String(body.error), advice: SETTING_ADVICE, isLasting: true };
    }
    if (!body.error) return problemOf(foreignAnswer(url, response, text));
    const message = `${url}/health answered ${response.status}: ${body.error}`;
    return { message, advice: ["If that lasts, see `npx wrangler tail`."], isLasting: false };
  } catch (thrown) {
    return problemOf(noAnswer(url, thrown));
  }
}

function fieldsOf(text: string): Partial<Health & ErrorBody> {
  try {
    return { ...JSON.parse(text) };
  } catch {
    return {};
  }
}

function problemOf(error: UserFacingError): HealthProblem {
  return { message: error.message, advice: error.advice, isLasting: error instanceof Gate };
}

function otherWorker(url: string, found: Expected, expected: Expected): HealthProblem | undefined {
  // A config that does not bind the version's metadata gives no `upload`.
  const differing = (["version", "upload"] as const).find(
    (field) => found[field] && expected[field] && found[field] !== expected[field],
  );
  if (!differing) return undefined;
  const message = `${url} is served by ${differing} ${found[differing]}, not ${expected[differing]}`;
  return { message, advice: STALE_ADVICE, isLasting: false };
}
