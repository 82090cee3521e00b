/** The files of the user's project: its wrangler config, and what the CLI keeps in .hookwait/. */

import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { parseEnv } from "node:util";
import { defaultConfig } from "./default-config.ts";
import { CliError } from "./failure.ts";

export const PACKAGE_ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const STATE = ".hookwait";
/** The local server's URL and secrets. */
export const DEV_ENV_FILE = join(STATE, "dev.env");
/** The config's name in a folder whose wrangler config belongs to another Worker. */
export const SIDE_CONFIG = "hookwait.wrangler.toml";
export const WRANGLER_CONFIGS = ["wrangler.toml", "wrangler.jsonc", "wrangler.json"];

export const CONFIG_OPTIONS = {
  config: { value: "FILE", help: "The wrangler config. Default: the one that `init` wrote" },
  env: { value: "NAME", help: "A wrangler environment, such as staging" },
} as const;

/** Only a config that binds hookwait's objects counts, so the user's own Worker is never touched. */
export function findConfig(given?: string): string | undefined {
  const isHookwait = (path: string): boolean => readText(path).includes("EndpointObject");
  if (given === undefined)
    return [SIDE_CONFIG, ...WRANGLER_CONFIGS].filter(existsSync).find(isHookwait);
  if (isHookwait(given)) return given;
  throw new CliError(`${given} is not hookwait's config: it does not bind EndpointObject`);
}

/** The default config, as it must read when it is kept in `directory`. */
export function configFor(directory: string): string {
  // By way of node_modules if possible: the real path may hold a version, as under pnpm.
  const searched = createRequire(resolve(directory, "_")).resolve.paths("hookwait") ?? [];
  const roots = searched.map((modules) => join(modules, "hookwait"));
  const main = join(roots.find(existsSync) ?? PACKAGE_ROOT, "build", "index.js");
  return defaultConfig(relative(directory, main).replaceAll(sep, "/"));
}

/** It ignores itself, so that its secrets reach no commit whatever the project's .gitignore says. */
export function makeStateFolder(): void {
  mkdirSync(STATE, { recursive: true, mode: 0o700 });
  writeFileSync(join(STATE, ".gitignore"), "*\n");
}

export function readBytes(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new CliError(`Cannot read ${path}: ${code === "ENOENT" ? "no such file" : message}`);
  }
}

/** Without a byte order mark. */
export function readText(path: string): string {
  return new TextDecoder().decode(readBytes(path));
}

export function readEnvFile(path: string): Record<string, string> {
  return parseEnv(readText(path)) as Record<string, string>;
}

export function readEnvFileIfAny(path: string): Record<string, string> {
  return existsSync(path) ? readEnvFile(path) : {};
}

/** Replaces the file in one step, since it may be the only copy of a key. */
export function writeEnvFile(path: string, values: Record<string, string>): void {
  const quoted = (value: string): string => (/^[\w+/=:.-]*$/.test(value) ? value : `'${value}'`);
  const lines = Object.entries(values).map(([name, value]) => `${name}=${quoted(value)}\n`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.new`, lines.join(""), { mode: 0o600 });
  renameSync(`${path}.new`, path);
}
