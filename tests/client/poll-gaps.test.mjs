import assert from "node:assert/strict";
import { test } from "node:test";
import { createClient } from "hookwait";
import { pollPauseMs } from "../../client/engines/polling.ts";

test("a wait whose polls are answered at once asks less and less often", async (t) => {
  const gaps = [];
  const realSetTimeout = setTimeout;
  t.mock.method(Math, "random", () => 0.5);
  t.mock.method(globalThis, "setTimeout", (ring, ms) => {
    const isGap = ms < 20_000;
    if (isGap) gaps.push(ms);
    return realSetTimeout(ring, isGap ? 0 : ms);
  });
  const expiresAt = new Date(Date.now() + 3_600_000);
  const result = () => (gaps.length < 7 ? null : { ok: true, output: {} });
  const client = createClient({
    baseURL: "http://127.0.0.1",
    accessToken: "k".repeat(40),
    fetch: async () => Response.json({ expiresAt, result: result() }),
  });
  assert.ok((await client.waiter.wait("waitpoint_1")).ok);
  assert.deepEqual(gaps, [250, 500, 1_000, 2_000, 4_000, 8_000, 8_000]);
});

const [SECOND, HOUR] = [1_000, 3_600_000];

/** The times at which an adapter that polls looks at a waiter, up to its expiry. */
function looksUntil(expiresAt, polling) {
  const times = [0];
  for (let now = 0; now < expiresAt; times.push(now)) {
    now += pollPauseMs({ since: 0, now, expiresAt }, polling);
  }
  return times;
}

test("an adapter that polls is late by a tenth of its wait at most, in few looks", () => {
  for (const [hours, most] of [
    [1, 140],
    [24, 175],
    [90 * 24, 220],
  ]) {
    const times = looksUntil(hours * HOUR);
    assert.ok(times.length <= most, `${times.length} looks in ${hours} hours`);
    for (const [at, time] of times.slice(0, -1).entries()) {
      const longest = Math.min(time / 10, (hours * HOUR) / 100);
      assert.ok(times[at + 1] - time <= Math.max(SECOND, longest) + 1);
    }
    assert.ok(times.at(-1) < hours * HOUR + SECOND);
  }
});

test("`poll` sets the longest pause, and a timeout that is overdue is looked for soon", () => {
  const times = looksUntil(HOUR, { longestPauseMs: 5 * SECOND });
  assert.equal(Math.max(...times.slice(1).map((time, at) => time - times[at])), 5 * SECOND);
  assert.equal(pollPauseMs({ since: 0, now: 24 * HOUR, expiresAt: 24 * HOUR }), SECOND);
});
