import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { clockPasses, deploy, payment, times } from "./support/deployment.mjs";
import { eventually } from "./support/index.mjs";

const app = await deploy();
const hang = () => new Promise(() => {});
const isAccepted = ({ status }) => status === "accepted";
const hasFailedOnce = ({ lastError }) => lastError;

/** Gives each answer in turn, then 200. A function is called as the handler. */
function answering(...answers) {
  return (request, response) => {
    request.arrivedAt = Date.now();
    const answer = answers.shift();
    return typeof answer === "function" ? answer(request, response) : answer;
  };
}

async function resumedWith(deployment, url) {
  const endpoint = await deployment.endpoint();
  const waiter = await endpoint.waitFor("o1", { resume: { url } });
  await endpoint.deliver(payment("o1"));
  return waiter;
}

function assertRepeats(deployment, requests, count) {
  assert.equal(requests.length, count);
  for (const request of requests) {
    deployment.verified(request);
    assert.equal(request.text, requests[0].text);
    assert.equal(request.headers["webhook-id"], requests[0].headers["webhook-id"]);
  }
}

// These wait out real timeouts and leases, so they all run at once.
describe("a callback survives", { concurrency: true }, () => {
  test("errors: it is retried with the same id and bytes, signed afresh", async () => {
    const receiver = await app.receiver(answering(500, 404, 401));
    const waiter = await resumedWith(app, receiver.url);
    assert.equal((await app.callbackOf(waiter, isAccepted)).attempts, 4);
    assertRepeats(app, receiver.requests, 4);
    const [first, , , last] = receiver.requests.map(({ headers }) => headers["webhook-timestamp"]);
    assert.ok(Number(last) > Number(first));
  });

  test("a dropped connection", async () => {
    const receiver = await app.receiver(answering((_, response) => void response.destroy()));
    await app.callbackOf(await resumedWith(app, receiver.url), isAccepted);
    assertRepeats(app, receiver.requests, 2);
  });

  test("an answer whose body never ends", async () => {
    const receiver = await app.receiver((_, response) => void response.writeHead(200).write("a"));
    const callback = await app.callbackOf(await resumedWith(app, receiver.url), isAccepted);
    assert.equal(callback.attempts, 1);
  });

  for (const status of [307, 308]) {
    test(`a ${status} within the receiver's origin, which is followed`, async () => {
      const moved = { status, headers: { location: "/resume/" } };
      const receiver = await app.receiver(({ path }) => (path === "/resume" ? moved : 200));
      const waiter = await resumedWith(app, `${receiver.url}/resume`);
      assert.equal((await app.callbackOf(waiter, isAccepted)).attempts, 1);
      assert.equal(receiver.requests[1].path, "/resume/");
      assertRepeats(app, receiver.requests, 2);
    });
  }

  for (const status of [301, 302, 303]) {
    test(`a ${status}, which is a failure and is not followed`, async () => {
      const receiver = await app.receiver(() => ({ status, headers: { location: "/moved" } }));
      const waiter = await resumedWith(app, receiver.url);
      const callback = await app.callbackOf(waiter, hasFailedOnce);
      assert.equal(callback.status, "pending");
      assert.match(callback.lastError, new RegExp(status));
      assert.ok(receiver.requests.every(({ path }) => path === "/"));
    });
  }

  for (const [form, inTenMinutes] of [
    ["seconds", () => "600"],
    ["a date", () => new Date(Date.now() + 601_000).toUTCString()],
  ]) {
    test(`a busy receiver, whose Retry-After in ${form} it honours`, async () => {
      const busy = () => ({ status: 429, headers: { "retry-after": inTenMinutes() } });
      const receiver = await app.receiver(answering(busy));
      const callback = await app.callbackOf(await resumedWith(app, receiver.url), hasFailedOnce);
      const delay = Date.parse(callback.nextAttemptAt) - receiver.requests[0].arrivedAt;
      assert.ok(delay >= 599_000 && delay < 900_000, `${delay} ms`);
    });
  }

  test("a 410, which ends the retries but leaves it visible and the result readable", async () => {
    const receiver = await app.receiver(() => 410);
    const waiter = await resumedWith(app, receiver.url);
    const callback = await app.callbackOf(waiter, ({ status }) => status === "failed");
    assert.deepEqual([callback.attempts, callback.nextAttemptAt], [1, null]);
    assert.match(callback.lastError, /410/);
    assert.equal((await app.read(waiter)).result.ok, true);
  });

  test("a receiver that hangs: the attempt is ended and repeated", async () => {
    const receiver = await app.receiver(answering(hang));
    const waiter = await resumedWith(app, receiver.url);
    assert.equal((await app.callbackOf(waiter, isAccepted)).attempts, 2);
    assertRepeats(app, receiver.requests, 2);
    assert.ok(
      receiver.requests[1].arrivedAt > Date.parse((await app.read(waiter)).settledAt) + 1e4,
    );
  });

  test("another destination hanging, with more callbacks than can be in flight", async (t) => {
    const own = await deploy({}, t);
    let abandoned = 0;
    const hung = await own.receiver((_, response) => {
      response.on("close", () => abandoned++);
      return hang();
    });
    const healthy = await own.receiver();
    const endpoint = await own.endpoint();
    await times(150, () => endpoint.waitFor("o1", { resume: { url: hung.url } }));
    await endpoint.waitFor("o1", { resume: { url: healthy.url } });
    await endpoint.waitFor("o2", { resume: { url: healthy.url } });

    await endpoint.deliver(payment("o1"));
    await Promise.all([hung.next(), healthy.next()]);
    await endpoint.deliver(payment("o2"));
    await healthy.next();
    assert.equal(abandoned, 0, "the healthy callbacks did not wait for an attempt to end");
  });

  test("kill -9 while it waits for a retry, with no request to wake the endpoint", async (t) => {
    const own = await deploy({}, t);
    let answer = 503;
    const receiver = await own.receiver((request) => (request.answer = answer));
    const waiter = await resumedWith(own, receiver.url);
    await own.callbackOf(waiter, hasFailedOnce);
    await own.worker.kill();
    answer = 200;
    await own.worker.restart();
    await receiver.next((request) => request.answer === 200);
    assertRepeats(own, receiver.requests, receiver.requests.length);
    await own.callbackOf(waiter, isAccepted);
  });

  test("kill -9 in the middle of an attempt", async (t) => {
    const own = await deploy({}, t);
    const receiver = await own.receiver(answering(hang));
    const waiter = await resumedWith(own, receiver.url);
    await receiver.next();
    await own.worker.restart();
    await receiver.next();
    assertRepeats(own, receiver.requests, 2);
    await own.callbackOf(waiter, isAccepted);
  });

  test("kill -9 before it exists: waiters, keys, duplicates and timeouts carry on", async (t) => {
    const own = await deploy({}, t);
    const receiver = await own.receiver();
    const endpoint = await own.endpoint({ resume: { url: receiver.url } });
    const event = payment("earlier");
    const deliveryId = await endpoint.deliver(event);
    const live = await endpoint.waitFor("o1", { idempotencyKey: "k" });
    const expiring = await endpoint.waitFor("o1", { timeout: "2s" });
    await own.worker.kill();
    await clockPasses(expiring.expiresAt);
    await own.worker.restart();

    await endpoint.deliver(payment("o1"));
    assert.equal(await endpoint.deliver(event), deliveryId);
    assert.equal((await endpoint.waitFor("o1", { idempotencyKey: "k" })).id, live.id);
    const typeSentFor = ({ id }) =>
      eventually(() => receiver.requests.find(({ body }) => body.waiterId === id).body.type);
    assert.equal(await typeSentFor(live), "waiter.resumed");
    assert.equal(await typeSentFor(expiring), "waiter.timed_out");
  });
});
