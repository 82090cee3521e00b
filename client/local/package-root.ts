/** Finds the package's own files, from its source or from dist/. */

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** The folder that holds package.json and the built Worker. */
export const PACKAGE_ROOT = fileURLToPath(new URL("../..", import.meta.url));

/** The release of hookwait that is installed. */
export function packageVersion(): string {
  return JSON.parse(readFileSync(join(PACKAGE_ROOT, "package.json"), "utf8")).version;
}
