/** Runs the real Worker on loopback, for `hookwait dev` and `hookwait/testing`. */

import { type ChildProcess, fork } from "node:child_process";
import { writeFileSync } from "node:fs";
import { extname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import { healthProblem } from "./health.ts";
import { configFor } from "./project.ts";
import type { RuntimeReport, RuntimeSettings } from "./server-process.ts";
import { recentNode } from "./toolchain.mjs";

const RUNTIME = new URL(`./server-process${extname(import.meta.url)}`, import.meta.url);

/** A local server has no reason to call Cloudflare, or to serve its storage without a key. */
const WRANGLER_SETTINGS = {
  WRANGLER_SEND_METRICS: "false",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  X_LOCAL_EXPLORER: "false",
  X_LOCAL_OBSERVABILITY: "false",
};

export interface DevServerOptions
  extends Pick<RuntimeSettings, "env" | "port" | "vars" | "joinRegistry"> {
  /** Holds the storage, and the default config if `config` is not given. */
  directory: string;
  config: string | undefined;
  onLog(line: string): void;
}

export interface DevServer {
  url: string;
  /** Settles when the server has ended, for whatever reason. */
  ended: Promise<void>;
  stop(): Promise<void>;
}

/** Resolves once the Worker is healthy. */
export async function startDevServer(options: DevServerOptions): Promise<DevServer> {
  const child = forkRuntime(options);
  const ended = new Promise<void>((settle) => child.on("exit", () => settle()));
  const stop = (): Promise<void> => {
    if (child.connected) child.disconnect();
    return ended;
  };
  try {
    const url = await urlOf(child, options.onLog);
    const problem = await healthProblem(url);
    if (problem) throw new Error(problem.message);
    return { url, ended, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function forkRuntime({ directory, config, onLog, vars, ...rest }: DevServerOptions): ChildProcess {
  const settings: RuntimeSettings = {
    ...rest,
    config: resolve(config ?? writeDefaultConfig(directory)),
    storage: resolve(directory, "storage"),
    vars: { ALLOW_LOOPBACK_CALLBACKS: "true", ...vars },
  };
  const child = fork(RUNTIME, {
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

function urlOf(child: ChildProcess, onLog: (line: string) => void): Promise<string> {
  return new Promise((settle, reject) => {
    child.once("message", (report: RuntimeReport) => {
      if ("error" in report) return reject(new Error(report.error.replace(/\s+/g, " ")));
      child.on("message", (later: RuntimeReport) => "error" in later && onLog(later.error));
      settle(report.url);
    });
    child.on("error", reject);
    child.on("exit", () => reject(new Error("The local server ended before it was ready")));
  });
}
