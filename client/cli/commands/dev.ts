/** `hookwait dev`: the project's local server, in the foreground. */

import { join } from "node:path";
import { findConfig } from "../../local/config-file.ts";
import { FIRST_PORT, type ProjectServer, startProjectServer } from "../../local/project-server.ts";
import type { LocalServer } from "../../local/server.ts";
import { DEV_ENV_FILE, STATE_FOLDER } from "../../local/state-folder.ts";
import { UserFacingError } from "../../local/user-facing-error.ts";
import { command, UsageError, type Values, wholeNumber } from "../command.ts";
import { CONFIG_OPTIONS } from "../config-options.ts";
import { fields, indented, note, print } from "../terminal.ts";

/** The options of `hookwait dev`, which `npm start` takes too. */
export const DEV_OPTIONS = {
  port: { value: "N", help: `Default: the last one used here, at first ${FIRST_PORT}` },
  "public-url": { value: "URL", help: "The origin of a tunnel that real providers send to" },
  worker: {
    value: "FILE",
    multiple: true,
    help: "The wrangler config of a Worker of yours to run too. Repeatable",
  },
  alone: { help: "Run none of your Workers" },
  ...CONFIG_OPTIONS,
} as const;

/** Serves on loopback until it is stopped. */
export const dev = command({
  summary: "Run hookwait on 127.0.0.1",
  details: [
    "A Worker whose Workflow hookwait's config binds runs too, if its config is in this folder or below.",
    `Storage and generated secrets are kept in ${STATE_FOLDER}/, so URLs outlive a restart.`,
    "HOOKWAIT_API_KEY and HOOKWAIT_CALLBACK_SECRET are taken from the environment if set.",
    "ALERT_URL is read only from .dev.vars, so that local work alerts nobody by accident.",
  ],
  options: DEV_OPTIONS,
  run: async (options) => serve(await startDev(options)),
});

/** Starts the current folder's server as the options of `hookwait dev` say. */
export async function startDev(options: Values<typeof DEV_OPTIONS>): Promise<ProjectServer> {
  if (options.alone && options.worker) throw new UsageError("Give --alone or --worker, not both");
  return startProjectServer({
    config: findConfig(options.config),
    env: options.env,
    port: options.port === undefined ? undefined : wholeNumber("port", options.port, 1, 65_535),
    publicUrl: options["public-url"],
    workers: options.alone ? [] : options.worker,
    onLog: note,
  });
}

/** Says how to use the server, and keeps it up until a signal comes. */
export async function serve({ url, workerURLs, ended, stop }: LocalServer): Promise<void> {
  let isStopping = false;
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.on(signal, () => {
      isStopping = true;
      void stop();
    });
  }
  print(directions(url, workerURLs));
  await ended;
  if (!isStopping) throw new UserFacingError("The local server ended by itself");
}

function directions(url: string, workerURLs: Record<string, string>): string[] {
  const isKeyInEnv = Boolean(process.env.HOOKWAIT_API_KEY?.trim());
  const places = {
    Dashboard: `${url}/dashboard`,
    "API key": `HOOKWAIT_API_KEY in ${isKeyInEnv ? "the environment" : DEV_ENV_FILE}`,
    Storage: join(STATE_FOLDER, "storage"),
  };
  const tryIt = [
    ...(isKeyInEnv ? [] : [`set -a; . ./${DEV_ENV_FILE}; set +a`]),
    `curl -H "Authorization: Bearer $HOOKWAIT_API_KEY" ${url}/api/v1/webhooks/endpoints`,
  ];
  return [
    "",
    `hookwait is running at ${url}`,
    ...indented(fields(places)),
    ...Object.entries(workerURLs).map(([name, at]) => `Your Worker ${name} is running at ${at}`),
    "",
    "Try it from another terminal in this folder:",
    ...indented(tryIt),
    "",
    "Ctrl-C stops it.",
  ];
}
