/** The folder in a user's project where hookwait keeps local storage and generated secrets. */

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";

/** Its path from the current folder. */
export const STATE_FOLDER = ".hookwait";
/** The local server's URL and secrets. */
export const DEV_ENV_FILE = join(STATE_FOLDER, "dev.env");

/** Creates the folder with a .gitignore of its own, so that its secrets reach no commit. */
export function makeStateFolder(): void {
  mkdirSync(STATE_FOLDER, { recursive: true, mode: 0o700 });
  writeFileSync(join(STATE_FOLDER, ".gitignore"), "*\n");
}
