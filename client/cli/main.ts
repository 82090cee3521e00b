#!/usr/bin/env node
/** The `hookwait` program: picks a command, runs it and sets the exit code. */

import { WebhookEndpointNotFoundError } from "../core/errors.ts";
import { packageVersion } from "../local/package-root.ts";
import { handOver, recentNode } from "../local/toolchain.mjs";
import { UserFacingError } from "../local/user-facing-error.ts";
import { type Command, helpOf, parseArguments, UsageError } from "./command.ts";
import { columns, indented, print, reportFailure } from "./terminal.ts";

/** Each is loaded only when it is wanted, so that the program starts sooner. */
const COMMANDS = new Map<string, () => Promise<Command>>(
  Object.entries({
    dev: async () => (await import("./commands/dev.ts")).dev,
    init: async () => (await import("./commands/init.ts")).init,
    deploy: async () => (await import("./commands/deploy.ts")).deploy,
    apply: async () => (await import("./commands/apply.ts")).apply,
    secret: async () => (await import("./commands/secret.ts")).secret,
    reseal: async () => (await import("./commands/reseal.ts")).reseal,
    send: async () => (await import("./commands/send.ts")).send,
    listen: async () => (await import("./commands/listen.ts")).listen,
    overview: async () => (await import("./commands/overview.ts")).overview,
    search: async () => (await import("./commands/search.ts")).search,
    endpoints: async () => (await import("./commands/endpoints.ts")).endpoints,
    waiters: async () => (await import("./commands/waiters.ts")).waiters,
    events: async () => (await import("./commands/events.ts")).events,
    deliveries: async () => (await import("./commands/deliveries.ts")).deliveries,
    callbacks: async () => (await import("./commands/callbacks.ts")).callbacks,
    tail: async () => (await import("./commands/tail.ts")).tail,
    explain: async () => (await import("./commands/explain.ts")).explain,
    resolve: async () => (await import("./commands/repairs.ts")).resolve,
    rematch: async () => (await import("./commands/repairs.ts")).rematch,
    cancel: async () => (await import("./commands/repairs.ts")).cancel,
    redeliver: async () => (await import("./commands/callbacks.ts")).redeliver,
    replay: async () => (await import("./commands/replay.ts")).replay,
    "callbacks cancel": async () => (await import("./commands/callbacks.ts")).cancelCallbacks,
    erase: async () => (await import("./commands/erase.ts")).erase,
    keys: async () => (await import("./commands/keys.ts")).keys,
    "keys create": async () => (await import("./commands/keys.ts")).createKey,
    "keys delete": async () => (await import("./commands/keys.ts")).deleteKey,
    "keys current": async () => (await import("./commands/keys.ts")).currentKey,
  }),
);

async function usage(): Promise<string[]> {
  const summaries = [...COMMANDS].map(async ([name, load]) => [name, (await load()).summary]);
  return [
    "Sleep a workflow run until a verified webhook arrives.",
    "",
    "Usage: hookwait <command> [options]",
    "",
    ...indented(columns(await Promise.all(summaries))),
    "",
    "Commands go to HOOKWAIT_URL with HOOKWAIT_API_KEY, or else to this folder's `hookwait dev`.",
    "`hookwait <command> --help` lists a command's options.",
  ];
}

async function main([name = "help", ...args]: string[]): Promise<void> {
  if (name === "help" && args[0]) return main([...args, "--help"]);
  if (COMMANDS.has(`${name} ${args[0]}`)) return main([`${name} ${args[0]}`, ...args.slice(1)]);
  if (["help", "--help", "-h"].includes(name)) return print(await usage());
  if (["--version", "-v"].includes(name)) return print(packageVersion());
  const command = await COMMANDS.get(name)?.();
  if (!command) throw new UsageError(`No command "${name}"`, "`hookwait --help` lists them.");
  if (args.includes("--help") || args.includes("-h")) return print(helpOf(name, command));

  try {
    const parsed = parseArguments(command, args);
    const node = recentNode();
    if (node === process.execPath) await command.run(...parsed);
    else handOver(node, process.argv.slice(1));
  } catch (error) {
    if (error instanceof UsageError) error.advice.push(`See \`hookwait ${name} --help\`.`);
    if (error instanceof WebhookEndpointNotFoundError) {
      throw new UserFacingError(
        error.message,
        "`hookwait endpoints` lists them. `hookwait search` finds an order id or any other text.",
      );
    }
    throw error;
  }
}

// The reader has what it wanted, as with `hookwait tail | head`.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") throw error;
  process.exit();
});

await main(process.argv.slice(2)).catch((error) => {
  reportFailure(error);
  if (error instanceof UsageError) process.exitCode = 2;
});
