import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { describe, test } from "node:test";
import { assertError, deploy, newKey, payment, times } from "./support/deployment.mjs";
import { eventually } from "./support/index.mjs";
import { tablesIn } from "./support/storage.mjs";

const isGone = async (app, path) => (await app.api("GET", path)).status === 404;
const isAccepted = ({ status }) => status === "accepted";
const bulky = (orderId) => payment(orderId, { padding: randomBytes(50_000).toString("hex") });

/** Which of the texts some table holds. */
async function storedOf({ worker }, texts) {
  await worker.kill();
  const tables = tablesIn(worker.storage);
  await worker.restart();
  return texts.filter((text) => tables.includes(text));
}

describe("what is stored", { concurrency: true }, () => {
  test("an erased waiter's content is in no table", async (t) => {
    const app = await deploy({}, t);
    const receiver = await app.receiver();
    const endpoint = await app.endpoint();
    const texts = await times(6, newKey);
    const [value, filtered, tag, context, path, idempotencyKey] = texts;
    const waiter = await endpoint.waitFor(value, {
      filter: `event.note == '${filtered}'`,
      tags: [tag],
      context,
      resume: { url: `${receiver.url}/${path}` },
      idempotencyKey,
    });
    await app.cancel(waiter);
    await app.callbackOf(waiter, isAccepted);
    assert.deepEqual(await storedOf(app, [value, tag, context]), [value, tag, context]);

    assert.deepEqual(await app.delete(`/waiters/${waiter.id}`), { id: waiter.id, erased: true });
    assertError(await app.api("GET", `/waiters/${waiter.id}`), 404, "not_found");
    assert.deepEqual(await storedOf(app, texts), []);
  });

  test("an erased delivery's content is in no table, and its copies are still known", async (t) => {
    const app = await deploy({}, t);
    const receiver = await app.receiver();
    const subscribers = [
      { id: "all", url: receiver.url },
      { id: "filtered", url: receiver.url, filter: "event.email == 'other'" },
    ];
    const endpoint = await app.endpoint({ subscribers, resume: { url: receiver.url } });
    const texts = await times(3, newKey);
    const [email, header, tail] = texts;
    const waiter = await endpoint.waitFor("o1");
    const event = payment("o1", { email, padding: "x".repeat(3_000_000), tail });
    const id = await endpoint.deliver(event, { headers: { "x-customer": header } });
    await app.deliveryWithStatus(id, "succeeded");
    const replay = await app.post(`/deliveries/${id}/replay`);
    await app.deliveryWithStatus(replay.deliveryId, "succeeded");
    assert.deepEqual(await storedOf(app, texts), texts);

    assert.deepEqual(await app.delete(`/deliveries/${id}`), { id, erased: true });
    assertError(await app.api("GET", `/deliveries/${id}`), 404, "not_found");
    const { eventErased, output } = (await app.read(waiter)).result;
    assert.deepEqual([eventErased, output.event, output.headers], [true, null, {}]);
    const later = await endpoint.waitFor("o1");
    assert.equal(await endpoint.deliver(event), id);
    assert.equal(await app.statusOf(later), "waiting");
    assert.deepEqual(await storedOf(app, texts), []);
  });

  test("nothing is erased while a live waiter or a pending callback needs it", async (t) => {
    const app = await deploy({}, t);
    let answer = 503;
    const receiver = await app.receiver(() => answer);
    const endpoint = await app.endpoint();
    const waiter = await endpoint.waitFor("o1", { resume: { url: receiver.url } });
    assertError(await app.api("DELETE", `/waiters/${waiter.id}`), 422, "still_needed");
    const paths = [`/waiters/${waiter.id}`, `/deliveries/${await endpoint.deliver(payment("o1"))}`];
    for (const path of paths) assertError(await app.api("DELETE", path), 422, "still_needed");
    answer = 200;
    await app.callbackOf(waiter, isAccepted);
    for (const path of paths) assert.equal((await app.delete(path)).erased, true);
  });

  test("retention purges what is settled, and nothing that is still needed", async (t) => {
    const app = await deploy({ vars: { WEBHOOK_RETENTION: "2s" } }, t);
    let answer = 503;
    const receiver = await app.receiver(() => answer);
    const endpoint = await app.endpoint();
    const live = await endpoint.waitFor("live");
    const owed = await endpoint.waitFor("owed", { resume: { url: receiver.url } });
    const owedEvent = payment("owed");
    const owedId = await endpoint.deliver(owedEvent);
    const done = await endpoint.create({ idempotencyKey: "k" });
    await endpoint.deliver(payment("done"), { url: done.url });
    const event = payment("nobody's");
    const id = await endpoint.deliver(event);

    await eventually(() => isGone(app, `/waiters/${done.id}`));
    await eventually(() => isGone(app, `/deliveries/${id}`));
    assert.equal(await app.statusOf(live), "waiting");
    assert.deepEqual((await app.read(owed)).result.output.event, owedEvent);
    assert.equal(await endpoint.deliver(event), id, "the dedupe window outlasts retention");

    const successor = await endpoint.create({ idempotencyKey: "k" });
    assert.equal(successor.isCached, false);
    await endpoint.send(payment("late"), { url: done.url });
    assert.equal(await app.statusOf(successor), "waiting", "an old URL reaches no new waiter");

    answer = 200;
    await app.post(`/waiters/${owed.id}/redeliver`);
    await eventually(() => isGone(app, `/deliveries/${owedId}`));
    assert.deepEqual(receiver.requests.at(-1).body.output.event, owedEvent);
  });

  test("a busy endpoint sheds old deliveries, keeping what is needed", async (t) => {
    const app = await deploy({ vars: { WEBHOOK_STORAGE_LIMIT: 3_000_000 } }, t);
    const gone = await app.receiver(() => 410);
    const subscribers = [{ id: "down", url: gone.url, filter: "event.type == 'undelivered'" }];
    const endpoint = await app.endpoint({ subscribers });
    const waiter = await endpoint.waitFor("kept");
    const [kept, oldest] = [bulky("kept"), bulky("oldest")];
    await endpoint.deliver(kept);
    const undelivered = await endpoint.deliver({ ...bulky("other"), type: "undelivered" });
    const oldestId = await endpoint.deliver(oldest);

    let newest;
    for (let n = 0; n < 60; n++) newest = await endpoint.deliver(bulky(n));
    await eventually(() => isGone(app, `/deliveries/${oldestId}`));
    assert.equal(await endpoint.deliver(oldest), oldestId, "its dedupe key stays");
    assert.deepEqual((await app.read(waiter)).result.output.event, kept);
    for (const id of [undelivered, newest]) assert.ok((await app.get(`/deliveries/${id}`)).event);
  });

  test("a full endpoint gives 503, still ends waiters, and recovers", async (t) => {
    const app = await deploy({ vars: { WEBHOOK_STORAGE_LIMIT: 3_000_000 } }, t);
    const receiver = await app.receiver();
    const endpoint = await app.endpoint();
    const live = await endpoint.create({ resume: { url: receiver.url } });
    const waiters = await times(40, (n) => endpoint.waitFor(n));

    let stored = 0;
    const hasRoom = async () => (await endpoint.send(payment(`probe ${stored}`))).status === 200;
    while (stored < 39 && (await hasRoom())) await endpoint.deliver(bulky(stored++));
    const event = bulky("unwanted");
    assertError(await endpoint.send(event), 503, "storage_full", "WEBHOOK_STORAGE_LIMIT");
    assertError(await endpoint.tryCreate(), 503, "storage_full");
    assert.ok(stored >= 20, `only ${stored} events of 100 kB fitted in 3 MB`);
    await endpoint.deliver(bulky(stored));
    assert.equal(await app.statusOf(waiters[stored]), "resumed");
    await app.cancel(live);
    assert.equal(app.verified(await receiver.next()).type, "waiter.cancelled");
    await (await app.endpoint()).deliver(bulky("elsewhere"));

    for (const { id } of waiters.slice(0, 15)) await app.delete(`/waiters/${id}`);
    await eventually(() => endpoint.deliver(event));
    await endpoint.create();
  });
});
