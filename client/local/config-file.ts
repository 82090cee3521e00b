/** Finds hookwait's wrangler config in a user's project, or makes the text of a new one. */

import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative, resolve, sep } from "node:path";
import { defaultConfig } from "./default-config.ts";
import { readText } from "./files.ts";
import { PACKAGE_ROOT } from "./package-root.ts";
import { UserFacingError } from "./user-facing-error.ts";

/** The config's name in a folder whose wrangler config belongs to another Worker. */
export const SIDE_CONFIG = "hookwait.wrangler.toml";
/** The names under which wrangler finds a config by itself. */
export const WRANGLER_CONFIGS = ["wrangler.toml", "wrangler.jsonc", "wrangler.json"];

/**
 * The path of the project's config, or `given` once it is checked. Only a config that binds
 * hookwait's objects counts, so the user's own Worker is never touched.
 */
export function findConfig(given?: string): string | undefined {
  const isHookwait = (path: string): boolean => readText(path).includes("EndpointObject");
  if (given === undefined)
    return [SIDE_CONFIG, ...WRANGLER_CONFIGS].filter(existsSync).find(isHookwait);
  if (isHookwait(given)) return given;
  throw new UserFacingError(`${given} is not hookwait's config: it does not bind EndpointObject`);
}

/** The default config, as it must read when it is kept in `directory`. */
export function configFor(directory: string): string {
  // By way of node_modules if possible: the real path may hold a version, as under pnpm.
  const searched = createRequire(resolve(directory, "_")).resolve.paths("hookwait") ?? [];
  const roots = searched.map((modules) => join(modules, "hookwait"));
  const main = join(roots.find(existsSync) ?? PACKAGE_ROOT, "build", "index.js");
  return defaultConfig(relative(directory, main).replaceAll(sep, "/"));
}
