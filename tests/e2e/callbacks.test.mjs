import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { deploy, idsOf, newKey, newSecret, payment, times } from "./support/deployment.mjs";
import { eventually, startReceiver } from "./support/index.mjs";

const engine = await startReceiver();
after(() => engine.close());
const app = await deploy({
  services: { APP: engine.url },
  vars: {
    APP_TOKEN: newKey(),
    ORCHESTRATORS: {
      plain: { type: "http", url: `${engine.url}/plain`, tokenSecret: "APP_TOKEN" },
      batched: { type: "http", url: `${engine.url}/batched`, batch: true },
      small: { type: "http", url: `${engine.url}/small`, maxEventBytes: 10_000 },
      bound: { type: "http", binding: "APP" },
    },
  },
});
const hasStatus = (wanted) => (callback) => callback.status === wanted;
const sentFor = (waiter) => engine.next(({ body }) => body.waiterId === waiter.id);

describe("a callback", { concurrency: true }, () => {
  test("is accepted by any 2xx, and verifies with no other secret", async () => {
    const receiver = await app.receiver(({ path }) => Number(path.slice(1)));
    const endpoint = await app.endpoint();
    for (const status of [200, 201, 202, 204]) {
      const waiter = await endpoint.create({ resume: { url: `${receiver.url}/${status}` } });
      await app.cancel(waiter);
      const callback = await app.callbackOf(waiter, hasStatus("accepted"));
      const request = await receiver.next();
      assert.deepEqual(callback, {
        ...callback,
        id: request.headers["webhook-id"],
        type: "waiter.cancelled",
        destination: receiver.url,
        attempts: 1,
        lastError: null,
        nextAttemptAt: null,
        waiterId: waiter.id,
        waiterCount: 1,
      });
      app.verified(request);
      assert.throws(() => app.verified(request, newSecret()), /signature/i);
    }
  });

  test("goes to each of 300 waiters that one delivery resumes, under its own id", async () => {
    const receiver = await app.receiver();
    const endpoint = await app.endpoint({ resume: { url: receiver.url } });
    const waiters = await times(300, (context) => endpoint.waitFor("o1", { context }));
    await app.deliveryWithStatus(await endpoint.deliver(payment("o1")), "succeeded");
    const bodies = receiver.requests.map((request) => app.verified(request));
    for (const { waiterId, context } of bodies) assert.equal(waiterId, waiters[context].id);
    assert.equal(new Set(bodies.map(({ context }) => context)).size, 300);
    assert.equal(new Set(receiver.requests.map(({ headers }) => headers["webhook-id"])).size, 300);
  });

  test("waits its turn once WEBHOOK_CALLBACK_CONCURRENCY are in flight", async (t) => {
    const own = await deploy({ vars: { WEBHOOK_CALLBACK_CONCURRENCY: 3 } }, t);
    const inFlight = new Set();
    let most = 0;
    const receiver = await own.receiver(async (request) => {
      most = Math.max(most, inFlight.add(request).size);
      await eventually(() => most >= 3);
      inFlight.delete(request);
    });
    const endpoint = await own.endpoint({ resume: { url: receiver.url } });
    await times(20, () => endpoint.waitFor("o1"));
    await own.deliveryWithStatus(await endpoint.deliver(payment("o1")), "succeeded");
    assert.equal(most, 3);
  });

  test("is held while many fail at its destination, and goes once a probe succeeds", async () => {
    let status = 503;
    const receiver = await app.receiver(() => status);
    const endpoint = await app.endpoint({ resume: { url: receiver.url } });
    await times(40, () => endpoint.waitFor("o1"));
    const delivery = await endpoint.deliver(payment("o1"));
    await eventually(() => receiver.requests.length > 2 * 40, { timeoutMs: 60_000 });
    status = 200;
    await app.deliveryWithStatus(delivery, "succeeded");
  });

  test("leaves the event out when its target asks, and the result still has it", async () => {
    const endpoint = await app.endpoint();
    const waiter = await endpoint.waitFor("o1", { resume: { url: engine.url, omitEvent: true } });
    await endpoint.deliver(payment("o1"));
    const { ok, eventOmitted, output } = app.verified(await sentFor(waiter));
    const { event, ...rest } = (await app.read(waiter)).result.output;
    assert.deepEqual([ok, eventOmitted, output], [true, true, rest]);
    assert.equal(event.type, "payment_intent.succeeded");
  });
});

describe("an http orchestrator", { concurrency: true }, () => {
  test("gets its token, which a plain URL never does", async () => {
    const endpoint = await app.endpoint({ resume: { orchestrator: "plain" } });
    const named = await endpoint.waitFor("o1");
    const plain = await endpoint.waitFor("o1", { resume: { url: `${engine.url}/plain` } });
    await endpoint.deliver(payment("o1"));
    const { path, headers } = await sentFor(named);
    assert.deepEqual(
      [path, headers.authorization],
      ["/plain", `Bearer ${app.worker.vars.APP_TOKEN}`],
    );
    assert.equal((await sentFor(plain)).headers.authorization, undefined);
    assert.equal((await app.read(named)).callbacks[0].destination, "plain");
  });

  test("can be a service binding", async () => {
    const waiter = await (await app.endpoint()).create({ resume: { orchestrator: "bound" } });
    await app.cancel(waiter);
    assert.equal(app.verified(await sentFor(waiter)).type, "waiter.cancelled");
  });

  test("can serve a subscriber", async () => {
    const endpoint = await app.endpoint({ subscribers: [{ id: "audit", orchestrator: "plain" }] });
    const id = await endpoint.deliver(payment("o1"));
    const request = await engine.next(({ body }) => body.subscriberId === "audit");
    assert.equal(app.verified(request).output.deliveryId, id);
  });

  test("is sent only the events that fit it", async () => {
    const endpoint = await app.endpoint({ resume: { orchestrator: "small" } });
    const [small, large] = [await endpoint.waitFor("small"), await endpoint.waitFor("large")];
    await endpoint.deliver(payment("small"));
    await endpoint.deliver(payment("large", { padding: "x".repeat(10_000) }));
    const [fitted, omitted] = [(await sentFor(small)).body, (await sentFor(large)).body];
    assert.deepEqual([fitted.eventOmitted, "event" in fitted.output], [undefined, true]);
    assert.deepEqual([omitted.eventOmitted, "event" in omitted.output], [true, false]);
  });

  test("that takes batches gets the event once for up to 500 waiters", async () => {
    const endpoint = await app.endpoint({ resume: { orchestrator: "batched" } });
    const waiters = await times(501, (context) => endpoint.waitFor("o1", { context }));
    const event = payment("o1");
    const delivery = await app.deliveryWithStatus(await endpoint.deliver(event), "succeeded");
    assert.deepEqual(delivery.targets[0].waiters, { matched: 501, resumed: 501, failed: 0 });

    const batches = engine.requests
      .filter(({ body }) => body.output?.deliveryId === delivery.id)
      .map((request) => app.verified(request));
    assert.deepEqual(batches.map((batch) => batch.waiters.length).sort(), [1, 500]);
    for (const batch of batches) assert.deepEqual(batch.output.event, event);
    const tags = [`webhook:${endpoint.declaredId}`];
    assert.deepEqual(
      batches.flatMap((batch) => batch.waiters).sort((a, b) => a.context - b.context),
      waiters.map(({ id }, context) => ({ waiterId: id, tags, context })),
    );
  });

  test("that takes batches gets timeouts and cancels in the same form", async () => {
    const endpoint = await app.endpoint({ resume: { orchestrator: "batched" } });
    const [timedOut, cancelled] = [
      await endpoint.create({ timeout: "1s" }),
      await endpoint.create(),
    ];
    await app.cancel(cancelled);
    const typeFor = async ({ id }) =>
      app.verified(await engine.next(({ body }) => body.waiters?.[0].waiterId === id)).type;
    assert.equal(await typeFor(cancelled), "waiter.cancelled");
    assert.equal(await typeFor(timedOut), "waiter.timed_out");
  });

  test("has its URL and token read at each attempt, and its batch fixed", async (t) => {
    const receiver = await app.receiver(({ path }) => (path === "/new" ? 200 : 503));
    const settings = (path, APP_TOKEN) => {
      const entry = {
        type: "http",
        url: receiver.url + path,
        tokenSecret: "APP_TOKEN",
        batch: true,
      };
      return { vars: { APP_TOKEN, ORCHESTRATORS: JSON.stringify({ app: entry }) } };
    };
    const own = await deploy(settings("/old", "old-token"), t);
    const endpoint = await own.endpoint();
    const resume = { orchestrator: "app" };
    await times(2, () => endpoint.waitFor("o1", { resume }));
    const late = await endpoint.waitFor("o1");
    await endpoint.deliver(payment("o1"));
    const first = await receiver.next();
    await own.attach(late, resume);
    await eventually(async () => (await endpoint.callbacks()).every(({ lastError }) => lastError));

    await own.worker.restart(settings("/new", "new-token"));
    await own.post("/callbacks/redeliver");
    const { text, headers } = await receiver.next(
      (each) => each.path === "/new" && each.headers["webhook-id"] === first.headers["webhook-id"],
    );
    assert.deepEqual([text, headers.authorization], [first.text, "Bearer new-token"]);
  });
});

describe("listing and redelivering", { concurrency: true }, () => {
  /** A receiver that gives `answer` until it is told to recover. */
  async function outage(answer) {
    let isOver = false;
    const receiver = await app.receiver(() => (isOver ? 200 : answer));
    return { ...receiver, recover: () => (isOver = true) };
  }

  async function cancelledWith(endpoint, { url }, fits) {
    const waiter = await endpoint.create({ resume: { url } });
    await app.cancel(waiter);
    return app.callbackOf(waiter, fits);
  }

  test("callbacks are listed by status, endpoint and destination", async () => {
    const [good, gone] = [await app.receiver(), await outage(410)];
    const [first, second] = await times(2, () => app.endpoint());
    const accepted = await cancelledWith(first, good, hasStatus("accepted"));
    const failed = await cancelledWith(first, gone, hasStatus("failed"));
    const elsewhere = await cancelledWith(second, gone, hasStatus("failed"));

    for (const [query, expected] of [
      [`filter[endpoint]=${first.declaredId}`, [failed, accepted]],
      [`endpoint=${first.id},${second.id}&status=failed`, [elsewhere, failed]],
      [`filter[destination]=${gone.url}`, [elsewhere, failed]],
      [`filter[destination]=${good.url}/`, [accepted]],
      [`filter[destination]=${good.url}&filter[status]=pending,failed`, []],
    ]) {
      const pages = await app.pages(`/callbacks?page[size]=1&${query}`);
      assert.deepEqual(
        pages.flatMap(({ data }) => data),
        expected,
        query,
      );
    }
  });

  test("one call sends a destination's failed and pending callbacks, and no others", async () => {
    const answers = { "/gone": 410, "/busy": { status: 503, headers: { "retry-after": "3000" } } };
    const down = await app.receiver(({ path }) => answers[path]);
    const other = await outage(410);
    const [first, second] = await times(2, () => app.endpoint());
    const wasTried = ({ lastError }) => lastError;
    const stuck = [
      await cancelledWith(first, { url: `${down.url}/gone` }, hasStatus("failed")),
      await cancelledWith(second, { url: `${down.url}/busy` }, wasTried),
    ];
    await cancelledWith(first, { url: `${down.url}/fine` }, hasStatus("accepted"));
    await cancelledWith(first, other, hasStatus("failed"));
    Object.assign(answers, { "/gone": 200, "/busy": 200 });

    const query = `filter[destination]=${down.url}`;
    assert.deepEqual(await app.post(`/callbacks/redeliver?${query}`), { redelivered: 2 });
    await eventually(
      async () => (await app.get(`/callbacks?${query}&status=accepted`)).data.length === 3,
    );
    const resent = down.requests.slice(3).map(({ headers }) => headers["webhook-id"]);
    assert.deepEqual(resent.sort(), idsOf(stuck).sort());
    assert.equal(other.requests.length, 1);
  });

  test("a redelivery has the same id and bytes, though the endpoint has changed", async () => {
    const receiver = await outage(410);
    const endpoint = await app.endpoint({ metadata: { version: 1 } });
    const waiter = await endpoint.waitFor("o1", { resume: { url: receiver.url } });
    await endpoint.deliver(payment("o1"));
    await app.callbackOf(waiter, hasStatus("failed"));
    await endpoint.update({ metadata: { version: 2 }, tenantId: "t2" });
    receiver.recover();

    // The second round repeats a callback that was accepted.
    for (const count of [2, 3]) {
      assert.deepEqual(await app.post(`/waiters/${waiter.id}/redeliver`), { redelivered: 1 });
      await app.callbackOf(waiter, hasStatus("accepted"));
      assert.equal(receiver.requests.length, count);
    }
    const sent = receiver.requests.map(({ headers, text }) => headers["webhook-id"] + text);
    assert.equal(new Set(sent).size, 1);
    assert.deepEqual((await app.read(waiter)).result.output.endpoint.metadata, { version: 1 });
  });

  test("redelivering a waiter that still waits sends nothing", async () => {
    const waiter = await (await app.endpoint()).create({ resume: { url: engine.url } });
    assert.deepEqual(await app.post(`/waiters/${waiter.id}/redeliver`), { redelivered: 0 });
    assert.equal(await app.statusOf(waiter), "waiting");
  });
});
