#!/usr/bin/env node
/** The `hookwait` program: picks a command, runs it and sets the exit code. */

import { WebhookEndpointNotFoundError } from "../core/errors.ts";
import { packageVersion } from "../local/package-root.ts";
import { handOver, recentNode } from "../local/toolchain.mjs";
import { UserFacingError } from "../local/user-facing-error.ts";
import { type Command, helpOf, parseArguments, UsageError } from "./command.ts";
import { apply } from "./commands/apply.ts";
import { callbacks, cancelCallbacks, redeliver } from "./commands/callbacks.ts";
import { deliveries } from "./commands/deliveries.ts";
import { deploy } from "./commands/deploy.ts";
import { dev } from "./commands/dev.ts";
import { endpoints } from "./commands/endpoints.ts";
import { erase } from "./commands/erase.ts";
import { events } from "./commands/events.ts";
import { explain } from "./commands/explain.ts";
import { init } from "./commands/init.ts";
import { createKey, currentKey, deleteKey, keys } from "./commands/keys.ts";
import { listen } from "./commands/listen.ts";
import { overview } from "./commands/overview.ts";
import { cancel, rematch, resolve } from "./commands/repairs.ts";
import { replay } from "./commands/replay.ts";
import { reseal } from "./commands/reseal.ts";
import { search } from "./commands/search.ts";
import { secret } from "./commands/secret.ts";
import { send } from "./commands/send.ts";
import { tail } from "./commands/tail.ts";
import { waiters } from "./commands/waiters.ts";
import { columns, indented, print, reportFailure } from "./terminal.ts";

const COMMANDS = new Map<string, Command>(
  Object.entries({
    dev,
    init,
    deploy,
    apply,
    secret,
    reseal,
    send,
    listen,
    overview,
    search,
    endpoints,
    waiters,
    events,
    deliveries,
    callbacks,
    tail,
    explain,
    resolve,
    rematch,
    cancel,
    redeliver,
    replay,
    "callbacks cancel": cancelCallbacks,
    erase,
    keys,
    "keys create": createKey,
    "keys delete": deleteKey,
    "keys current": currentKey,
  }),
);

function usage(): string[] {
  return [
    "Sleep a workflow run until a verified webhook arrives.",
    "",
    "Usage: hookwait <command> [options]",
    "",
    ...indented(columns([...COMMANDS].map(([name, { summary }]) => [name, summary]))),
    "",
    "Commands go to HOOKWAIT_URL with HOOKWAIT_API_KEY, or else to this folder's `hookwait dev`.",
    "`hookwait <command> --help` lists a command's options.",
  ];
}

async function main([name = "help", ...args]: string[]): Promise<void> {
  if (name === "help" && args[0]) return main([...args, "--help"]);
  if (COMMANDS.has(`${name} ${args[0]}`)) return main([`${name} ${args[0]}`, ...args.slice(1)]);
  if (["help", "--help", "-h"].includes(name)) return print(usage());
  if (["--version", "-v"].includes(name)) return print(packageVersion());
  const command = COMMANDS.get(name);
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
