import assert from "node:assert/strict";
import { test } from "node:test";
import { isRecentNode } from "../../client/local/toolchain.mjs";

test("a Node is recent if it runs both wrangler and TypeScript", () => {
  const tooOld = ["20.20.2", "22.9.0", "22.18.0", "23.0.0", "23.5.0"];
  const recent = ["22.19.0", "23.6.0", "23.11.1", "24.0.0"];
  assert.deepEqual([...tooOld, ...recent].filter(isRecentNode), recent);
});
