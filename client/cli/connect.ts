/** How a command reaches a deployment's API. */

import { Api, type ApiOptions } from "../core/api.ts";
import { readEnvFile, readEnvFileIfAny } from "../local/files.ts";
import { DEV_ENV_FILE } from "../local/state-folder.ts";
import { UserFacingError } from "../local/user-facing-error.ts";
import type { Values } from "./command.ts";
import { note } from "./terminal.ts";

const REQUEST_TIMEOUT_MS = 60_000;

/** The options of every command that calls the API. */
export const API_OPTIONS = {
  json: { help: "Print JSON" },
  "env-file": { value: "FILE", help: "Read variables from this file, over the environment's" },
} as const;

/** The API that the environment names, or else that of this folder's `hookwait dev`. */
export function connect(options: Values<typeof API_OPTIONS>): Api {
  return new Api(connectionOf(options));
}

/** What `connect` makes its `Api` of. */
export function connectionOf(options: Values<typeof API_OPTIONS>): ApiOptions {
  if (options["env-file"]) Object.assign(process.env, readEnvFile(options["env-file"]));
  const local = readEnvFileIfAny(DEV_ENV_FILE);
  const baseURL = process.env.HOOKWAIT_URL || local.HOOKWAIT_URL;
  if (!baseURL) {
    throw new UserFacingError(
      "Set HOOKWAIT_URL and HOOKWAIT_API_KEY, or run `hookwait dev` in this folder",
    );
  }
  // The local key is for the local server alone.
  const localKey = isSameServer(baseURL, local.HOOKWAIT_URL) ? local.HOOKWAIT_API_KEY : undefined;
  const accessToken = process.env.HOOKWAIT_API_KEY || localKey;
  if (!accessToken) throw new UserFacingError(`Set HOOKWAIT_API_KEY to the API key of ${baseURL}`);
  if (!process.env.HOOKWAIT_URL) note(`Using \`hookwait dev\` at ${baseURL}`);
  return {
    baseURL,
    accessToken,
    fetch: (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) }),
  };
}

function isSameServer(url: string, localUrl: string | undefined): boolean {
  return (
    URL.canParse(url) && new URL(url).origin.replace("//localhost:", "//127.0.0.1:") === localUrl
  );
}
