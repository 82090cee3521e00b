import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { deploy, newKey, newSecret, ORDER_PATH, payment } from "./support/deployment.mjs";
import { eventually } from "./support/index.mjs";

const PAID = "payment_intent.succeeded";
const WAITER_KEY = newKey();

const app = await deploy({ vars: { HOOKWAIT_WAITER_KEY: WAITER_KEY } });

const explain = (waiter) => app.get(`/waiters/${waiter.id}/explain`);
const kindsOf = ({ causes }) => [...new Set(causes.map(({ kind }) => kind))].sort();
const causeOf = ({ causes }, wanted) => causes.find(({ kind }) => kind === wanted);

describe("explain", { concurrency: true }, () => {
  test("says that nothing has arrived, and nothing else", async () => {
    const shop = await app.endpoint();
    const waiter = await shop.waitFor("A");
    const explanation = await explain(waiter);
    assert.equal(explanation.id, waiter.id);
    assert.equal(explanation.status, "waiting");
    assert.deepEqual(kindsOf(explanation), ["no_deliveries"]);
    assert.deepEqual(explanation.nearest, []);
    assert.deepEqual(explanation.searched, { deliveries: 0, missing: 0, complete: true });
  });

  test("gives each path's expected and actual value, nearest delivery first", async () => {
    const shop = await app.endpoint();
    const waiter = await shop.create({ match: { "event.type": PAID, [ORDER_PATH]: "ord_1" } });
    await shop.deliver(payment("other", { type: "charge.updated" }));
    const near = await shop.deliver(payment("ORD_1"));
    await shop.deliver(payment("another", { type: "charge.updated" }));

    const explanation = await explain(waiter);
    const [nearest] = explanation.nearest;
    assert.equal(nearest.deliveryId, near);
    assert.deepEqual(nearest.paths, [
      { path: ORDER_PATH, expected: "ord_1", actual: "ORD_1", missing: false, matches: false },
      { path: "event.type", expected: PAID, actual: PAID, missing: false, matches: true },
    ]);
    assert.deepEqual(kindsOf(explanation), ["value_mismatch"]);
    const { message, deliveryId } = causeOf(explanation, "value_mismatch");
    assert.equal(deliveryId, near);
    for (const part of [ORDER_PATH, "ord_1", "ORD_1"]) assert.ok(message.includes(part), message);
  });

  test("tells a missing path from one that holds null or an object", async () => {
    const shop = await app.endpoint();
    const match = { "event.absent": "x", "event.data": "x", "event.nothing": "x" };
    const waiter = await shop.create({ match });
    await shop.deliver(payment("A", { nothing: null }));

    const explanation = await explain(waiter);
    assert.deepEqual(
      explanation.nearest[0].paths.map(({ path, actual, missing }) => [path, actual, missing]),
      [
        ["event.absent", null, true],
        ["event.data", "an object", false],
        ["event.nothing", "null", false],
      ],
    );
    assert.deepEqual([kindsOf(explanation), explanation.nearest[0].isOwn], [["not_yet"], false]);
  });

  test("shows 64-bit ids whole", async () => {
    const shop = await app.endpoint();
    const waiter = await shop.create('{"match": {"event.order": 9007199254740993}}');
    await shop.deliver('{"id": "evt_1", "order": 9007199254740992}');
    const [{ expected, actual }] = (await explain(waiter)).nearest[0].paths;
    assert.deepEqual([expected, actual], ["9007199254740993", "9007199254740992"]);
  });

  test("names the filter clause that failed", async () => {
    const shop = await app.endpoint();
    const filter = `event.type == '${PAID}' && event.data.object.amount > 5000`;
    const waiter = await shop.waitFor("A", { filter });
    const deliveryId = await shop.deliver(payment("A"));

    const explanation = await explain(waiter);
    assert.deepEqual(kindsOf(explanation), ["filter_failed"]);
    assert.equal(causeOf(explanation, "filter_failed").deliveryId, deliveryId);
    assert.deepEqual(explanation.nearest[0].filter, {
      clause: "event.data.object.amount > 5000",
      actual: "4200",
    });
  });

  test("finds the event that beat its waiter, and points to lookback", async () => {
    const shop = await app.endpoint();
    const early = await shop.deliver(payment("A"));
    const explanation = await explain(await shop.waitFor("A"));
    const cause = causeOf(explanation, "arrived_before_waiter");
    assert.equal(cause.deliveryId, early);
    assert.match(cause.message, /lookback/);
    assert.equal(causeOf(explanation, "duplicate_dropped"), undefined);
  });

  test("does not blame an earlier event that would not have matched", async () => {
    const shop = await app.endpoint();
    const events = [payment("B"), payment("A", { type: "charge.updated" })];
    for (const event of events) await shop.deliver(event);
    const waiter = await shop.waitFor("A", { filter: `event.type == '${PAID}'` });
    for (const event of events) await shop.deliver(event);

    const kinds = kindsOf(await explain(waiter));
    assert.ok(
      !kinds.includes("arrived_before_waiter") && !kinds.includes("duplicate_dropped"),
      `${kinds}`,
    );
  });

  test("reports a duplicate that would have matched, only if it came during the wait", async () => {
    const shop = await app.endpoint();
    const event = payment("A");
    const first = await shop.deliver(event);
    const waiting = await shop.waitFor("A");
    await shop.deliver(event);
    const later = await shop.waitFor("A");

    assert.equal(causeOf(await explain(waiting), "duplicate_dropped").deliveryId, first);
    assert.equal(causeOf(await explain(later), "duplicate_dropped"), undefined);
  });

  test("finds the event that came after the timeout", async () => {
    const shop = await app.endpoint();
    const waiter = await shop.waitFor("A", { timeout: "1s" });
    await app.settled(waiter);
    const late = await shop.deliver(payment("A"));

    const explanation = await explain(waiter);
    assert.equal(explanation.status, "timed_out");
    assert.equal(causeOf(explanation, "arrived_after_waiter").deliveryId, late);
  });

  test("finds a matching event that went to another waiter's own URL", async () => {
    const shop = await app.endpoint();
    const [waiter, other] = [await shop.waitFor("A"), await shop.create({})];
    const astray = await shop.deliver(payment("A"), { url: other.url });
    assert.equal(causeOf(await explain(waiter), "wrong_url").deliveryId, astray);
  });

  test("counts refusals by reason, and shows nothing of a forged body", async () => {
    const shop = await app.endpoint();
    const waiter = await shop.waitFor("A");
    await Promise.all([
      shop.send(payment("forged-marker"), { secret: newSecret() }),
      shop.send(payment("forged-marker"), { secret: newSecret() }),
      shop.send(payment("A"), { timestamp: 1 }),
    ]);

    const explanation = await eventually(async () => {
      const found = await explain(waiter);
      const refusals = found.causes.filter(({ kind }) => kind === "refused");
      assert.deepEqual(Object.fromEntries(refusals.map(({ reason, count }) => [reason, count])), {
        signature_mismatch: 2,
        stale_timestamp: 1,
      });
      return found;
    });
    assert.deepEqual(explanation.nearest, []);
    assert.doesNotMatch(JSON.stringify(explanation), /forged-marker/);
  });

  test("says that the endpoint has no secret, until it has one", async () => {
    const shop = await app.endpoint({ secret: undefined });
    const waiter = await shop.waitFor("A");
    assert.ok(causeOf(await explain(waiter), "no_secret"));
    await app.put(`${shop.path}/secret`, { secret: newSecret() });
    assert.deepEqual(kindsOf(await explain(waiter)), ["no_deliveries"]);
  });

  test("says that the endpoint is disabled, until it is enabled", async () => {
    const shop = await app.endpoint();
    const waiter = await shop.waitFor("A");
    await app.post(`${shop.path}/disable`);
    assert.ok(causeOf(await explain(waiter), "endpoint_disabled"));
    await app.post(`${shop.path}/enable`);
    assert.deepEqual(kindsOf(await explain(waiter)), ["no_deliveries"]);
  });

  test("reports a failing callback by its origin, and no cause once it is accepted", async () => {
    let status = 503;
    const receiver = await app.receiver(() => status);
    const shop = await app.endpoint();
    const waiter = await shop.waitFor("A", { resume: { url: `${receiver.url}/token-in-path` } });
    await shop.deliver(payment("B"));
    await shop.deliver(payment("A"));
    await app.callbackOf(waiter, ({ lastError }) => lastError);

    const explanation = await explain(waiter);
    assert.deepEqual(kindsOf(explanation), ["callback_failing"]);
    const [cause] = explanation.causes;
    assert.equal(cause.destination, receiver.url);
    assert.match(cause.lastError, /503/);
    assert.doesNotMatch(JSON.stringify(explanation), /token-in-path/);

    status = 200;
    await app.callbackOf(waiter, (callback) => callback.status === "accepted");
    assert.deepEqual((await explain(waiter)).causes, []);
  });

  test("shows nothing of an erased delivery, and does not deny that it came", async () => {
    const shop = await app.endpoint();
    const waiter = await shop.waitFor("A");
    await app.delete(`/deliveries/${await shop.deliver(payment("erased-marker"))}`);
    const explanation = await explain(waiter);
    assert.doesNotMatch(JSON.stringify(explanation), /erased-marker/);
    assert.deepEqual(explanation.causes, []);
    assert.deepEqual([explanation.searched.complete, explanation.searched.missing], [false, 1]);
  });

  test("puts a near miss before a stray refusal", async () => {
    const shop = await app.endpoint();
    const waiter = await shop.create({ match: { "event.type": PAID, [ORDER_PATH]: "ord_1" } });
    await shop.send(payment("A"), { secret: newSecret() });
    await shop.deliver(payment("ORD_1"));
    await eventually(async () => causeOf(await explain(waiter), "refused"));
    const { causes, summary } = await explain(waiter);
    assert.deepEqual(
      causes.map(({ kind }) => kind),
      ["value_mismatch", "refused"],
    );
    assert.match(summary, /ORD_1/);
  });

  test("cuts a long value short, and searches past large events", async () => {
    const shop = await app.endpoint();
    const waiter = await shop.waitFor("A");
    for (let sent = 0; sent < 8; sent++) await shop.deliver(payment("x".repeat(3_000_000)));

    const explanation = await explain(waiter);
    assert.equal(explanation.searched.complete, true);
    assert.match(explanation.nearest[0].paths[0].actual, /^x{100}/);
    assert.ok(JSON.stringify(explanation).length < 10_000);
  });

  test("is closed to the waiter key, since it shows other runs' events", async () => {
    const path = `/waiters/${(await (await app.endpoint()).waitFor("A")).id}`;
    const statusOf = async (route) =>
      (await app.api("GET", route, undefined, { key: WAITER_KEY })).status;
    assert.deepEqual([await statusOf(path), await statusOf(`${path}/explain`)], [200, 401]);
  });
});
