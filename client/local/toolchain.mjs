// @ts-check
// Finds or installs the programs that hookwait runs with, Node above all.
// Plain JavaScript, because it runs before there is a Node that can run TypeScript.

import { spawn, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { constants, homedir } from "node:os";
import { delimiter, dirname, join } from "node:path";

/** Where installed tools go. It is per user, so that checkouts and projects share them. */
export const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "hookwait");

/**
 * Whether hookwait can run on this version of Node.
 * wrangler needs 22.19. That runs TypeScript too, which the 23 line does only from 23.6.
 * @param {string} version
 * @returns {boolean}
 */
export function isRecentNode(version) {
  const oldest = version.startsWith("23.") ? "23.6.0" : "22.19.0";
  return version.localeCompare(oldest, "en", { numeric: true }) >= 0;
}

/**
 * The path of a Node that is new enough: this one, or else one from conda-forge.
 * @returns {string}
 */
export function recentNode() {
  const { node } = process.versions;
  if (isRecentNode(node)) return process.execPath;
  const need = `hookwait needs Node 22.19 or later (23.6 or later in the 23 line), and this is ${node}`;
  return condaProgram("nodejs=24", "node", need);
}

/**
 * The path of `program` from a conda-forge package, which is installed into the cache on first use.
 * @param {string} spec
 * @param {string} program
 * @param {string} need Why it is wanted, as a sentence without its full stop.
 * @param {string} [cache]
 * @returns {string}
 */
export function condaProgram(spec, program, need, cache = CACHE) {
  const prefix = join(cache, spec.replace("=", "-"));
  const path = join(prefix, "bin", program);
  // micromamba writes its history last, so an install that was cut short is done again.
  if (existsSync(path) && existsSync(join(prefix, "conda-meta", "history"))) return path;
  if (!isOnPath("micromamba")) throw new Error(`${need}. Install it and try again.`);
  console.error(`${need}. Getting ${spec} from conda-forge into ${prefix}`);
  const channel = ["--override-channels", "--channel", "conda-forge"];
  const args = ["create", "--yes", "--quiet", "--prefix", prefix, ...channel, spec];
  if (spawnSync("micromamba", args, { stdio: ["ignore", 2, 2] }).status !== 0) {
    throw new Error(`${need}, and micromamba could not install it.`);
  }
  return path;
}

/**
 * Whether a program can be run by its bare name.
 * @param {string} program
 * @returns {boolean}
 */
export function isOnPath(program) {
  return spawnSync(program, ["--version"], { stdio: "ignore" }).status === 0;
}

/**
 * Puts a program's folder first on the PATH of this process and its children.
 * @param {string} program
 */
export function addToPath(program) {
  process.env.PATH = dirname(program) + delimiter + process.env.PATH;
}

/**
 * Runs `program` in this process's place: it gets the terminal and the signals, and sets the exit code.
 * @param {string} program
 * @param {string[]} args
 */
export function handOver(program, args) {
  const child = spawn(program, args, { stdio: "inherit" });
  for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
    process.on(signal, () => child.kill(signal));
  }
  child.on("exit", (code, signal) => process.exit(signal ? 128 + constants.signals[signal] : code));
}
