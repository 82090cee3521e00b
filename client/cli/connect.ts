/** How a command reaches a deployment's API. */

import { Api } from "../core/api.ts";
import { pages } from "../core/management.ts";
import { CliError } from "../local/failure.ts";
import { DEV_ENV_FILE, readEnvFile, readEnvFileIfAny } from "../local/project.ts";
import { type Values, wholeNumber } from "./command.ts";
import { note } from "./terminal.ts";

const REQUEST_TIMEOUT_MS = 60_000;
const DEFAULT_LIMIT = 25;
/** The API's largest page. */
export const PAGE_SIZE = 100;

export const API_OPTIONS = {
  json: { help: "Print JSON" },
  "env-file": { value: "FILE", help: "Read variables from this file, over the environment's" },
} as const;

export const LIMIT_OPTION = {
  limit: { value: "N", help: `Show this many, newest first. Default: ${DEFAULT_LIMIT}` },
} as const;

export type Query = Record<string, string | number | undefined>;

export function connect(options: Values<typeof API_OPTIONS>): Api {
  if (options["env-file"]) Object.assign(process.env, readEnvFile(options["env-file"]));
  const local = readEnvFileIfAny(DEV_ENV_FILE);
  const baseURL = process.env.HOOKWAIT_URL || local.HOOKWAIT_URL;
  if (!baseURL) {
    throw new CliError(
      "Set HOOKWAIT_URL and HOOKWAIT_API_KEY, or run `hookwait dev` in this folder",
    );
  }
  // The local key is for the local server alone.
  const localKey = isSameServer(baseURL, local.HOOKWAIT_URL) ? local.HOOKWAIT_API_KEY : undefined;
  const accessToken = process.env.HOOKWAIT_API_KEY || localKey;
  if (!accessToken) throw new CliError(`Set HOOKWAIT_API_KEY to the API key of ${baseURL}`);
  if (!process.env.HOOKWAIT_URL) note(`Using \`hookwait dev\` at ${baseURL}`);
  return new Api({
    baseURL,
    accessToken,
    fetch: (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) }),
  });
}

function isSameServer(url: string, localUrl: string | undefined): boolean {
  return (
    URL.canParse(url) && new URL(url).origin.replace("//localhost:", "//127.0.0.1:") === localUrl
  );
}

export function limitOf({ limit }: Values<typeof LIMIT_OPTION>): number {
  return limit === undefined ? DEFAULT_LIMIT : wholeNumber("limit", limit, 1, 100_000);
}

/** The newest items of a list: one more than `limit` if there are more, so that the caller can say so. */
export async function newest<T>(api: Api, path: string, query: Query, limit: number): Promise<T[]> {
  const items: T[] = [];
  const size = Math.min(limit + 1, PAGE_SIZE);
  for await (const page of pages<T>(api, path, { ...query, "page[size]": size })) {
    items.push(...page);
    if (items.length > limit) break;
    if (items.length > 0 && items.length % (10 * PAGE_SIZE) === 0)
      note(`Read ${items.length} so far`);
  }
  return items;
}
