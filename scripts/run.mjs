// @ts-check
// The way in for every npm script. It needs only Node 20: it finds a newer Node and the npm
// packages, then hands over to scripts/tasks.ts.

import { existsSync, symlinkSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { addToPath, handOver, recentNode } from "../client/local/toolchain.mjs";
import { installPackages } from "./packages.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

// npm also runs `prepare` after a plain install in a checkout. Only packing needs the build.
const { npm_lifecycle_event: event, npm_command: command = "" } = process.env;
const isOwnInstall =
  ["install", "ci"].includes(command) && process.env.npm_config_local_prefix === process.cwd();
if (event === "prepare" && isOwnInstall) process.exit();

try {
  const node = recentNode();
  addToPath(node);
  installPackages(".");
  // npx looks here first, so `npx wrangler` gets the newer Node too.
  const link = "node_modules/.bin/node";
  if (node !== process.execPath && !existsSync(link)) symlinkSync(node, link);
  handOver(node, ["--conditions=hookwait-source", "scripts/tasks.ts", ...process.argv.slice(2)]);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
