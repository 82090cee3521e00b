#!/usr/bin/env node
/** The `hookwait` program: picks a command, runs it and sets the exit code. */

import { WebhookEndpointNotFoundError } from "../core/errors.ts";
import { packageVersion } from "../local/package-root.ts";
import { handOver, recentNode } from "../local/toolchain.mjs";
import { UserFacingError } from "../local/user-facing-error.ts";
import { helpOf, parseArguments, UsageError } from "./command.ts";
import { COMMANDS } from "./commands/index.ts";
import { columns, indented, print, reportFailure } from "./terminal.ts";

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
