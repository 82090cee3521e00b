/** The CPU time of the TypeScript and Python clients, each in a process of its own. */

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pythonTools } from "../../../../scripts/setup.ts";
import { afterRow } from "../../cleanup.mjs";
import { startDestination } from "../../destination.mjs";
import { headersOf } from "../../http.mjs";
import { ROOT, sized } from "../../options.mjs";
import { CALLBACK_SECRET, startHookwait } from "../../servers.mjs";
import { FLAT, Growth, LINEAR, SCALES } from "./growth.mjs";
import { runAgainst } from "./programs.mjs";
import { endedStream, endedWaiters, largeResult } from "./scenes.mjs";
import { SMALLEST } from "./waits.mjs";

const BYTES = sized(8_000, 500);

/** By the names that both programs use: what is timed, its unit, and how it may grow. */
const WORKS = {
  load: ["loading the client", "waiters", FLAT],
  create: ["creating waiters one by one", "waiters", LINEAR],
  all: ["waiting for all of a group", "members", LINEAR],
  events: ["reading a stream", "events", LINEAR],
  listen: ["taking a relay's callbacks", "callbacks", LINEAR],
  wait: ["waiting for a large event", "KB", LINEAR],
  verify: ["verifying a large callback", "KB", LINEAR],
};

export async function clients() {
  const programs = {
    TypeScript: [process.execPath, join(import.meta.dirname, "client.mjs")],
    Python: [pythonTools().python, join(import.meta.dirname, "client.py")],
  };
  const env = { HOOKWAIT_CALLBACK_SECRET: CALLBACK_SECRET, PYTHONPATH: join(ROOT, "python/src") };
  const folder = mkdtempSync(join(tmpdir(), "hookwait-bench-"));
  afterRow(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "job.json");
  const destination = await startDestination();
  const hookwait = await startHookwait();
  const growth = new Growth();

  for (const scale of SCALES) {
    const [count, bytes] = [scale * SMALLEST, scale * BYTES];
    const large = await largeResult(hookwait, bytes, { resume: { url: destination.url } });
    const [callback] = await destination.take(1);
    const job = {
      endpoint: hookwait.endpoint.split("/").at(-1),
      large: large.id,
      callback: { headers: headersOf(callback), body: callback.body.toString() },
      stream: (await endedStream(hookwait, count)).id,
    };
    for (const [language, [program, script]] of Object.entries(programs)) {
      const relay = language.toLowerCase();
      const members = (await endedWaiters(hookwait, count, { resume: { relay } })).ids;
      writeFileSync(file, JSON.stringify({ ...job, members, relay }));
      const { stdout } = await runAgainst(hookwait, program, [script, file], env);
      for (const [name, figures] of Object.entries(JSON.parse(stdout))) {
        const [work, unit, limit] = WORKS[name];
        const size = unit === "KB" ? bytes / 1000 : count;
        growth.add(`${language}, ${work}`, [size, unit], limit, figures);
      }
    }
  }
  return growth.results();
}
