// @ts-check
// Installs npm packages. Plain JavaScript, because it runs before there is a Node that can run
// TypeScript.

import { execSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";

/**
 * Installs what the lockfile in `folder` lists, unless that has been done since it last changed.
 * @param {string} folder
 * @returns {void}
 */
export function installPackages(folder) {
  const lockfile = join(folder, "package-lock.json");
  const record = join(folder, "node_modules/.package-lock.json");
  const installed = statSync(record, { throwIfNoEntry: false });
  if (installed && installed.mtimeMs >= statSync(lockfile).mtimeMs) return;
  console.error(`Installing the npm packages of ${lockfile} (up to a minute)`);
  // Without --no-dry-run, `npm pack --dry-run` would pass that setting down to this install.
  const flags = "--include=dev --ignore-scripts --no-dry-run --no-audit --no-fund";
  const command = `npm ${installed ? "install --no-save" : "ci"} ${flags}`;
  execSync(command, { cwd: folder, stdio: ["ignore", 2, 2] });
}
