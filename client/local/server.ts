/** Runs the real Worker on loopback, for `hookwait dev` and `hookwait/testing`. */

import { type ChildProcess, fork } from "node:child_process";
import { writeFileSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import { configFor } from "./config-file.ts";
import { healthProblem } from "./health.ts";
import type { Addresses, ProcessReport, ProcessSettings } from "./server-process.ts";
import { recentNode } from "./toolchain.mjs";

const SERVER_PROCESS = new URL(`./server-process${extname(import.meta.url)}`, import.meta.url);

/** A local server has no reason to call Cloudflare, or to serve its storage without a key. */
const WRANGLER_SETTINGS = {
  WRANGLER_SEND_METRICS: "false",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  X_LOCAL_EXPLORER: "false",
  X_LOCAL_OBSERVABILITY: "false",
};

/** What a local server runs, and where its storage and logs go. */
export interface LocalServerOptions extends Omit<ProcessSettings, "config" | "storage"> {
  /** Holds the storage, and the default config if `config` is not given. */
  directory: string;
  config: string | undefined;
  onLog(line: string): void;
}

/** hookwait and the user's own Workers, running on loopback. */
export interface LocalServer extends Addresses {
  /** Settles when the server has ended, for whatever reason. */
  ended: Promise<void>;
  stop(): Promise<void>;
}

/** Starts the Worker in a child process. Resolves once it is healthy. */
export async function startLocalServer(options: LocalServerOptions): Promise<LocalServer> {
  const child = forkServer(options);
  const ended = new Promise<void>((settle) => child.on("exit", () => settle()));
  const stop = (): Promise<void> => {
    if (child.connected) child.disconnect();
    return ended;
  };
  try {
    const addresses = await addressesOf(child, options.onLog);
    const problem = await healthProblem(addresses.url);
    // Secrets under a lost key are mended through the API, so the server must run.
    if (problem?.message.includes("does not open")) options.onLog(problem.message);
    else if (problem) throw new Error(problem.message);
    return { ...addresses, ended, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function forkServer({ directory, config, onLog, vars, ...rest }: LocalServerOptions): ChildProcess {
  const settings: ProcessSettings = {
    ...rest,
    config: resolve(config ?? writeDefaultConfig(directory)),
    storage: resolve(directory, "storage"),
    workers: rest.workers?.map((path) => resolve(path)),
    // Local workerd has no jurisdictions, and fails any call that names one.
    vars: { ALLOW_LOOPBACK_CALLBACKS: "true", JURISDICTION: "", ...vars },
  };
  const child = fork(SERVER_PROCESS, {
    execPath: recentNode(),
    execArgv: ["--no-warnings"],
    env: { ...process.env, ...WRANGLER_SETTINGS },
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });
  for (const input of [child.stdout, child.stderr]) {
    if (input)
      createInterface({ input }).on("line", (line) => onLog(stripVTControlCharacters(line)));
  }
  child.send(settings);
  return child;
}

function writeDefaultConfig(directory: string): string {
  const path = join(directory, "wrangler.toml");
  writeFileSync(path, configFor(directory));
  return path;
}

function addressesOf(child: ChildProcess, onLog: (line: string) => void): Promise<Addresses> {
  return new Promise((settle, reject) => {
    child.once("message", (report: ProcessReport) => {
      if ("error" in report) return reject(new Error(report.error.replace(/\s+/g, " ")));
      child.on("message", (later: ProcessReport) => "error" in later && onLog(later.error));
      settle(report);
    });
    child.on("error", reject);
    child.on("exit", () => reject(new Error("The local server ended before it was ready")));
  });
}
