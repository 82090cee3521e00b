/** Does the job that clients.mjs wrote, and prints what each part took. client.py is its twin. */

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

const job = JSON.parse(readFileSync(process.argv[2], "utf8"));
const count = job.members.length;
const figures = {};

async function timed(name, work) {
  const [before, started] = [process.cpuUsage(), performance.now()];
  const result = await work();
  const { user, system } = process.cpuUsage(before);
  figures[name] = { ms: performance.now() - started, cpuMs: (user + system) / 1000 };
  return result;
}

const { webhooks, verifyCallback } = await timed("load", () => import("../../../../dist/index.js"));
const { waiter } = webhooks;
await timed("create", async () => {
  for (let n = 0; n < count; n++) await waiter.create(job.endpoint, { match: { "event.ref": n } });
});
assert.equal((await timed("all", () => waiter.all(job.members))).length, count);
assert.equal(
  (await timed("events", () => Array.fromAsync(waiter.events(job.stream)))).length,
  count,
);
assert((await timed("wait", () => waiter.wait(job.large))).ok);
assert((await timed("verify", () => verifyCallback(job.callback))).result.ok);
await timed("listen", () => {
  const [left, stop] = [new Set(job.members), new AbortController()];
  function onCallback({ waiters }) {
    left.delete(waiters[0].waiterId);
    if (left.size === 0) setImmediate(() => stop.abort());
  }
  return webhooks.listen(job.relay, { onCallback, signal: stop.signal });
});
console.log(JSON.stringify(figures));
