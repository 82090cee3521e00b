import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  assertError,
  clockPasses,
  deploy,
  ORDER_PATH,
  payment,
  times,
} from "./support/deployment.mjs";

const LOOKBACK = { lookback: "10m" };

const app = await deploy();
const receiver = await app.receiver();

const resumedBy = async (waiter) => (await app.read(waiter)).result?.output.deliveryId;

async function assertRefused(shop, request, mention) {
  assertError(await shop.tryCreate(request), 400, "invalid_request", mention);
  assert.deepEqual(await shop.waiters(), []);
}

describe("lookback", { concurrency: true }, () => {
  test("is off by default", async () => {
    const shop = await app.endpoint();
    await shop.deliver(payment("A"));
    assert.equal((await shop.waitFor("A")).status, "waiting");
  });

  test("resumes at once with the earlier event, and calls back", async () => {
    const shop = await app.endpoint();
    const event = payment("A");
    const deliveryId = await shop.deliver(event);
    const waiter = await shop.waitFor("A", { ...LOOKBACK, resume: { url: receiver.url } });
    assert.equal(waiter.status, "resumed");

    const { body } = await receiver.next((request) => request.body.waiterId === waiter.id);
    assert.deepEqual(
      [body.type, body.output.deliveryId, body.output.event],
      ["waiter.resumed", deliveryId, event],
    );
    await app.callbackOf(waiter, ({ status }) => status === "accepted");
    const { status, targets } = await app.get(`/deliveries/${deliveryId}`);
    assert.equal(status, "succeeded");
    assert.deepEqual(targets[0].waiters, { matched: 1, resumed: 1, failed: 0 });
    assert.equal((await app.get(shop.path)).liveWaiters, 0);
  });

  test("takes the earliest delivery that passes both match and filter", async () => {
    const shop = await app.endpoint();
    await shop.deliver(payment("B"));
    await shop.deliver(payment("A", { type: "payment_intent.created" }));
    const earliest = await shop.deliver(payment("A"));
    await shop.deliver(payment("A"));
    const waiter = await shop.waitFor("A", {
      ...LOOKBACK,
      filter: "event.type == 'payment_intent.succeeded'",
    });
    assert.equal(await resumedBy(waiter), earliest);
  });

  test("reads headers and webhook fields as a live match does", async () => {
    const shop = await app.endpoint({ tenantId: "t1" });
    const deliveryId = await shop.deliver(payment("A"));
    const match = {
      "header.Content-Type": "application/json",
      "webhook.tenantId": "t1",
      "webhook.deliveryId": deliveryId,
      "event.data.object.amount": "4200",
    };
    assert.equal(await resumedBy(await shop.create({ ...LOOKBACK, match })), deliveryId);
  });

  test("goes on waiting when nothing earlier matches", async () => {
    const shop = await app.endpoint();
    await shop.deliver(payment("B"));
    const waiter = await shop.waitFor("A", LOOKBACK);
    assert.equal(waiter.status, "waiting");
    const later = await shop.deliver(payment("A"));
    assert.equal(await resumedBy(waiter), later);
  });

  test("sees a delivery that resumed another waiter", async () => {
    const shop = await app.endpoint();
    await shop.waitFor("A");
    const deliveryId = await shop.deliver(payment("A"));
    assert.equal(await resumedBy(await shop.waitFor("A", LOOKBACK)), deliveryId);
    const { targets } = await app.get(`/deliveries/${deliveryId}`);
    assert.deepEqual(targets[0].waiters, { matched: 2, resumed: 2, failed: 0 });
  });

  test("dates a delivery by its first copy, not by a duplicate or a replay", async () => {
    const shop = await app.endpoint({ subscribers: [{ id: "all", url: receiver.url }] });
    const event = payment("A");
    const deliveryId = await shop.deliver(event);
    const { createdAt } = await app.get(`/deliveries/${deliveryId}`);
    await clockPasses(Date.parse(createdAt) + 2_100);
    await shop.deliver(event);
    await app.post(`/deliveries/${deliveryId}/replay`);
    assert.equal((await shop.waitFor("A", { lookback: "2s" })).status, "waiting");
    assert.equal(await resumedBy(await shop.waitFor("A", LOOKBACK)), deliveryId);
  });

  test("does not see a delivery to a waiter's own URL, or to another endpoint", async () => {
    const [shop, other] = [await app.endpoint(), await app.endpoint()];
    await shop.deliver(payment("A"), { url: (await shop.create({})).url });
    await other.deliver(payment("A"));
    assert.equal((await shop.waitFor("A", LOOKBACK)).status, "waiting");
  });

  test("gives a repeated create its first waiter and event", async () => {
    const shop = await app.endpoint();
    const deliveryId = await shop.deliver(payment("A"));
    const request = { ...LOOKBACK, idempotencyKey: "order-A" };
    const first = await shop.waitFor("A", request);
    const second = await shop.waitFor("A", request);
    assert.deepEqual([second.id, second.isCached, second.status], [first.id, true, "resumed"]);
    const { targets } = await app.get(`/deliveries/${deliveryId}`);
    assert.equal(targets[0].waiters.matched, 1);
  });

  test("resumes every waiter, whichever of create and delivery comes first", async () => {
    const shop = await app.endpoint();
    const race = async (order) => {
      const [deliveryId, waiter] = await Promise.all([
        shop.deliver(payment(order)),
        shop.waitFor(order, LOOKBACK),
      ]);
      assert.equal(await resumedBy(waiter), deliveryId);
    };
    await times(30, race);
  });

  test("needs a match, and a duration of 24 hours at most", async () => {
    const shop = await app.endpoint();
    const match = { [ORDER_PATH]: "A" };
    await assertRefused(shop, LOOKBACK, "match");
    await assertRefused(shop, { match, lookback: "25h" }, "lookback");
    await assertRefused(shop, { match, lookback: "a while" }, "lookback");
    assert.equal((await shop.create({ match, lookback: "24h" })).status, "waiting");
  });

  test("searches a window that takes many turns", async () => {
    const shop = await app.endpoint();
    const deliveryId = await shop.deliver(payment("A"));
    for (let sent = 0; sent < 7; sent++)
      await shop.deliver(payment("B", { note: "x".repeat(5_000_000) }));
    assert.equal(await resumedBy(await shop.waitFor("A", LOOKBACK)), deliveryId);
  });

  test("starts after a delivery, and picks the latest on request", async () => {
    const shop = await app.endpoint();
    const ids = [];
    for (let sent = 0; sent < 3; sent++) ids.push(await shop.deliver(payment("A")));
    assert.equal(await resumedBy(await shop.waitFor("A", { after: ids[0] })), ids[1]);
    assert.equal(await resumedBy(await shop.waitFor("A", { ...LOOKBACK, pick: "latest" })), ids[2]);
    assert.equal((await shop.waitFor("A", { after: ids[2] })).status, "waiting");
  });

  test("never returns an erased event", async () => {
    const shop = await app.endpoint();
    await app.delete(`/deliveries/${await shop.deliver(payment("A"))}`);
    assert.equal((await shop.waitFor("A", LOOKBACK)).status, "waiting");
  });
});
