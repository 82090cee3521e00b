import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { sign } from "@octokit/webhooks-methods";
import {
  assertError,
  clockPasses,
  deploy,
  newSecret,
  payment,
  times,
} from "./support/deployment.mjs";

const app = await deploy();

async function verifies(endpoint, secret) {
  const { status, text } = await endpoint.send(payment("o1"), { secret });
  assert.ok(status === 200 || status === 400, text);
  return status === 200;
}

const whichVerify = (endpoint, secrets) =>
  Promise.all(secrets.map((secret) => verifies(endpoint, secret)));

describe("declaring", { concurrency: true }, () => {
  test("a source is all that an endpoint needs, and either id reads it", async () => {
    const endpoint = await app.put("/endpoints/minimal", { source: "stripe" });
    assert.deepEqual(endpoint, {
      ...endpoint,
      declaredId: "minimal",
      source: "stripe",
      status: "active",
      secretProvisioning: "provider",
      secretSet: false,
      tenantId: null,
      externalRef: null,
      metadata: {},
      resume: null,
      subscribers: [],
    });
    assert.ok(endpoint.url.startsWith(`${app.worker.url}/webhooks/v1/ingest/`));
    assert.ok(endpoint.setupPrompt.includes(endpoint.url));
    assert.deepEqual(await app.get("/endpoints/minimal"), endpoint);
    assert.deepEqual(await app.get(`/endpoints/${endpoint.id}`), endpoint);
  });

  test("repeating a PUT changes nothing, even when the repeats race", async () => {
    const config = { source: "stripe", secret: newSecret(), metadata: { a: 1 } };
    const answers = await times(8, () => app.put("/endpoints/repeated", config));
    await clockPasses(answers[0].updatedAt);
    answers.push(await app.put("/endpoints/repeated", config));
    for (const answer of answers) assert.deepEqual(answer, answers[0]);
  });

  test("an update replaces the fields, and keeps the URL, the secret and the waiters", async () => {
    const endpoint = await app.endpoint({ tenantId: "t1", metadata: { a: 1 } });
    const waiter = await endpoint.waitFor("o1");
    const updated = await app.put(endpoint.path, { source: "stripe", externalRef: "x" });
    const { id, url, declaredId } = endpoint;
    assert.deepEqual(updated, { ...updated, id, url, tenantId: null, secretSet: true });
    await endpoint.deliver(payment("o1"));
    const { output } = (await app.read(waiter)).result;
    assert.deepEqual(output.endpoint, { id, declaredId, metadata: {}, externalRef: "x" });
  });

  test("a changed source verifies from the next request", async () => {
    const endpoint = await app.endpoint();
    await endpoint.deliver(payment("o1"));
    assert.equal((await endpoint.update({ source: "github" })).url, endpoint.url);
    assert.equal(await verifies(endpoint, endpoint.secret), false);
  });

  test("the list holds each endpoint once, by declared id, until it is deleted", async (t) => {
    const own = await deploy({}, t);
    for (const name of "cadbe") await own.endpoint({}, name);
    await own.delete("/endpoints/d");
    const listed = (await own.pages("/endpoints?page[size]=3")).flatMap(({ data }) => data);
    assert.deepEqual(
      listed,
      await Promise.all([..."abce"].map((id) => own.get(`/endpoints/${id}`))),
    );
  });
});

describe("secrets", { concurrency: true }, () => {
  const setSecret = (endpoint, secret, previousSecretTtlSeconds) =>
    app.put(`${endpoint.path}/secret`, { secret, previousSecretTtlSeconds });

  test("events are refused until a secret is set, then verify at once", async () => {
    const endpoint = await app.endpoint({ secret: undefined });
    const secret = newSecret();
    const early = await endpoint.send(payment("o1"), { secret });
    assert.deepEqual([early.status, early.body.reason], [400, "no_secret"]);
    assert.deepEqual(await setSecret(endpoint, secret), { id: endpoint.id, secretSet: true });
    assert.equal(await verifies(endpoint, secret), true);
  });

  test("a secret is trimmed", async () => {
    const [first, second] = [newSecret(), newSecret()];
    const endpoint = await app.endpoint({ secret: ` ${first}\n` });
    await endpoint.update({ secret: first });
    assert.equal(await verifies(endpoint, first), true);
    await setSecret(endpoint, `\t${second}\r\n`);
    assert.equal(await verifies(endpoint, second), true);
  });

  test("a replaced secret stops at once, though the edge has just used it", async () => {
    const endpoint = await app.endpoint();
    const { url } = await endpoint.create();
    await endpoint.deliver(payment("o1"));
    const secret = newSecret();
    await setSecret(endpoint, secret);
    const [atEndpoint, atWaiter] = await Promise.all([
      endpoint.send(payment("o1")),
      endpoint.send(payment("o1"), { url }),
    ]);
    assert.deepEqual([atEndpoint.status, atWaiter.status], [400, 400]);
    assert.equal(await verifies(endpoint, secret), true);
  });

  test("a new secret verifies at once, though the edge has just used the old", async () => {
    const endpoint = await app.endpoint();
    await endpoint.deliver(payment("o1"));
    for (const secret of [newSecret(), newSecret()]) {
      await setSecret(endpoint, secret);
      assert.equal(await verifies(endpoint, secret), true);
    }
  });

  test("both secrets verify during an overlap, until one is set with none", async () => {
    const endpoint = await app.endpoint();
    const secrets = [endpoint.secret, newSecret(), newSecret()];
    const { previousSecretExpiresAt } = await setSecret(endpoint, secrets[1], 3600);
    const shown = await app.get(endpoint.path);
    assert.equal(shown.previousSecretExpiresAt, previousSecretExpiresAt);
    assert.equal(new Date(previousSecretExpiresAt) - new Date(shown.updatedAt), 3_600_000);
    assert.deepEqual(await whichVerify(endpoint, secrets), [true, true, false]);
    await setSecret(endpoint, secrets[2]);
    assert.deepEqual(await whichVerify(endpoint, secrets), [false, false, true]);
  });

  test("retrying a rotation keeps its overlap, and setting it with none ends it", async () => {
    const endpoint = await app.endpoint();
    const secrets = [endpoint.secret, newSecret()];
    await times(2, () => setSecret(endpoint, secrets[1], 3600));
    assert.deepEqual(await whichVerify(endpoint, secrets), [true, true]);
    await setSecret(endpoint, secrets[1]);
    assert.deepEqual(await whichVerify(endpoint, secrets), [false, true]);
  });

  test("the old secret stops when its overlap ends", async () => {
    const endpoint = await app.endpoint();
    const secret = newSecret();
    const { previousSecretExpiresAt } = await setSecret(endpoint, secret, 1);
    await endpoint.deliver(payment("o1"), { secret });
    await clockPasses(previousSecretExpiresAt);
    assert.deepEqual(await whichVerify(endpoint, [endpoint.secret, secret]), [false, true]);
    assert.equal((await app.get(endpoint.path)).previousSecretExpiresAt, null);
  });

  test("a generated secret works with the provider's signer, and is shown once", async () => {
    const endpoint = await app.endpoint({ source: "github" });
    const { secret } = await app.post(`${endpoint.path}/rotate-secret`);
    const statusWith = async (key) => {
      const headers = { "x-hub-signature-256": await sign(key, "{}") };
      return (await fetch(endpoint.url, { method: "POST", body: "{}", headers })).status;
    };
    assert.deepEqual([await statusWith(secret), await statusWith(endpoint.secret)], [200, 400]);
    assert.ok(!(await app.api("GET", endpoint.path)).text.includes(secret));
  });

  test("no secret is generated where the provider chooses it", async () => {
    const stripe = await app.endpoint();
    const discord = await app.endpoint({ source: "discord", secret: undefined });
    for (const { path } of [stripe, discord]) {
      const response = await app.api("POST", `${path}/rotate-secret`);
      assertError(response, 400, "invalid_request", "provider chooses");
    }
    assert.deepEqual(await whichVerify(stripe, [stripe.secret]), [true]);
  });

  test("a re-applied file cannot undo a rotation", async () => {
    const endpoint = await app.endpoint();
    const secret = newSecret();
    await setSecret(endpoint, secret);
    const response = await app.api("PUT", endpoint.path, { ...endpoint.config, tenantId: "t1" });
    assertError(response, 400, "invalid_request", "/secret");
    assert.equal((await app.get(endpoint.path)).tenantId, null);
    assert.deepEqual(await whichVerify(endpoint, [endpoint.secret, secret]), [false, true]);
  });

  test("a secret that the source could never use is refused when set", async () => {
    const endpoint = await app.endpoint({ source: "standard-webhooks", secret: undefined });
    const secret = "whsec_not-base64!";
    for (const response of [
      await app.api("PUT", endpoint.path, { ...endpoint.config, secret }),
      await app.api("PUT", `${endpoint.path}/secret`, { secret }),
    ]) {
      assertError(response, 400, "invalid_request", "base64");
      assert.ok(!response.text.includes(secret));
    }
    assert.equal((await app.get(endpoint.path)).secretSet, false);
  });
});

describe("disabling and deleting", { concurrency: true }, () => {
  test("a disabled endpoint refuses events and creates until it is enabled", async () => {
    const endpoint = await app.endpoint();
    const [waiter, own] = [await endpoint.waitFor("o1"), await endpoint.create()];
    await endpoint.deliver(payment("other"));
    assert.equal((await app.post(`${endpoint.path}/disable`)).status, "inactive");
    assert.equal((await endpoint.update()).status, "inactive", "a PUT does not enable it");

    const event = payment("o1");
    assert.equal((await endpoint.send(event)).status, 404);
    assert.equal((await endpoint.send(event, { url: own.url })).status, 404);
    assertError(await endpoint.tryCreate(), 422, "endpoint_disabled");

    assert.equal((await app.post(`${endpoint.path}/enable`)).status, "active");
    await endpoint.deliver(event);
    assert.equal(await app.statusOf(waiter), "resumed");
  });

  test("a disabled endpoint's waiters still time out", async () => {
    const receiver = await app.receiver();
    const endpoint = await app.endpoint();
    await endpoint.create({ timeout: "1s", resume: { url: receiver.url } });
    await app.post(`${endpoint.path}/disable`);
    assert.equal(app.verified(await receiver.next()).type, "waiter.timed_out");
  });

  test("deleting closes ingest and cancels live waiters, whose callbacks go out", async () => {
    let isUp = false;
    const receiver = await app.receiver((request) => {
      request.wasAccepted = isUp;
      return isUp ? 200 : 503;
    });
    const endpoint = await app.endpoint({ resume: { url: receiver.url } });
    const [resumed, live] = [await endpoint.waitFor("o1"), await endpoint.waitFor("o2")];
    const event = payment("o1");
    await endpoint.deliver(event);

    assert.deepEqual(await app.delete(endpoint.path), { id: endpoint.id, deleted: true });
    assert.equal((await endpoint.send(payment("o2"))).status, 404);
    assertError(await app.api("GET", endpoint.path), 404, "webhook_endpoint_not_found");
    assertError(await endpoint.tryCreate(), 404, "webhook_endpoint_not_found");

    isUp = true;
    const callbackFor = async ({ id }) =>
      app.verified(await receiver.next((each) => each.wasAccepted && each.body.waiterId === id));
    assert.equal((await callbackFor(live)).type, "waiter.cancelled");
    assert.deepEqual((await callbackFor(resumed)).output.event, event);
  });

  test("a deleted endpoint's results stay readable, and its failed callbacks listed", async () => {
    let answer = 410;
    const receiver = await app.receiver(() => answer);
    const endpoint = await app.endpoint();
    const waiter = await endpoint.create({ resume: { url: receiver.url } });
    const deliveryId = await endpoint.deliver(payment("o1"), { url: waiter.url });
    const failed = await app.callbackOf(waiter, ({ status }) => status === "failed");
    await app.delete(endpoint.path);

    const query = `filter[destination]=${receiver.url}`;
    assert.equal((await app.get(`/deliveries/${deliveryId}`)).endpoint, null);
    assert.deepEqual((await app.get(`/callbacks?${query}`)).data, [failed]);
    answer = 200;
    assert.deepEqual(await app.post(`/callbacks/redeliver?${query}`), { redelivered: 1 });
    await app.callbackOf(waiter, ({ status }) => status === "accepted");
  });

  test("no old id, URL, key or secret works on an endpoint declared again", async () => {
    const old = await app.endpoint();
    const oldWaiter = await old.create({ idempotencyKey: "k" });
    const event = payment("o1");
    const oldDelivery = await old.deliver(event);
    await app.delete(old.path);

    const fresh = await app.endpoint({}, old.declaredId);
    const waiter = await fresh.create({ idempotencyKey: "k" });
    assert.deepEqual([waiter.isCached, await fresh.deliveries()], [false, []]);
    assertError(await app.api("GET", `/endpoints/${old.id}`), 404, "webhook_endpoint_not_found");
    for (const url of [old.url, oldWaiter.url]) {
      assert.equal((await fresh.send(event, { url })).status, 404);
    }
    await app.api("POST", `/waiters/${oldWaiter.id}/cancel`);
    assert.equal((await app.api("POST", `/deliveries/${oldDelivery}/replay`)).status, 404);
    assert.equal(await verifies(fresh, old.secret), false);
    assert.notEqual(await fresh.deliver(event), oldDelivery);
    assert.equal(await app.statusOf(waiter), "waiting");
  });
});
