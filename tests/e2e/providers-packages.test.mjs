// providers.test.mjs shows that each preset takes what its sender in these tests signs. This shows
// that the provider's own package does too, and so that the sender signs as the provider does.

import assert from "node:assert/strict";
import { test } from "node:test";
import { evidenceByPreset } from "./providers/documented.mjs";
import { newCredentials, signedRequest } from "./providers/provider.mjs";
import { senders } from "./providers/senders.mjs";
import { verifiers } from "./providers/verifiers.mjs";

/** Their senders are their own packages already. */
const SIGNED_BY_PACKAGE = [
  "braintree",
  "cloudinary",
  "github",
  "notion",
  "retell",
  "standard-webhooks",
  "stripe",
  "svix",
  "twilio",
  "workos",
];

for (const [name, verify] of Object.entries(verifiers)) {
  test(`${name}'s package takes what our sender signs, and only with its key`, async ({ mock }) => {
    // Some allow a request only five seconds.
    mock.timers.enable({ apis: ["Date"], now: Date.now() });
    const sender = senders[name];
    const { secret, key } = newCredentials(sender);
    const check = async (key) => {
      const message = { key, url: "https://example.com/hook", event: { note: "Zoë & co 🎉" } };
      const request = await signedRequest(sender, message);
      const headers = Object.fromEntries(new Headers(request.headers));
      assert.notEqual(await verify({ ...request, headers, secret }), false);
    };
    await check(key);
    await assert.rejects(check(newCredentials(sender).key));
  });
}

test("the table of providers says that a preset rests on its package if, and only if, it does", () => {
  const evidence = evidenceByPreset();
  const claimed = Object.keys(senders).filter((name) => evidence.get(name) === "its package");
  assert.deepEqual(claimed.sort(), [...Object.keys(verifiers), ...SIGNED_BY_PACKAGE].sort());
});
