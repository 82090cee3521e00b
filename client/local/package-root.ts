/** Finds the package's own files, from its source or from dist/. */

import { fileURLToPath } from "node:url";

/** The folder that holds package.json and the built Worker. */
export const PACKAGE_ROOT = fileURLToPath(new URL("../..", import.meta.url));
