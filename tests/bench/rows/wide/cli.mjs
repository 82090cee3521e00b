/** The CPU time of whole runs of the `hookwait` program, start-up included. */

import assert from "node:assert/strict";
import { join } from "node:path";
import { startDestination } from "../../destination.mjs";
import { ROOT, sized } from "../../options.mjs";
import { startHookwait } from "../../servers.mjs";
import { FLAT, Growth, LINEAR, SCALES } from "./growth.mjs";
import { runAgainst } from "./programs.mjs";
import { endedStream, History, largeResult } from "./scenes.mjs";
import { SMALLEST } from "./waits.mjs";

const RECORDS = sized(10, 5);
const BYTES = sized(10_000, 500);
const MAIN = join(ROOT, "dist/cli/main.js");
const REPORT_CPU = `data:text/javascript,process.on("exit", () => {
  const { user, system } = process.cpuUsage();
  console.error((user + system) / 1000);
})`;

export async function cli() {
  const hookwait = await startHookwait();
  const history = new History(hookwait, await startDestination());
  const growth = new Growth();

  async function time(work, size, limit, args) {
    const started = performance.now();
    const { stderr } = await runAgainst(hookwait, process.execPath, [
      "--import",
      REPORT_CPU,
      ...args,
    ]);
    const cpuMs = Number(stderr.trim().split("\n").at(-1));
    assert(cpuMs > 0, stderr);
    growth.add(work, size, limit, { ms: performance.now() - started, cpuMs });
  }

  /** A `value` takes the place of the last word, which is in angle brackets. */
  function command(size, limit, words, value) {
    const args = words.split(" ").map((word) => (word.startsWith("<") ? `${value}` : word));
    return time(`\`hookwait ${words}\``, size, limit, [MAIN, ...args]);
  }

  for (const scale of SCALES) {
    await history.growTo(RECORDS * scale);
    const records = [history.records, "records"];
    await time("Node, doing nothing", records, FLAT, ["--eval", ""]);
    for (const words of [
      "--version",
      "endpoints",
      "overview",
      "waiters",
      "deliveries",
      "callbacks",
      "keys",
    ]) {
      await command(records, FLAT, words);
    }
    await command(records, LINEAR, "deliveries --json --limit <all>", history.records);
    await command(records, LINEAR, "search <text>", history.oldest.refs[0]);
    await command(records, LINEAR, "explain <waiter>", history.live.ids[0]);
    const stream = await endedStream(hookwait, scale * SMALLEST);
    await command([scale * SMALLEST, "events"], LINEAR, "events <stream>", stream.id);
    const { delivery } = await largeResult(hookwait, scale * BYTES);
    await command([(scale * BYTES) / 1000, "KB"], LINEAR, "deliveries <delivery>", delivery);
  }
  return growth.results();
}
