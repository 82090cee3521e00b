/**
 * The child process of server.ts, which runs wrangler's dev server. Being a child, it can have
 * a newer Node than its parent, and it ends when the parent does, even if that was killed.
 */

import { once } from "node:events";
import { getRegistryPath } from "@cloudflare/workers-utils";
import { describeError } from "./wrangler.ts";

/** The parent's one message, which says what to serve. */
export interface ProcessSettings {
  config: string;
  env?: string | undefined;
  /** 0 takes any free port. */
  port: number;
  storage: string;
  /** Over those of the config. Strings are text; other values are JSON. */
  vars: Record<string, unknown>;
  /** Lets service and Workflow bindings reach Workers in other `wrangler dev` processes. */
  joinRegistry: boolean;
}

/** A message to the parent: where the server listens, or what went wrong. */
export type ProcessReport = { url: string } | { error: string };

type Input = Parameters<typeof import("wrangler").unstable_startWorker>[0];

function toBinding(value: unknown): unknown {
  // As a secret, a value stays out of the list of bindings that wrangler prints.
  return { type: typeof value === "string" ? "secret_text" : "json", value };
}

function inputOf({ config, env, port, storage, vars, joinRegistry }: ProcessSettings): Input {
  const bindings = Object.entries(vars).map(([name, value]) => [name, toBinding(value)]);
  return {
    config,
    env,
    bindings: Object.fromEntries(bindings),
    dev: {
      server: { hostname: "127.0.0.1", port, secure: false },
      persist: storage,
      registry: joinRegistry ? getRegistryPath() : undefined,
      inferOriginFromRoutes: false,
      inspector: false,
      logLevel: "warn",
      structuredLogsHandler: ({ message }) => console.log(message),
    },
  };
}

function fail(failure: Error | { cause: Error }): void {
  const error = describeError(failure instanceof Error ? failure : failure.cause);
  process.send?.({ error } satisfies ProcessReport, () => process.exit(1));
}

// Exiting runs wrangler's own hook, which ends workerd. Each write was durable before its answer.
process.on("disconnect", () => process.exit());
const [settings] = await once(process, "message");

const { unstable_DevEnv: DevEnv } = await import("wrangler");
const devEnv = new DevEnv();
devEnv.on("error", fail).on("buildFailed", fail);
devEnv.once("reloadComplete", async () => {
  devEnv.off("buildFailed", fail); // From here a bad edit is logged, and the last good config serves.
  const { url } = await devEnv.proxy.ready.promise;
  process.send?.({ url: url.origin } satisfies ProcessReport);
});
await devEnv.config.set(inputOf(settings), true).catch(fail);
