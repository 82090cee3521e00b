import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { sign } from "@octokit/webhooks-methods";
import { Webhook } from "standardwebhooks";
import Stripe from "stripe";
import {
  assertError,
  bodyOf,
  clockPasses,
  deploy,
  idsOf,
  newSecret,
  payment,
  times,
} from "./support/deployment.mjs";
import { eventually } from "./support/index.mjs";
import { readResponse } from "./support/receiver.mjs";

const app = await deploy();
const nowSeconds = () => Math.floor(Date.now() / 1000);

async function post(url, body, headers) {
  const sent = { "content-type": "application/json", ...headers };
  return readResponse(await fetch(url, { method: "POST", body, headers: sent }));
}

async function sendGithub({ url, secret }, event, headers) {
  const body = JSON.stringify(event);
  return post(url, body, { "x-hub-signature-256": await sign(secret, body), ...headers });
}

function sendStandard({ url, secret }, event, id, date = new Date()) {
  const body = JSON.stringify(event);
  return post(url, body, {
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(date / 1000)),
    "webhook-signature": new Webhook(secret).sign(id, date, body),
  });
}

describe("verifying", { concurrency: true }, () => {
  test("a Stripe event resumes its run with a signed callback", async () => {
    const receiver = await app.receiver();
    const endpoint = await app.endpoint({ metadata: { a: 1 }, tenantId: "t1", externalRef: "x" });
    const resume = { url: `${receiver.url}/runs/7?step=pay` };
    const waiter = await endpoint.waitFor("o1", { resume, tags: ["eu"], context: { run: 7 } });
    const event = payment("o1");

    const answer = bodyOf(await endpoint.send(event));
    assert.deepEqual(answer, { received: true, deliveryId: answer.deliveryId });
    assert.equal(await app.statusOf(waiter), "resumed", "the match is stored before the answer");

    const request = await receiver.next();
    const callback = app.verified(request);
    const { id, declaredId } = endpoint;
    assert.deepEqual([request.method, request.path], ["POST", "/runs/7?step=pay"]);
    assert.equal(request.headers["content-type"], "application/json");
    assert.equal(Number(request.headers["content-length"]), Buffer.byteLength(request.text));
    assert.deepEqual(callback, {
      type: "waiter.resumed",
      waiterId: waiter.id,
      tags: [`webhook:${declaredId}`, "eu"],
      context: { run: 7 },
      ok: true,
      output: {
        event,
        headers: { ...callback.output.headers, "content-type": "application/json" },
        deliveryId: answer.deliveryId,
        endpoint: { id, declaredId, metadata: { a: 1 }, tenantId: "t1", externalRef: "x" },
      },
    });
    assert.deepEqual((await app.read(waiter)).result, { ok: true, output: callback.output });
  });

  test("a GitHub event resumes its waiter, and another secret's does not", async () => {
    const endpoint = await app.endpoint({ source: "github" });
    const waiter = await endpoint.create({ match: { "header.x-github-event": "push" } });
    const headers = { "x-github-event": "push", "x-github-delivery": "d1" };
    const forged = await sendGithub({ ...endpoint, secret: newSecret() }, { n: 1 }, headers);
    assertError(forged, 400, "invalid_request");
    bodyOf(await sendGithub(endpoint, { n: 2 }, headers));
    const { output } = (await app.read(waiter)).result;
    assert.deepEqual(output.event, { n: 2 });
    assert.equal(output.headers["x-hub-signature-256"], undefined);
  });

  test("a Standard Webhooks event resumes its waiter, and a stale one does not", async () => {
    const endpoint = await app.endpoint({ source: "standard-webhooks" });
    const waiter = await endpoint.create({ match: { "event.job": "j1" } });
    const hourAgo = new Date(Date.now() - 3_600_000);
    const stale = await sendStandard(endpoint, { job: "j1", n: 1 }, "m1", hourAgo);
    assertError(stale, 400, "invalid_request");
    bodyOf(await sendStandard(endpoint, { job: "j1", n: 2 }, "m2"));
    const { output } = (await app.read(waiter)).result;
    assert.equal(output.event.n, 2);
    assert.equal(output.headers["webhook-signature"], undefined);
  });

  test("the signature covers the bytes as sent, spacing and all", async () => {
    const endpoint = await app.endpoint();
    const payload = '{ "id" : "evt_1",\r\n\t"name": "Zo\\u00eb 💳" }\n';
    const signature = Stripe.webhooks.generateTestHeaderString({ ...endpoint, payload });
    const send = (body) => post(endpoint.url, body, { "stripe-signature": signature });
    assertError(await send(JSON.stringify(JSON.parse(payload))), 400, "invalid_request");
    const { deliveryId } = bodyOf(await send(payload));
    assert.equal((await app.get(`/deliveries/${deliveryId}`)).event.name, "Zoë 💳");
  });

  test("a refused request says why, and leaves no delivery", async () => {
    const endpoint = await app.endpoint();
    const waiter = await endpoint.waitFor("o1");
    const event = payment("o1");
    const refusals = await Promise.all([
      endpoint.send(event, { secret: newSecret() }),
      endpoint.send(event, { timestamp: nowSeconds() - 3600 }),
      post(endpoint.url, JSON.stringify(event)),
    ]);
    for (const refusal of refusals) assertError(refusal, 400, "invalid_request");
    assert.deepEqual(
      refusals.map(({ body }) => body.reason),
      ["signature_mismatch", "stale_timestamp", "missing_signature"],
    );
    assert.deepEqual(await endpoint.deliveries(), []);
    assert.equal(await app.statusOf(waiter), "waiting");

    await endpoint.deliver(event);
    assert.equal(await app.statusOf(waiter), "resumed", "a forgery did not use up the event's id");
  });

  test("credentials are removed from the headers, and names are lower case", async () => {
    const endpoint = await app.endpoint();
    const headers = { Authorization: "Bearer a", Cookie: "b=c", "X-Shop-Domain": "Shop.example" };
    const waiter = await endpoint.waitFor("o1");
    const id = await endpoint.deliver(payment("o1"), { headers });
    const kept = (await app.get(`/deliveries/${id}`)).headers;
    assert.equal(kept["x-shop-domain"], "Shop.example");
    for (const name of ["authorization", "cookie", "stripe-signature"]) assert.ok(!(name in kept));
    assert.deepEqual((await app.read(waiter)).result.output.headers, kept);
  });

  test("an event's numbers keep every digit, in the result and in the callback", async () => {
    const receiver = await app.receiver();
    const endpoint = await app.endpoint();
    const waiter = await endpoint.create({ resume: { url: receiver.url } });
    await endpoint.deliver('{"id":"evt_1","big":9007199254740993}', { url: waiter.url });
    assert.match((await receiver.next()).text, /"big":9007199254740993\b/);
    assert.match((await app.api("GET", `/waiters/${waiter.id}`)).text, /"big":9007199254740993\b/);
  });
});

describe("duplicates", { concurrency: true }, () => {
  test("copies that arrive together make one delivery, which counts them", async () => {
    const endpoint = await app.endpoint();
    const event = payment("o1");
    const ids = await times(10, (n) => endpoint.deliver(event, { timestamp: nowSeconds() - n }));
    assert.equal(new Set(ids).size, 1);
    const deliveries = await endpoint.deliveries();
    assert.deepEqual(idsOf(deliveries), [ids[0]]);
    assert.deepEqual([deliveries[0].copies, deliveries[0].externalDeliveryId], [10, event.id]);
  });

  test("a copy resumes no later waiter and reaches no subscriber twice", async () => {
    const receiver = await app.receiver();
    const endpoint = await app.endpoint({ subscribers: [{ id: "all", url: receiver.url }] });
    const event = payment("o1");
    const id = await endpoint.deliver(event);
    const waiter = await endpoint.waitFor("o1");
    assert.equal(await endpoint.deliver({ ...event, pending_webhooks: 2 }), id);
    assert.equal(await app.statusOf(waiter), "waiting");
    assert.equal((await endpoint.callbacks()).length, 1);
  });

  test("one event counts once at each URL", async () => {
    const [first, second] = await times(2, () => app.endpoint());
    const waiters = await times(2, () => first.create());
    const event = payment("o1");
    const ids = [await first.deliver(event), await second.deliver(event)];
    for (const { url } of waiters) ids.push(await first.deliver(event, { url }));
    assert.equal(new Set(ids).size, 4);
    for (const waiter of waiters) assert.equal(await app.statusOf(waiter), "resumed");
  });

  test("an id that the signature does not cover counts only with its body", async () => {
    const endpoint = await app.endpoint({ source: "github" });
    const headers = { "x-github-event": "push", "x-github-delivery": "d1" };
    const deliver = async (event) => bodyOf(await sendGithub(endpoint, event, headers)).deliveryId;
    const first = await deliver({ n: 1 });
    assert.equal(await deliver({ n: 1 }), first);
    assert.notEqual(await deliver({ n: 2 }), first);
  });

  test("with no id, the body and the event type's header decide", async () => {
    const endpoint = await app.endpoint({ source: "github" });
    const deliver = async (type) =>
      bodyOf(await sendGithub(endpoint, { n: 1 }, { "x-github-event": type })).deliveryId;
    const first = await deliver("push");
    assert.equal(await deliver("push"), first);
    assert.notEqual(await deliver("create"), first);
  });

  test("a window of 0s turns deduplication off", async () => {
    const endpoint = await app.endpoint({ dedupeWindow: "0s" });
    const event = payment("o1");
    assert.equal(new Set(await times(3, () => endpoint.deliver(event))).size, 3);
  });

  test("the window runs from the first copy, however many follow", async () => {
    const endpoint = await app.endpoint({ dedupeWindow: "2s" });
    const event = payment("o1");
    const first = await endpoint.deliver(event);
    await eventually(async () => (await endpoint.deliver(event)) !== first);
    const [later, earlier] = await endpoint.deliveries();
    assert.ok(new Date(later.createdAt) - new Date(earlier.createdAt) >= 2000);
  });

  test("a copy after the window resumes a new waiter", async () => {
    const endpoint = await app.endpoint({ dedupeWindow: "1s" });
    const event = payment("o1");
    await endpoint.deliver(event);
    await clockPasses(Date.now() + 1000);
    const waiter = await endpoint.waitFor("o1");
    await endpoint.deliver(event);
    assert.equal(await app.statusOf(waiter), "resumed");
  });
});

test("a secret that the sender repeats in its event is not stored", async () => {
  const source = { scheme: "url-secret", placement: "query", paramName: "t" };
  const jobs = await app.endpoint({ source, secret: "a long/secret+value" });
  const url = `${jobs.url}?${new URLSearchParams({ t: jobs.secret })}`;
  const body = JSON.stringify({ id: 1, webhook: url, key: jobs.secret });
  const { deliveryId } = await (await fetch(url, { method: "POST", body })).json();
  const { event } = await app.get(`/deliveries/${deliveryId}`);
  assert.deepEqual(event, { id: 1, webhook: `${jobs.url}?t=[secret]`, key: "[secret]" });
});

test("a sender may check the URL, add to it, and bring its event in a GET or as XML", async () => {
  const source = { scheme: "url-secret", placement: "query", paramName: "t", acceptGet: true };
  const jobs = await app.endpoint({ source, secret: "a-long-secret-value" });
  const byGet = await jobs.create({ match: { "event.RessourceId": 77 } });
  const byXml = await jobs.create({ match: { "event.payment.invoice": 1007, "query.run": "é" } });
  const url = `${jobs.url}/topic/connections/?t=${jobs.secret}&RessourceId=77&run=é`;
  const resultOf = async ({ id }) => (await app.get(`/waiters/${id}`)).result?.output;

  assert.equal((await fetch(url, { method: "HEAD" })).status, 200);
  assert.equal(await resultOf(byGet), undefined);
  assert.equal((await fetch(url)).status, 200);
  const query = { RessourceId: "77", run: "é" };
  assert.deepEqual((await resultOf(byGet)).event, query);

  const body = "<payment><invoice>1007</invoice></payment>";
  await fetch(url, { method: "POST", body });
  const output = await resultOf(byXml);
  assert.deepEqual([output.event, output.query], [body, query]);
});
