// kill -9, again and again, while runs and a provider keep working and the receiver misbehaves.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { after, before, test } from "node:test";
import { Webhook } from "standardwebhooks";
import { eventually, sendStripe, startReceiver, startWorker } from "./support/index.mjs";

const KILLS = 20;
const CONCURRENT_RUNS = 8;
const ORDERS_BETWEEN_KILLS = 14;
const SECRET = "whsec_crash";

let worker;
let receiver;
const orders = [];
/** By `webhook-id`: every request that the receiver saw, and whether it took one. */
const callbacks = new Map();
let cutOff = 0;

/** What can become of an order. Each gives the statuses that its waiter may end in. */
const STORIES = {
  async paid(order) {
    await create(order, { match: matchOf(order) });
    await pay(order);
    return ["resumed"];
  },
  async paidTwice(order) {
    await create(order, { match: matchOf(order), resume: { orchestrator: "batched" } });
    const [first, second] = await Promise.all([pay(order), pay(order)]);
    assert.equal(first, second);
    return ["resumed"];
  },
  // So many at once that they share calls to the endpoint.
  async paidInABurst(order) {
    await Promise.all(Array.from({ length: 6 }, () => create(order, { match: matchOf(order) })));
    const ids = await Promise.all(Array.from({ length: 12 }, () => pay(order)));
    assert.equal(new Set(ids).size, 1);
    return ["resumed"];
  },
  async paidAtItsOwnUrl(order) {
    await create(order, {});
    await pay(order, order.waiter.url);
    return ["resumed"];
  },
  async attachedLate(order) {
    await create(order, { match: matchOf(order), resume: undefined });
    await pay(order);
    await post(`/waiters/${order.waiter.id}/wait`, { resume: { url: receiver.url } });
    return ["resumed"];
  },
  async cancelledAsItIsPaid(order) {
    await create(order, { match: matchOf(order) });
    const [{ cancelled }] = await Promise.all([
      post(`/waiters/${order.waiter.id}/cancel`),
      pay(order),
    ]);
    return [cancelled ? "cancelled" : "resumed"];
  },
  async paidAsItTimesOut(order) {
    await create(order, { match: matchOf(order), timeout: "40ms" });
    await pay(order);
    return ["resumed", "timed_out"];
  },
  async neverPaid(order) {
    await create(order, { match: matchOf(order), timeout: "1s" });
    return ["timed_out"];
  },
};

/** As a provider or an SDK would: again after a broken connection or a 5xx, and never after a 4xx. */
async function acknowledged(send) {
  const response = await eventually(async () => {
    const response = await send();
    return response.status < 500 && response;
  });
  assert.equal(response.status, 200, response.text);
  return response.body;
}

const post = (path, body) => acknowledged(() => worker.api("POST", path, body));
const get = (path) => acknowledged(() => worker.api("GET", path));
const matchOf = (order) => ({ "event.order": order.id });
const eventOf = (order) => ({ id: `evt_${order.id}`, order: order.id });

async function create(order, fields) {
  order.waiter = await post(`/endpoints/${order.endpoint.id}/waiters`, {
    idempotencyKey: order.id,
    context: order.id,
    resume: { url: receiver.url },
    ...fields,
  });
}

async function pay(order, url = order.endpoint.url) {
  const { deliveryId } = await acknowledged(() => sendStripe(url, SECRET, eventOf(order)));
  order.deliveryId = deliveryId;
  return deliveryId;
}

/** A callback's first attempt fails in one of three ways, or not at all. Repeats are taken. */
function misbehave(request, response) {
  const id = request.headers["webhook-id"];
  const callback = callbacks.get(id) ?? { requests: [], isAccepted: false };
  callbacks.set(id, callback);
  const isFirst = callback.requests.push(request) === 1;
  const fate = isFirst ? createHash("sha256").update(id).digest()[0] % 8 : undefined;
  if (fate === 0) return 503;
  if (fate === 1) response.destroy();
  if (fate === 2) cutOff += 1;
  if (fate === 1 || fate === 2) return new Promise(() => {});
  callback.isAccepted = true;
  return 200;
}

async function keepOrdering(endpoints, isOver) {
  const stories = Object.values(STORIES);
  while (!isOver()) {
    const n = orders.length;
    const order = { id: `order-${n}`, endpoint: endpoints[n % endpoints.length] };
    orders.push(order);
    order.endings = await stories[n % stories.length](order);
  }
}

/** Each kill comes while requests are open and the receiver is holding a callback. */
async function keepKilling() {
  for (let kill = 0; kill < KILLS; kill++) {
    const [ordersBefore, cutOffBefore] = [orders.length, cutOff];
    await eventually(
      () => orders.length >= ordersBefore + ORDERS_BETWEEN_KILLS && cutOff > cutOffBefore,
    );
    await worker.restart();
  }
}

/** What the receiver has accepted, as one entry for each waiter or subscriber that was told. */
function accepted() {
  const bodies = [...callbacks.values()]
    .filter((callback) => callback.isAccepted)
    .map((callback) => callback.requests[0].body);
  return bodies.flatMap((body) => body.waiters?.map((each) => ({ ...body, ...each })) ?? body);
}

const toWaiters = () => accepted().filter((body) => body.waiterId);
const toSubscriber = () => accepted().filter((body) => body.subscriberId);
const paidAtEndpoints = () => orders.filter((order) => order.deliveryId && !order.waiter.url);

before(async () => {
  receiver = await startReceiver(misbehave);
  const batched = { type: "http", url: receiver.url, batch: true };
  worker = await startWorker({ vars: { ORCHESTRATORS: { batched } } });
  const subscribers = [{ id: "ledger", url: receiver.url }];
  const config = { source: "stripe", secret: SECRET, subscribers };
  const endpoints = await Promise.all(
    ["eu", "us"].map((id) => acknowledged(() => worker.api("PUT", `/endpoints/${id}`, config))),
  );

  let isOver = false;
  const runs = Array.from({ length: CONCURRENT_RUNS }, () => keepOrdering(endpoints, () => isOver));
  const killing = keepKilling().finally(() => {
    isOver = true;
  });
  await Promise.all([killing, ...runs]);
  // Only the receiver is watched, so no request of ours can wake an object whose alarm was lost.
  await eventually(
    () => toWaiters().length >= orders.length && toSubscriber().length >= paidAtEndpoints().length,
    { timeoutMs: 120_000 },
  );
  await eventually(async () => (await get("/callbacks?status=pending")).data.length === 0);
});

after(async () => {
  await worker.stop();
  await receiver.close();
});

test("every waiter ends once, as its run was told, and its target accepts the news", async () => {
  const told = Map.groupBy(toWaiters(), (body) => body.waiterId);
  assert.equal(told.size, orders.length);
  for (const order of orders) {
    const { status } = await get(`/waiters/${order.waiter.id}`);
    assert.ok(order.endings.includes(status), `${order.id} is ${status}`);
    const news = told.get(order.waiter.id).map((body) => [body.type, body.context]);
    assert.deepEqual(news, [[`waiter.${status}`, order.id]]);
  }
  assert.deepEqual((await get("/callbacks?status=failed")).data, []);
});

test("a run is resumed only by its own event, under the id that the provider was given", () => {
  const ordersByWaiter = new Map(orders.map((order) => [order.waiter.id, order]));
  const resumed = toWaiters().filter((body) => body.ok);
  assert.ok(resumed.length > orders.length / 2);
  for (const { waiterId, output } of resumed) {
    const order = ordersByWaiter.get(waiterId);
    assert.deepEqual(
      [output.event, output.deliveryId, output.endpoint.id],
      [eventOf(order), order.deliveryId, order.endpoint.id],
    );
  }
});

test("the subscriber gets each event as one delivery, however often the provider sent it", () => {
  const got = toSubscriber().map(({ output }) => `${output.event.order} ${output.deliveryId}`);
  const sent = paidAtEndpoints().map((order) => `${order.id} ${order.deliveryId}`);
  assert.deepEqual(got.sort(), sent.sort());
});

test("every repeat has the same bytes under the same id, and a good signature", () => {
  const webhook = new Webhook(worker.callbackSecret);
  const repeated = [...callbacks.values()].filter(({ requests }) => requests.length > 1);
  assert.ok(repeated.length >= KILLS);
  for (const { requests, isAccepted } of callbacks.values()) {
    assert.ok(isAccepted);
    for (const { text, headers } of requests) {
      assert.equal(text, requests[0].text);
      // `verify` would refuse the early ones as stale after a slow run.
      const sentAt = new Date(headers["webhook-timestamp"] * 1000);
      assert.equal(headers["webhook-signature"], webhook.sign(headers["webhook-id"], sentAt, text));
    }
  }
});
