// Presets whose keys sign for every customer, with a loopback server in their providers' place.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { evidenceByPreset } from "./providers/documented.mjs";
import { pinnedSenders, SNS, sns } from "./providers/pinned-senders.mjs";
import { checkProvider, connect, post } from "./providers/provider.mjs";
import { assertError, deploy } from "./support/deployment.mjs";
import { startReceiver } from "./support/index.mjs";

const answers = new Map();
const standIn = await startReceiver(
  (request) => answers.get(request.path.slice(1))?.(request) ?? 404,
);
after(() => standIn.close());
const entry = join(import.meta.dirname, "support/offline-entry.mjs");
const app = await deploy({ entry, vars: { STAND_IN: standIn.url } });
const timesFetched = (url) => standIn.requests.filter(({ path }) => path === `/${url}`).length;

/** A new endpoint with its sender's key published, whose requests are for our own account. */
async function connectPinned(preset, sender = pinnedSenders[preset]) {
  const provider = await connect(app, { preset, ...sender.options }, sender);
  for (const [url, body] of Object.entries(sender.published?.(provider.key) ?? {})) {
    answers.set(url, (request) => (sender.admits?.(request) === false ? 401 : { body }));
  }
  const request = provider.request.bind(provider);
  provider.request = (message) => request({ account: sender.account, ...message });
  return provider;
}

/** Where a payload is wrapped inside the event. */
const INNER_PATHS = {
  "amazon-sns": "event.Message.order",
  "app-store": "event.data.signedTransactionInfo.order",
  "google-pubsub": "event.message.data.order",
};

describe("a pinned preset takes our account's deliveries and no others", { concurrency: 8 }, () => {
  for (const [preset, sender] of Object.entries(pinnedSenders)) {
    test(preset, async () => {
      const unpinned = await app.api("PUT", "/endpoints/unpinned", { source: preset });
      assertError(unpinned, 400, "invalid_request", "the same keys sign every customer's");
      const provider = await connectPinned(preset);
      await checkProvider(app, provider);

      const event = { order: "o-2" };
      const match = { [INNER_PATHS[preset] ?? "event.order"]: event.order };
      const waiter = await provider.endpoint.create({ match });
      const theirs = await provider.send({ event, account: sender.theirs });
      assert.deepEqual(
        [theirs.status, theirs.body.reason],
        [400, sender.refusal ?? "wrong_account"],
      );
      assert.equal(await app.statusOf(waiter), "waiting");
      await provider.deliver({ event });
      const { output } = (await app.read(waiter)).result;
      assert.doesNotMatch(JSON.stringify(output), /verify-token|Unsubscribe|"Signature"|-sig"/);

      const signing = await app.api("POST", `${provider.endpoint.path}/sign`, { body: "{}" });
      assertError(signing, 400, "invalid_request", "only the sender holds the private key");

      assert.equal(evidenceByPreset().get(preset) === "its package", "verify" in sender);
      if (sender.verify) await checkWithPackage(provider);
    });
  }
});

async function checkWithPackage(provider) {
  const { sender, key } = provider;
  const verify = async (key) =>
    sender.verify(await provider.request({ event: {}, key }), provider.key);
  await verify(key);
  const other = [sender.credentials().key, sender.credentials().key].find((it) => it !== key);
  await assert.rejects(verify(other));
}

test("SNS signs with SHA-256 too, and a subject if there is one", async () => {
  const provider = await connectPinned("amazon-sns", sns("2", { Subject: "Zoë's order" }));
  await checkProvider(app, provider);
  await checkWithPackage(provider);
});

test("an SNS subscription is confirmed, and is no delivery", async () => {
  const SubscribeURL = `${SNS}/?Action=ConfirmSubscription&TopicArn=arn:aws:sns&Token=t-1`;
  const fields = { Type: "SubscriptionConfirmation", SubscribeURL, Token: "t-1" };
  const provider = await connectPinned("amazon-sns", sns("1", fields));
  await checkWithPackage(provider);
  answers.set(SubscribeURL, () => ({ body: "<ConfirmSubscriptionResponse/>" }));
  assert.equal((await provider.send({ event: {} })).status, 200);
  assert.equal(timesFetched(SubscribeURL), 1);
  assert.deepEqual(await provider.endpoint.deliveries(), []);
});

test("a certificate is not taken from a redirect, or from an answer past the limit", async () => {
  const { paypal } = pinnedSenders;
  for (const name of ["moved", "large"]) {
    const provider = await connectPinned("paypal");
    const [[usual, body]] = Object.entries(paypal.published(provider.key));
    const url = `${usual}-${name}`;
    const moved = { status: 302, headers: { location: `${standIn.url}/${usual}` } };
    answers.set(url, () => (name === "moved" ? moved : { body: body.padEnd(70_000) }));
    const request = await provider.request({ event: {}, headers: { "paypal-cert-url": url } });
    assert.equal((await post(request)).status, 503);
    assert.equal(timesFetched(url), 1);
  }
});
