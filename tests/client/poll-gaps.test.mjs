import assert from "node:assert/strict";
import { test } from "node:test";
import { createClient } from "hookwait";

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
