/** The longest that a bystander waits, on an endpoint that holds a great deal or is given it. */

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually } from "../../e2e/support/eventually.mjs";
import { Bystander, waitResult } from "../bystander.mjs";
import { startDestination } from "../destination.mjs";
import { BARE_BYTES, INVOICE, newOrders, SECRET, signedEvents } from "../events.mjs";
import { addLiveWaiters, inDatabase, multiply } from "../fill.mjs";
import { post } from "../http.mjs";
import { options, sized } from "../options.mjs";
import { duration, number } from "../report.mjs";
import { BUILD_FILES, invoicesTo, startHookwait, waiterFor } from "../servers.mjs";

const RECORDS = sized(1_000_000);
/** A finished wait is two records, its waiter and its delivery, and has a callback besides. */
const WAITS = Math.ceil(RECORDS / 2);
const PATIENCE = { timeoutMs: 600_000 };
const READS = 5;
/** How many of the backlog are redelivered and cancelled: three requests' worth. */
const CHANGED = Math.min(RECORDS, 30_000);
const WATCH_MS = sized(10_000, 1_000);

export async function history() {
  const { hookwait, deliveryId } = await withFinishedWaits();
  const bystander = new Bystander(hookwait);
  await hookwait.start();
  const cold = await bystander.during("cold", () => counted(hookwait, WAITS, 0));
  const reads = await whileReading(bystander, deliveryId);

  // Past 70% of its limit, an endpoint evicts until it is at 68%.
  const limit = Math.round((await hookwait.stats()).storage.usedBytes / 0.72);
  await hookwait.stop();
  hookwait.vars.WEBHOOK_STORAGE_LIMIT = String(limit);
  await hookwait.start();
  const hasRoom = async () => (await hookwait.stats()).storage.usedBytes < limit * 0.7;
  const eviction = await bystander.during("eviction", () => eventually(hasRoom, PATIENCE));
  return [
    waitResult(`${number(2 * WAITS)} records: a cold start, and counting them`, cold),
    reads,
    waitResult("The same: evicting the oldest, from 72% of the limit to 70%", eviction, "It"),
  ];
}

export async function backlog() {
  const down = await startDestination({ isDown: true });
  const hookwait = await startHookwait({ definition: invoicesTo(down) });
  const [order] = newOrders(1);
  const invoice = signedEvents(hookwait.ingestUrl, [order], { bytes: BARE_BYTES, type: INVOICE });
  const [{ json }] = await hookwait.deliver(invoice);
  await down.take(1);
  await hookwait.stop();
  multiply(hookwait, order, RECORDS);

  const bystander = new Bystander(hookwait);
  await hookwait.start();
  const cold = await bystander.during("cold", () => counted(hookwait, RECORDS, RECORDS));
  const reads = await whileReading(bystander, json.deliveryId);
  const redeliver = await bystander.during("redeliver", () =>
    changeMany(hookwait, "redeliver", "redelivered"),
  );
  const cancel = await bystander.during("cancel", () =>
    changeMany(hookwait, "cancel", "cancelled"),
  );
  const { pending, cancelled } = (await hookwait.stats()).callbacks;
  assert.deepEqual({ pending, cancelled }, { pending: RECORDS - CHANGED, cancelled: CHANGED });
  return [
    waitResult(`${number(RECORDS)} pending callbacks: a cold start, and counting them`, cold),
    reads,
    waitResult(
      `The same: redelivering ${number(CHANGED)}, while their destination fails`,
      redeliver,
      "It",
    ),
    waitResult(`The same: cancelling ${number(CHANGED)}`, cancel, "It"),
  ];
}

/** A deleted endpoint takes no deliveries, so this bystander reads a waiter. */
export async function deletion() {
  const destination = await startDestination();
  const hookwait = await startHookwait();
  const seeds = newOrders(1);
  const [id] = await hookwait.createWaiters([waiterFor(seeds[0], { url: destination.url })]);
  await hookwait.stop();
  addLiveWaiters(hookwait, seeds, newOrders(RECORDS - 1));
  await hookwait.start();
  assert.equal((await hookwait.stats()).liveWaiters, RECORDS);

  const bystander = new Bystander(hookwait, () => hookwait.request("GET", `/waiters/${id}`));
  const figures = await bystander.during("delete", async () => {
    await hookwait.api("DELETE", hookwait.endpoint);
    await sleep(WATCH_MS);
  });
  await destination.take(1);
  const work = `${number(RECORDS)} live waiters: deleting the endpoint, and ${duration(WATCH_MS)} more`;
  return [waitResult(work, figures)];
}

/** Only the database says how far backfills have come, and workerd must stop for it to be read. */
export async function upgrade() {
  if (!options.previous) return [{ work: "`upgrade`", measured: "not run: it needs `--previous`" }];
  const { hookwait } = await withFinishedWaits(options.previous);
  hookwait.files = BUILD_FILES;
  const bystander = new Bystander(hookwait);
  const figures = { longestMs: 0, cpuMs: 0, tookMs: 0 };
  let left;
  do {
    assert(figures.tookMs < PATIENCE.timeoutMs, "The backfills did not end");
    await hookwait.start();
    const { longestMs, cpuMs, tookMs } = await bystander.during("upgrade", () => sleep(WATCH_MS));
    figures.longestMs = Math.max(figures.longestMs, longestMs);
    figures.cpuMs = Math.max(figures.cpuMs, cpuMs);
    figures.tookMs += tookMs;
    await hookwait.stop();
    left = inDatabase(hookwait, (database) => database.prepare("SELECT * FROM backfills").all());
    console.error("Backfills left:", JSON.stringify(left));
  } while (left.length > 0);
  const work = `${number(2 * WAITS)} records of the previous build: migration and backfills`;
  return [waitResult(work, figures, "They")];
}

export async function crowd() {
  const count = sized(10_000);
  const source = { scheme: "shared-secret", placement: "bearer", batch: {} };
  const hookwait = await startHookwait({ definition: { source } });
  const resume = { url: (await startDestination()).url };
  const batchOf = (events) =>
    post(hookwait.ingestUrl, { authorization: `Bearer ${SECRET}` }, JSON.stringify(events));
  const bystander = new Bystander(hookwait, () => batchOf([{ order: newOrders(1)[0] }]));

  /** The waiters share a match, and the batch's last element resumes the last waiter. */
  async function run(type, elements, filterFor) {
    const amounts = Array.from({ length: count }, (_, amount) => amount);
    const match = { "event.type": type };
    await hookwait.createWaiters(amounts.map((it) => ({ match, filter: filterFor(it), resume })));
    const before = (await hookwait.stats()).liveWaiters;
    const batch = batchOf(amounts.slice(-elements).map((amount) => ({ type, amount })));
    const figures = await bystander.during(type, () => hookwait.deliver([batch]));
    assert.equal((await hookwait.stats()).liveWaiters, before - elements);
    await hookwait.callbacksAccepted();
    return figures;
  }

  const few = sized(500);
  const equal = await run("equal", count, (it) => `event.amount == ${it}`);
  const range = await run(
    "range",
    few,
    (it) => `event.amount >= ${it} && event.amount < ${it + 1}`,
  );
  const work = `A batch of ${number(count)} resumes as many waiters, with one \`match\` and \`==\` filters`;
  return [
    waitResult(work, equal, "The answer"),
    waitResult(`The same waiters with range filters, and a batch of ${few}`, range, "The answer"),
  ];
}

/** Gives a stopped server, and the id of its first delivery. */
async function withFinishedWaits(build) {
  const destination = await startDestination();
  const hookwait = await startHookwait({ build });
  const [order] = newOrders(1);
  await hookwait.createWaiters([waiterFor(order, { url: destination.url })]);
  const event = signedEvents(hookwait.ingestUrl, [order], { bytes: BARE_BYTES });
  const [{ json }] = await hookwait.deliver(event);
  await hookwait.callbacksAccepted();
  await hookwait.stop();
  multiply(hookwait, order, WAITS);
  return { hookwait, deliveryId: json.deliveryId };
}

/** Resolves once the stats have caught up with the records that were filled in. */
function counted(hookwait, routed, pending) {
  return eventually(async () => {
    const { totals, callbacks } = await hookwait.stats();
    return totals.routed === routed && callbacks.pending === pending;
  }, PATIENCE);
}

/** Makes each of an operator's reads a few times, and reports the one that held others up most. */
async function whileReading(bystander, deliveryId) {
  const { hookwait } = bystander;
  const waiters = `${hookwait.endpoint}/waiters`;
  const [waiterId] = await hookwait.createWaiters([waiterFor(newOrders(1)[0])]);
  const paths = {
    metrics: "/metrics",
    stats: `${hookwait.endpoint}/stats`,
    "one delivery": `/deliveries/${deliveryId}`,
    waiters,
    deliveries: "/deliveries",
    callbacks: "/callbacks",
    "waiters by tag": `${waiters}?tag=rare`,
    "cancelled waiters": `${waiters}?status=cancelled`,
    "failed deliveries": "/deliveries?status=failed",
    "processing deliveries": "/deliveries?status=processing",
    "succeeded deliveries": "/deliveries?status=succeeded",
    "failed callbacks": "/callbacks?status=failed",
    "accepted callbacks": "/callbacks?status=accepted",
    "callbacks by destination": "/callbacks?destination=rare",
    explain: `/waiters/${waiterId}/explain`,
  };
  let worst = { longestMs: 0 };
  for (const [name, path] of Object.entries(paths)) {
    const figures = await bystander.during(name, async () => {
      for (let n = 0; n < READS; n++) await hookwait.call("GET", path);
    });
    if (figures.longestMs > worst.longestMs) worst = { ...figures, name };
  }
  return waitResult(`The same: the worst of an operator's reads, which is ${worst.name}`, worst);
}

/** Follows a redelivery or a cancellation from page to page. */
async function changeMany(hookwait, action, field) {
  let [changed, next] = [0];
  do {
    const query = next ? `?page[after]=${encodeURIComponent(next)}` : "";
    const answer = await hookwait.api("POST", `/callbacks/${action}${query}`, {});
    changed += answer[field];
    next = answer.pagination?.next;
  } while (next && changed < CHANGED);
  assert.equal(changed, CHANGED);
}
