import assert from "node:assert/strict";
import { test } from "node:test";
import { verifyCallback } from "../../client/core/callback.ts";
import { bodyOf, deploy, newKey, payment, times } from "./support/deployment.mjs";

const UNTIL_DONE = { until: "event.type == 'done'" };

const waiterKey = newKey();
const app = await deploy({ vars: { HOOKWAIT_WAITER_KEY: waiterKey } });

/** Reads a stream to its end as a run would: by long polls, with the waiter key. */
async function follow({ id }) {
  const events = [];
  for (;;) {
    const path = `/waiters/${id}/events?after=${events.length}&wait=20s`;
    const page = bodyOf(await app.api("GET", path, undefined, { key: waiterKey }));
    events.push(...page.data);
    if (page.status !== "waiting" && !page.hasMore) return { events, status: page.status };
  }
}

test("a reader and a target both get every event once, stored or live, in the order of commit", async () => {
  const [shop, receiver] = await Promise.all([app.endpoint(), app.receiver()]);
  await times(3, () => shop.deliver(payment("A")));
  const resume = { url: receiver.url };
  const waiter = await shop.waitFor("A", { ...UNTIL_DONE, lookback: "10m", resume });
  const following = follow(waiter);
  const progress = Array.from({ length: 20 }, () => payment("A"));
  await Promise.all([...progress, ...progress].map((event) => shop.deliver(event)));
  await shop.deliver(payment("A", { type: "done" }));

  const { events, status } = await following;
  const committed = (await shop.deliveries("page[size]=100")).map(({ id }) => id).reverse();
  assert.deepEqual([status, committed.length], ["resumed", 24]);
  assert.deepEqual(
    events.map(({ n, deliveryId }) => [n, deliveryId]),
    committed.map((id, index) => [index + 1, id]),
  );
  for (const { n, event } of events) {
    const body = app.verified(await receiver.next((request) => request.body.n === n));
    const type = n === 24 ? "waiter.resumed" : "waiter.event";
    assert.deepEqual([body.type, body.output.event], [type, event]);
  }
});

test("a stream that is cancelled still gives the events that it took", async () => {
  const shop = await app.endpoint();
  const waiter = await shop.create({ maxEvents: 5 });
  const event = payment("A");
  await shop.deliver(event, { url: waiter.url });
  const following = follow(waiter);
  await app.cancel(waiter);
  const { events, status } = await following;
  assert.deepEqual([status, events.map((it) => it.event)], ["cancelled", [event]]);
});

test("verifyCallback fetches the very event that a waiter.event left out", async () => {
  const [shop, receiver] = await Promise.all([app.endpoint(), app.receiver()]);
  await shop.waitFor("A", { ...UNTIL_DONE, resume: { url: receiver.url, omitEvent: true } });
  const sent = [payment("A"), payment("A"), payment("A", { type: "done" })];
  for (const event of sent) await shop.deliver(event);
  const { url: baseURL, callbackSecret: secret } = app.worker;
  for (const [index, event] of sent.entries()) {
    const { headers, text } = await receiver.next(({ body }) => body.n === index + 1);
    const options = { secret, baseURL, accessToken: waiterKey };
    const { waiters, result } = await verifyCallback({ headers, body: text }, options);
    assert.deepEqual([waiters[0].n, result.output.event], [index + 1, event]);
  }
});
