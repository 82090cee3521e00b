/** The npm scripts. scripts/run.mjs starts this in the repository's root. */

import { handOver } from "../client/local/toolchain.mjs";
import { build } from "./build.ts";
import { generate } from "./generate.ts";
import { packClient } from "./pack-client.ts";
import { test } from "./test.ts";

const TASKS: Record<string, (args: string[]) => Promise<void>> = {
  build,
  generate,
  "pack-client": packClient,
  test,
  start: (args) => buildAndRun("scripts/start.ts", args),
  deploy: (args) => buildAndRun("client/cli/main.ts", ["deploy", ...args]),
  bench: (args) => buildAndRun("tests/bench/run.mjs", args),
};

async function buildAndRun(script: string, args: string[]): Promise<void> {
  await build();
  handOver(process.execPath, [...process.execArgv, script, ...args]);
}

const [name = "", ...args] = process.argv.slice(2);
try {
  const task = TASKS[name];
  if (!task) throw new Error(`No task "${name}". Tasks: ${Object.keys(TASKS).join(" ")}`);
  await task(args);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
