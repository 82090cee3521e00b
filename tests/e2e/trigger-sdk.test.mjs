import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { ApiClient } from "@trigger.dev/core/v3";
import {
  AuthenticationError,
  configure,
  idempotencyKeys,
  NotFoundError,
  WebhookEndpointNotFoundError,
  WebhookFilterError,
  WebhookWaiterLimitError,
  webhooks,
} from "@trigger.dev/sdk";
import { deploy, idsOf, newSecret, ORDER_PATH, payment, times } from "./support/deployment.mjs";

const app = await deploy({
  vars: {
    WEBHOOK_WAITER_MAX_PER_ENDPOINT: 4,
    WEBHOOK_WAITER_MAX_PER_ENVIRONMENT: 6,
    WEBHOOK_WAITER_MAX_SHAPES: 1,
  },
});
configure({ baseURL: app.worker.url, accessToken: app.worker.apiKey });
const client = new ApiClient(app.worker.url, app.worker.apiKey);
const match = { [ORDER_PATH]: "o1" };

/** An endpoint as we and the SDK each know it. It is deleted after the test, to free its slots. */
async function define(t, fields) {
  const endpoint = await app.endpoint(fields);
  t.after(() => app.delete(endpoint.path));
  const defined = webhooks.endpoint.define({ id: endpoint.declaredId, source: webhooks.stripe() });
  return { endpoint, create: (options) => webhooks.waiter.create(defined, options) };
}

const limitError = (reason) => (error) =>
  error instanceof WebhookWaiterLimitError && error.reason === reason;

describe("webhooks.waiter", () => {
  test("create makes a waiter that resumes through the endpoint's target", async (t) => {
    const receiver = await app.receiver();
    const { endpoint, create } = await define(t, { resume: { url: receiver.url } });
    const filter = "event.type in ['payment_intent.succeeded', 'payment_intent.payment_failed']";
    const waiter = await create({ match, filter, timeout: "1h", tags: ["checkout"] });
    assert.match(waiter.id, /^waitpoint_/);
    assert.deepEqual([waiter.isCached, waiter.url], [false, undefined]);
    assert.equal(waiter.expiresAt.toISOString(), (await app.read(waiter)).expiresAt);

    await endpoint.deliver(payment("o1"));
    const { waiterId, tags } = app.verified(await receiver.next());
    assert.deepEqual([waiterId, tags], [waiter.id, [`webhook:${endpoint.declaredId}`, "checkout"]]);
  });

  test("create with no match gives a URL, and takes a Date as the timeout", async (t) => {
    const { endpoint, create } = await define(t);
    const timeout = new Date(Date.now() + 3_600_000);
    const waiter = await create({ timeout });
    assert.deepEqual(waiter.expiresAt, timeout);
    await endpoint.deliver(payment("o1"), { url: waiter.url });
    assert.equal(await app.statusOf(waiter), "resumed");
  });

  test("each form of idempotency key gives the same waiter again", async (t) => {
    const { endpoint, create } = await define(t);
    const shared = await idempotencyKeys.create("order", { scope: "global" });
    for (const idempotencyKey of ["payment-o1", ["payment", "o2"], shared]) {
      const options = { match, idempotencyKey, idempotencyKeyTTL: "1h" };
      const first = await create(options);
      await endpoint.deliver(payment("o1"));
      assert.deepEqual(await create(options), { ...first, isCached: true });
    }
    assert.notEqual((await create({ match })).id, (await create({ match })).id);
  });

  test("cancel succeeds, or is too late and names the delivery", async (t) => {
    const { endpoint, create } = await define(t);
    const [cancelled, resumed] = await times(2, () => create({ match }));
    assert.deepEqual(await webhooks.waiter.cancel(cancelled), { cancelled: true });
    const deliveryId = await endpoint.deliver(payment("o1"));
    const tooLate = { cancelled: false, reason: "too_late", deliveryId };
    assert.deepEqual(await webhooks.waiter.cancel(resumed.id), tooLate);
    await assert.rejects(webhooks.waiter.cancel("waitpoint_unknown"), NotFoundError);
  });

  test("each limit throws WebhookWaiterLimitError with its reason", async (t) => {
    const [first, second] = await times(2, () => define(t));
    await assert.rejects(first.create({ timeout: "91d" }), limitError("timeout_too_long"));
    await first.create({ match });
    await assert.rejects(first.create({ match: { "event.id": 1 } }), limitError("shape_limit"));
    await times(3, () => first.create());
    await assert.rejects(first.create(), limitError("endpoint_limit"));
    await times(2, () => second.create());
    await assert.rejects(second.create(), limitError("environment_limit"));
  });

  test("an unknown endpoint and a bad filter throw their own errors", async (t) => {
    const { create } = await define(t);
    await assert.rejects(webhooks.waiter.create({ id: "nobody" }), WebhookEndpointNotFoundError);
    await assert.rejects(create({ match, filter: "event.type ==" }), WebhookFilterError);
  });

  test("our own refusals throw an ApiError that keeps their code", async (t) => {
    const { create } = await define(t);
    await assert.rejects(create({ match: { id: 1 } }), { status: 400, code: "invalid_request" });
    await create({ match, idempotencyKey: "k" });
    const reused = create({ idempotencyKey: "k" });
    await assert.rejects(reused, { status: 422, code: "idempotency_key_reused" });
  });
});

describe("the management calls", () => {
  test("list and retrieve endpoints", async (t) => {
    const receiver = await app.receiver();
    const { endpoint } = await define(t, { subscribers: [{ id: "all", url: receiver.url }] });
    const { subscribers, setupPrompt, ...listed } = await client.retrieveWebhookEndpoint(
      endpoint.id,
    );
    assert.deepEqual([listed.url, listed.secretSet], [endpoint.url, true]);
    assert.deepEqual(subscribers, [{ id: "all", type: "task", taskId: "all", filter: null }]);
    assert.ok(setupPrompt.includes(endpoint.url));
    assert.deepEqual((await client.listWebhookEndpoints()).data, [listed]);
  });

  test("set and generate a secret", async (t) => {
    const { endpoint } = await define(t);
    const secret = newSecret();
    const overlap = { previousSecretTtlSeconds: 3600 };
    const set = await client.setWebhookEndpointSecret(endpoint.id, { secret, ...overlap });
    assert.ok(new Date(set.previousSecretExpiresAt) > new Date());
    await assert.rejects(client.generateWebhookEndpointSecret(endpoint.id), /provider chooses/);
    await endpoint.deliver(payment("o1"), { secret });

    const github = (await define(t, { source: "github" })).endpoint;
    const generated = await client.generateWebhookEndpointSecret(github.declaredId);
    assert.ok(generated.secret.length >= 32);
  });

  test("list, retrieve and replay deliveries", async (t) => {
    const receiver = await app.receiver();
    const { endpoint, create } = await define(t, {
      subscribers: [{ id: "all", url: receiver.url }],
    });
    await create({ match });
    const event = payment("o1");
    const ids = [await endpoint.deliver(event), await endpoint.deliver(payment("o2"))];
    for (const id of ids) await app.deliveryWithStatus(id, "succeeded");

    const query = { endpoint: [endpoint.declaredId], status: ["succeeded", "failed"], limit: 1 };
    const first = await client.listWebhookDeliveries({ ...query, period: "1d" });
    const during = { from: new Date(0), to: new Date(Date.now() + 1000) };
    const after = first.pagination.next;
    const second = await client.listWebhookDeliveries({ ...query, ...during, after });
    assert.deepEqual(idsOf([...second.data, ...first.data]), ids);

    const delivery = await client.retrieveWebhookDelivery(ids[0]);
    assert.deepEqual(delivery.event, event);
    const { waiters } = delivery.targets.find(({ type }) => type === "waiter");
    assert.deepEqual(waiters, { matched: 1, resumed: 1, failed: 0 });

    const replay = await client.replayWebhookDelivery(ids[0], { targetId: "all" });
    assert.equal(replay.replayedFrom, ids[0]);
    await receiver.next(({ body }) => body.output.deliveryId === replay.deliveryId);
  });

  test("a wrong key and an unknown id throw the SDK's errors", async () => {
    const stranger = new ApiClient(app.worker.url, "wrong");
    await assert.rejects(stranger.listWebhookEndpoints(), AuthenticationError);
    await assert.rejects(client.retrieveWebhookEndpoint("nobody"), NotFoundError);
    await assert.rejects(client.retrieveWebhookDelivery("whd_unknown"), NotFoundError);
  });
});
