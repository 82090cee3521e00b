import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { after, describe, test } from "node:test";
import {
  CallbackVerificationError,
  verifyAlert,
  verifyCallback,
  WebhookWaiterCancelledError,
  webhooks,
} from "hookwait";
import { Webhook } from "standardwebhooks";
import { resumeRoute } from "../../examples/http/route.ts";
import { startReceiver, startWorker } from "../e2e/support/index.mjs";
import { newOrder, STRIPE_SECRET, startRig } from "../engines/support/rig.mjs";

const app = await startReceiver();
const ORCHESTRATORS = { batched: { type: "http", url: app.url, batch: true } };
const worker = await startWorker({ vars: { ORCHESTRATORS, ALERT_URL: `${app.url}/alerts` } });
const rig = await startRig(worker);
Object.assign(process.env, rig.env, { HOOKWAIT_CALLBACK_SECRET: worker.callbackSecret });
await rig.connect();
after(() => Promise.all([worker.stop(), rig.close(), app.close()]));

function create(orderId, resume, context) {
  const match = { "event.data.object.metadata.orderId": orderId };
  return webhooks.waiter.create("stripe", { match, resume, context });
}

async function callbackWith(text) {
  const { headers, text: body } = await app.next((request) => request.text.includes(text));
  return { headers, body };
}

const asRequest = (raw) => new Request(app.url, { method: "POST", ...raw });

describe("callbacks from the Worker", { concurrency: true }, () => {
  test("a callback that is given up sets off an alert, which verifies as no callback", async (t) => {
    const gone = await startReceiver(() => 410);
    t.after(() => gone.close());
    const { orderId } = newOrder();
    await create(orderId, { url: gone.url });
    await rig.pay(orderId);
    const raw = await callbackWith("callbacks_failing");
    const { id, kind, endpoint, state } = await verifyAlert(raw);
    assert.deepEqual(
      [id, kind, endpoint, state],
      [raw.headers["webhook-id"], "callbacks_failing", "stripe", "firing"],
    );
    await assert.rejects(verifyCallback(raw), CallbackVerificationError);
    await assert.rejects(verifyAlert({ ...raw, body: `${raw.body} ` }), CallbackVerificationError);
  });

  test("a group's callback names the members that resumed, even with omitEvent", async () => {
    const { orderId } = newOrder();
    const member = await create(orderId);
    const resume = { url: app.url, omitEvent: true };
    const { id } = await webhooks.waiter.group([member], { waitFor: "all", resume });
    await rig.pay(orderId);
    const { result } = await verifyCallback(await callbackWith(id));
    assert.deepEqual(result, { ok: true, output: { resumed: [member.id] } });
  });

  test("a callback verifies as a Request, as text and as bytes", async () => {
    const { orderId } = newOrder();
    const { id } = await create(orderId, { url: app.url }, { step: "é" });
    await rig.pay(orderId, '"big":9007199254740993,');
    const raw = await callbackWith(id);
    const callback = await verifyCallback(asRequest(raw));
    assert.equal(callback.id, raw.headers["webhook-id"]);
    assert.equal(callback.type, "waiter.resumed");
    const waiter = { waiterId: id, tags: ["webhook:stripe"], context: { step: "é" } };
    assert.deepEqual(callback.waiters, [waiter]);
    assert.equal(callback.result.output.event.data.object.big, "9007199254740993");
    assert.deepEqual(await verifyCallback(raw), callback);
    assert.deepEqual(await verifyCallback({ ...raw, body: Buffer.from(raw.body) }), callback);
    const body = await asRequest(raw).arrayBuffer();
    assert.deepEqual(await verifyCallback({ ...raw, body }), callback);
  });

  test("a cancel carries its typed error", async () => {
    const waiter = await create("never", { url: app.url });
    await webhooks.waiter.cancel(waiter);
    const { result } = await verifyCallback(await callbackWith(waiter.id));
    assert.ok(result.error instanceof WebhookWaiterCancelledError);
  });

  test("the route example resumes each waiter of a batch, with the omitted event", async () => {
    const { orderId } = newOrder();
    const target = { orchestrator: "batched", omitEvent: true };
    const { id } = await create(orderId, target, "a");
    await create(orderId, target, "b");
    await rig.pay(orderId);
    const raw = await callbackWith(id);
    assert.equal(JSON.parse(raw.body).eventOmitted, true);
    const resumed = [];
    const resume = (context, { output }) =>
      resumed.push(`${context} ${output.event.data.object.id}`);
    assert.equal((await resumeRoute(asRequest(raw), resume)).status, 204);
    const altered = asRequest({ ...raw, body: raw.body.replace('"a"', '"c"') });
    assert.equal((await resumeRoute(altered, resume)).status, 401);
    assert.deepEqual(resumed.sort(), [`a pi_${orderId}`, `b pi_${orderId}`]);
  });

  test("a subscriber's omitted event is fetched from its delivery", async () => {
    const subscribers = [{ id: "ledger", url: app.url, omitEvent: true }];
    const endpoint = webhooks.endpoint.define({
      id: "books",
      source: webhooks.stripe(),
      subscribers,
    });
    const { url } = await webhooks.endpoint.apply(endpoint, { secret: STRIPE_SECRET });
    const raw = await callbackWith(await rig.pay("booked", "", url));
    const { type, subscriberId, waiters, result } = await verifyCallback(raw);
    assert.deepEqual([type, subscriberId, waiters], ["delivery", "ledger", []]);
    assert.equal(result.output.event.data.object.id, "pi_booked");
  });
});

const newSecret = () => `whsec_${randomBytes(32).toString("base64")}`;

/** A callback signed by the Standard Webhooks library. */
function signed({ secret = worker.callbackSecret, ageSeconds = 0 } = {}) {
  const body = '{"type":"waiter.resumed","waiterId":"w","ok":true,"output":{"event":1}}';
  const timestamp = Math.floor(Date.now() / 1_000) - ageSeconds;
  const headers = {
    "Webhook-Id": "msg_1",
    "Webhook-Timestamp": String(timestamp),
    "Webhook-Signature": new Webhook(secret).sign("msg_1", new Date(timestamp * 1_000), body),
  };
  return { headers, body };
}

const withHeader = (name, value, raw = signed()) => ({
  ...raw,
  headers: { ...raw.headers, [name]: value },
});

describe("verification", () => {
  test("either signature of a rotation is enough", async () => {
    const raw = signed();
    const both = `${signed({ secret: newSecret() }).headers["Webhook-Signature"]} ${raw.headers["Webhook-Signature"]}`;
    assert.equal((await verifyCallback(withHeader("Webhook-Signature", both, raw))).id, "msg_1");
  });

  for (const [name, request] of Object.entries({
    "another secret": () => signed({ secret: newSecret() }),
    "an old timestamp": () => signed({ ageSeconds: 600 }),
    "a future timestamp": () => signed({ ageSeconds: -600 }),
    "a timestamp that is no number": () => withHeader("Webhook-Timestamp", "now"),
    "another id": () => withHeader("Webhook-Id", "msg_2"),
    "no signature": () => withHeader("Webhook-Signature", undefined),
    "an empty signature": () => withHeader("Webhook-Signature", "v1,"),
    "a signature that is not base64": () => withHeader("Webhook-Signature", "v1,!?"),
  })) {
    test(`${name} is refused`, () =>
      assert.rejects(verifyCallback(request()), CallbackVerificationError));
  }

  test("a parsed body or a malformed secret is the caller's error, not a forgery", async () => {
    await assert.rejects(verifyCallback({ ...signed(), body: {} }), /^TypeError: .*raw body/);
    await assert.rejects(verifyCallback(signed(), { secret: "whsec_" }), /^TypeError: .*base64/);
  });
});
