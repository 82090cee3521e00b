/**
 * The child process of server.ts, which runs wrangler's dev server. Being a child, it can have
 * a newer Node than its parent, and it ends when the parent does, even if that was killed.
 */

import { once } from "node:events";
import { getRegistryPath } from "@cloudflare/workers-utils";
import type { unstable_DevEnv as DevEnv } from "wrangler";
import type { OwnWorker } from "./own-workers.ts";
import { freePortFrom, isTaken } from "./ports.ts";
import { CLIENT_SECRETS } from "./secrets.ts";
import { describeError, type WorkerRef } from "./wrangler.ts";

/** The parent's one message, which says what to serve. */
export interface ProcessSettings extends WorkerRef {
  /** 0 takes any free port, and so do the user's Workers. */
  port: number;
  storage: string;
  /** Over those of the config. Strings are text; other values are JSON. */
  vars: Record<string, unknown>;
  /** Lets service bindings reach Workers in other `wrangler dev` processes. */
  joinRegistry: boolean;
  /** The configs of the user's Workers. Default: of those whose Workflows `config` binds. */
  workers: string[] | undefined;
  /** As `vars`, for those Workers. They also get what a client of this server needs. */
  workerVars?: Record<string, unknown> | undefined;
  /** A module to run in place of the config's `main`, which it imports as `hookwait-worker`. */
  wrapper?: string;
}

/** Where hookwait listens, and each of the user's Workers by its name. */
export interface Addresses {
  url: string;
  workerURLs: Record<string, string>;
}

/** A message to the parent: where the server listens, or what went wrong. */
export type ProcessReport = Addresses | { error: string };

type Input = Parameters<DevEnv["config"]["set"]>[0];

function toBinding(value: unknown): unknown {
  // As a secret, a value stays out of the list of bindings that wrangler prints.
  return { type: typeof value === "string" ? "secret_text" : "json", value };
}

function inputOf(
  { config, env, port, vars, ...shared }: ProcessSettings,
  isPrimary: boolean,
): Input {
  const bindings = Object.entries(vars).map(([name, value]) => [name, toBinding(value)]);
  return {
    config,
    env,
    bindings: Object.fromEntries(bindings),
    dev: {
      server: { hostname: "127.0.0.1", port, secure: false },
      persist: shared.storage,
      registry: shared.joinRegistry ? getRegistryPath() : undefined,
      multiworkerPrimary: isPrimary,
      // A reload would lose what a wrapper holds in memory.
      watch: !shared.wrapper,
      inferOriginFromRoutes: false,
      inspector: false,
      logLevel: "warn",
      structuredLogsHandler: ({ message }) => console.log(message),
    },
  };
}

function wrapping({ config, env, wrapper }: ProcessSettings): Partial<Input> {
  if (!wrapper) return {};
  const { main = "" } = readConfig({ config, env }, { hideWarnings: true });
  return { entrypoint: wrapper, build: { bundle: true, alias: { "hookwait-worker": main } } };
}

async function portFor({ name, port }: OwnWorker, hookwaitPort: number): Promise<number> {
  if (hookwaitPort === 0) return 0;
  if (port === undefined) return freePortFrom(hookwaitPort + 1);
  if (!(await isTaken(port))) return port;
  const user = port === hookwaitPort ? "hookwait's. Move that with --port" : "in use";
  throw new Error(`Port ${port}, the dev.port of the Worker "${name}", is ${user}.`);
}

/** Gives the server's origin as soon as it listens, which is before its Worker runs. */
async function listen(server: DevEnv, input: Input): Promise<string> {
  await server.config.set(input, true);
  return (await server.proxy.ready.promise).url.origin;
}

async function serve(settings: ProcessSettings): Promise<void> {
  const workers = ownWorkers(settings, settings.workers, console.log);
  const servers = await devServers(1 + workers.length);
  const [first, ...others] = servers;
  for (const server of servers) server.on("error", fail).on("buildFailed", fail);
  const running = new Promise((resolve) => first.once("reloadComplete", resolve));

  const url = await listen(first, { ...inputOf(settings, false), ...wrapping(settings) });
  const secrets = Object.fromEntries(CLIENT_SECRETS.map((name) => [name, settings.vars[name]]));
  const vars = { HOOKWAIT_URL: url, ...secrets, ...settings.workerVars };
  const workerURLs: Addresses["workerURLs"] = {};
  for (const [index, worker] of workers.entries()) {
    const port = await portFor(worker, settings.port);
    const input = inputOf({ ...settings, ...worker, port, vars }, index === 0);
    workerURLs[worker.name] = await listen(others[index] as DevEnv, input);
  }

  await running;
  // From here a bad edit is only logged.
  for (const server of servers) server.off("buildFailed", fail);
  first.off("error", fail).on("error", (failure) => {
    if (failure.source !== "MultiworkerRuntimeController") return fail(failure);
    console.log("The Workers did not restart. They will once that is mended.");
  });
  process.send?.({ url, workerURLs } satisfies ProcessReport);
}

function fail(failure: Error | { cause: Error }): void {
  const error = describeError(failure instanceof Error ? failure : failure.cause);
  process.send?.({ error } satisfies ProcessReport, () => process.exit(1));
}

// Exiting runs wrangler's own hook, which ends workerd. Each write was durable before its answer.
process.on("disconnect", () => process.exit());
const [settings] = await once(process, "message");

const { unstable_readConfig: readConfig } = await import("wrangler");
const { ownWorkers } = await import("./own-workers.ts");
const { devServers } = await import("./shared-runtime.ts");
await serve(settings).catch(fail);
