import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, readFileSync, rmSync } from "node:fs";
import { constants, setPriority, tmpdir } from "node:os";
import { join, resolve } from "node:path";

/** Progress goes to stderr, so that `npm pack --json` and the like stay parseable. */
export function announce(step: string): void {
  console.error(`\n== ${step}`);
}

/** Runs a program to its end, and throws if it fails. */
export function run(program: string, args: string[], output: "stdout" | "stderr" = "stdout"): void {
  const stdout = output === "stdout" ? process.stdout : process.stderr;
  const { status, error } = spawnSync(program, args, { stdio: ["ignore", stdout, "inherit"] });
  if (status !== 0)
    throw new Error(`${[program, ...args].join(" ")} failed. ${error?.message ?? ""}`);
}

/**
 * Starts a program that takes only spare CPU. The function that this gives waits for its end,
 * prints all that it wrote, and throws if it failed.
 */
export function runInBackground(program: string, args: string[]): () => Promise<void> {
  // A pipe would fill while this process waits for other programs.
  const folder = mkdtempSync(join(tmpdir(), "hookwait-"));
  const log = openSync(join(folder, "log"), "w");
  const child = spawn(program, args, { stdio: ["ignore", log, log] });
  closeSync(log);
  if (child.pid) setPriority(child.pid, constants.priority.PRIORITY_BELOW_NORMAL);
  const ended = once(child, "exit");
  return async () => {
    const [status] = await ended;
    console.log(readFileSync(join(folder, "log"), "utf8"));
    rmSync(folder, { recursive: true });
    if (status !== 0) throw new Error(`${[program, ...args].join(" ")} failed.`);
  };
}

export function npmProgram(name: string): string {
  return resolve("node_modules/.bin", name);
}
