/** Asks a Worker, local or deployed, whether it can serve. */

import type { ErrorBody, Health } from "../core/wire.ts";

const TIMEOUT_MS = 15_000;

/** What keeps a Worker from serving, in words for the user. */
export interface HealthProblem {
  message: string;
  /** The Worker itself answered, and named a setting. */
  isSetting: boolean;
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
    const body = (await response.json().catch(() => null)) as Partial<Health & ErrorBody> | null;
    if (response.ok && body?.status === "ok") return otherWorker(url, body, expected);
    if (body?.code === "not_configured") return { message: String(body.error), isSetting: true };
    const why = body?.error ? `: ${body.error}` : "";
    return { message: `${url}/health answered ${response.status}${why}`, isSetting: false };
  } catch {
    return { message: `${url} does not answer`, isSetting: false };
  }
}

function otherWorker(url: string, found: Expected, expected: Expected): HealthProblem | undefined {
  // A config that does not bind the version's metadata gives no `upload`.
  const differing = (["version", "upload"] as const).find(
    (field) => found[field] && expected[field] && found[field] !== expected[field],
  );
  if (!differing) return undefined;
  const message = `${url} is served by ${differing} ${found[differing]}, not ${expected[differing]}`;
  return { message, isSetting: false };
}
