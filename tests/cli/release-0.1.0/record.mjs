/**
 * Rewrites `storage/` and `notes.json` from a run of the real 0.1.0. To get its build, check out commit
 * 6e6549b elsewhere and run `npm run build` there. Then, in this checkout:
 *
 *     node --conditions=hookwait-source tests/cli/release-0.1.0/record.mjs <that checkout>/build
 *     npx biome format --write tests/cli/release-0.1.0
 */

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { runOldRelease, save } from "./deployment.mjs";

const [build] = process.argv.slice(2);
if (!build) throw new Error("Give the folder that holds 0.1.0's index.js and index_bg.wasm");
const storage = mkdtempSync(join(tmpdir(), "hookwait-record-"));
try {
  const { worker, notes } = await runOldRelease(resolve(build), storage);
  await worker.stop();
  save(storage, notes);
} finally {
  rmSync(storage, { recursive: true });
}
