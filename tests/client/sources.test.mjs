import assert from "node:assert/strict";
import { after, test } from "node:test";
import { createClient } from "hookwait";
import { presets as rows } from "../../client/core/generated/presets.ts";
import { startWorker } from "../e2e/support/index.mjs";

const worker = await startWorker();
after(() => worker.stop());

const webhooks = createClient({ baseURL: worker.url, accessToken: worker.apiKey });
const { endpoint, custom, listen: _listen, ...members } = webhooks;
const helpers = Object.fromEntries(
  Object.entries(members).filter(([, member]) => typeof member === "function"),
);
const apply = (id, source) => endpoint.apply(endpoint.define({ id, source }));
const letters = (name) => name.replaceAll("-", "").toLowerCase();

test("the Worker accepts every helper as the preset of that name", async () => {
  for (const [name, helper] of Object.entries(helpers)) {
    // A topic's ARN is a value that every required option takes.
    const pins = rows[name].required?.map((option) => [option, "arn:aws:sns:us-east-1:1:orders"]);
    const { source } = await apply(name, helper(pins && Object.fromEntries(pins)));
    assert.equal(letters(source), letters(name));
  }
});

test("every preset has a helper", async () => {
  const { body } = await worker.api("PUT", "/endpoints/unknown", { source: "unknown" });
  const presets = body.error.split("one of: ")[1].split(", ");
  assert.deepEqual(presets.map(letters).sort(), Object.keys(helpers).map(letters).sort());
});

test("a helper's options reach the Worker", async () => {
  for (const [name, options] of Object.entries({
    stripe: { toleranceSeconds: 60 },
    discord: { publicKeyEncoding: "pem" },
    hookdeck: { headerPrefix: "x-relay" },
    standardWebhooks: { endpointId: "ep_1" },
    whatsapp: { verifyToken: "token" },
  })) {
    assert.equal(
      letters((await apply(`with-${name}`, helpers[name](options))).source),
      letters(name),
    );
  }
  await assert.rejects(apply("bad", helpers.stripe({ toleranceSeconds: 0 })), /toleranceSeconds/);
});

test("a custom source takes a config and its options", async () => {
  const config = {
    scheme: "hmac",
    algorithm: "sha256",
    encoding: "hex",
    signatureHeader: "x-signature",
    signingString: "raw",
  };
  const applied = await apply("own", custom(config, { setupPrompt: "Ask the billing team." }));
  assert.equal(applied.source, "custom");
  assert.match(applied.setupPrompt, /Ask the billing team/);
});
