/** `hookwait/testing`: the real Worker, started from your own tests. */

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { createClient, type Webhooks } from "../core/client.ts";
import { type SendOptions, type Sent, sendEvent } from "../core/test-event.ts";
import { findConfig } from "../local/config-file.ts";
import { generateSecrets } from "../local/secrets.ts";
import { startLocalServer } from "../local/server.ts";
import { type Controls, controlsOf } from "./controls.ts";

export type { Patience, RunStatus, WorkflowRun } from "./controls.ts";
export { type SendOptions, type Sent, sendEvent };

const WRAPPER = new URL(`./worker/entry${extname(import.meta.url)}`, import.meta.url);

/** How a test's server differs from the default one. */
export interface StartOptions {
  /** Settings of the Worker, such as `ORCHESTRATORS`. They override the config's. */
  vars?: Record<string, unknown>;
  /** A wrangler config to run, for its vars and bindings. By default none of yours is read. */
  config?: string;
  /** A wrangler environment in `config`. */
  env?: string;
  /** The wrangler configs of your Workers to run too. Default: of those whose Workflows `config` binds. */
  workers?: string[];
  /** Settings of those Workers, over their configs'. They get the server's `env` in any case. */
  workerVars?: Record<string, unknown>;
}

/** A running hookwait for tests, with its keys and a client. */
export interface TestServer extends Controls {
  url: string;
  /** The URL of each of your Workers that runs beside it, by the Worker's name. */
  workerURLs: Record<string, string>;
  apiKey: string;
  callbackSecret: string;
  /** `HOOKWAIT_URL` and the rest, for code under test that reads the environment. */
  env: Record<"HOOKWAIT_URL" | "HOOKWAIT_API_KEY" | "HOOKWAIT_CALLBACK_SECRET", string>;
  /** A client of this server. */
  webhooks: Webhooks;
  /** As `sendEvent`, to this server. */
  send(endpoint: string | { id: string }, event: unknown, options?: SendOptions): Promise<Sent>;
  /** What hookwait and your Workers have logged. */
  logs(): string;
  /** Ends the server and removes its storage. */
  stop(): Promise<void>;
}

/** Starts hookwait on a free port of 127.0.0.1, with empty storage and fresh secrets. */
export async function startHookwait(options: StartOptions = {}): Promise<TestServer> {
  const config = options.config && findConfig(options.config);
  // An empty PUBLIC_URL hides the config's, so that URLs name this server.
  const vars = { ...generateSecrets(), PUBLIC_URL: "", ...options.vars };
  const lines: string[] = [];
  const directory = mkdtempSync(join(tmpdir(), "hookwait-"));
  const removeStorage = (): void =>
    rmSync(directory, { recursive: true, force: true, maxRetries: 5 });
  const server = await startLocalServer({
    directory,
    config,
    env: options.env,
    port: 0,
    vars,
    joinRegistry: config !== undefined,
    workers: options.workers,
    workerVars: options.workerVars,
    wrapper: fileURLToPath(WRAPPER),
    onLog: (line) => lines.push(line),
  }).catch((error) => {
    removeStorage();
    throw error;
  });

  const { url, workerURLs } = server;
  const { HOOKWAIT_API_KEY, HOOKWAIT_CALLBACK_SECRET } = vars;
  const api = { baseURL: url, accessToken: HOOKWAIT_API_KEY };
  const webhooks = createClient(api);
  return {
    ...controlsOf(url, HOOKWAIT_API_KEY, webhooks),
    url,
    workerURLs,
    apiKey: HOOKWAIT_API_KEY,
    callbackSecret: HOOKWAIT_CALLBACK_SECRET,
    env: { HOOKWAIT_URL: url, HOOKWAIT_API_KEY, HOOKWAIT_CALLBACK_SECRET },
    webhooks,
    send: (endpoint, event, given) => sendEvent(endpoint, event, { ...given, ...api }),
    logs: () => lines.join("\n"),
    stop: () => server.stop().then(removeStorage),
  };
}
