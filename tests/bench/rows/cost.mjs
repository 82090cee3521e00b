/** What Cloudflare would bill for a wait, from its create to its purge, with the default retention. */

import assert from "node:assert/strict";
import { startDestination } from "../destination.mjs";
import { newOrders, signedEvents } from "../events.mjs";
import { sized } from "../options.mjs";
import { number } from "../report.mjs";
import { checkCallbacks, startHookwait, waiterFor } from "../servers.mjs";

const PAST_RETENTION_MS = 31 * 24 * 60 * 60 * 1000;
const DOLLARS_PER_MILLION = {
  workerRequests: 0.3,
  objectRequests: 0.15,
  alarmRuns: 0.15,
  rowsWritten: 1,
  alarmsSet: 1,
  rowsRead: 0.001,
};

export async function cost() {
  const bill = new Bill(await startHookwait({ metered: true }), await startDestination());
  // The first of everything also makes tables, takes a lease and loads the verifier.
  await bill.forEach(1, { waits: true });
  const busy = await bill.forEach(sized(1_000), { waits: true });
  const delivery = await bill.forEach(sized(1_000), { waits: false });
  const lone = await bill.forEach(1, { waits: true });
  for (const [name, counts] of Object.entries({ busy, delivery, lone }))
    console.error(`For each, ${name}:`, counts);
  return [
    rowsResult("Rows written for a wait on a busy endpoint, delivery and purge included", busy, 13),
    rowsResult("The same for a lone wait", lone, 18),
    {
      work: "Rows written for one delivery and its purge",
      measured: delivery.rowsWritten.toFixed(1),
    },
    {
      work: "Rows written by setting alarms, for each wait",
      measured: `${number(busy.alarmsSet)} on a busy endpoint, ${number(lone.alarmsSet)} for a lone wait`,
    },
    costResult("A million waits on a busy endpoint, deliveries included", busy),
    costResult("A million lone waits, deliveries included", lone),
    costResult("A million deliveries that match nothing", delivery),
  ];
}

class Bill {
  #skippedMs = 0;

  constructor(hookwait, destination) {
    this.hookwait = hookwait;
    this.destination = destination;
  }

  /** The mean counts of `count` deliveries, each with a waiter if `waits`, through to their purge. */
  async forEach(count, { waits }) {
    const { hookwait } = this;
    await hookwait.meter("take");
    const orders = newOrders(count);
    const resume = { url: this.destination.url };
    const ids = await hookwait.createWaiters(
      waits ? orders.map((it) => waiterFor(it, resume)) : [],
    );
    const spent = [];
    const now = Date.now() + this.#skippedMs;
    // One at a time, so that no two callbacks share a call to a sender.
    for (const request of signedEvents(hookwait.ingestUrl, orders, { now })) {
      await hookwait.deliver([request]);
      spent.push(await hookwait.meter("take"));
    }
    if (waits) await this.#checkAccepted(ids, orders);
    await hookwait.meter(`skip?ms=${PAST_RETENTION_MS}`);
    this.#skippedMs += PAST_RETENTION_MS;
    spent.push(await hookwait.meter("take"));
    await this.#checkPurged();
    return mean(spent, count);
  }

  async #checkAccepted(ids, orders) {
    checkCallbacks(await this.destination.take(ids.length), ids, orders);
    await this.hookwait.callbacksAccepted();
    // These checks are no part of the bill.
    await this.hookwait.meter("take");
  }

  async #checkPurged() {
    for (const list of [`${this.hookwait.endpoint}/waiters`, "/deliveries", "/callbacks"]) {
      assert.deepEqual((await this.hookwait.api("GET", list)).data, [], `${list} was not purged`);
    }
  }
}

function mean(spent, count) {
  const totals = Object.fromEntries(Object.keys(DOLLARS_PER_MILLION).map((name) => [name, 0]));
  for (const [name, value] of spent.flatMap(Object.entries))
    totals[name] = (totals[name] ?? 0) + value;
  assert(totals.rowsWritten >= count, "The meter saw no writes");
  return Object.fromEntries(Object.entries(totals).map(([name, total]) => [name, total / count]));
}

/** To a tenth, which leaves out the few rows that a whole run writes once. */
function rowsResult(work, { rowsWritten, alarmsSet }, atMost) {
  const rows = (rowsWritten + alarmsSet).toFixed(1);
  return { work, measured: `**${rows}**`, target: `at most ${atMost}`, isMet: rows <= atMost };
}

function costResult(work, each) {
  const prices = Object.entries(DOLLARS_PER_MILLION);
  const dollars = prices.reduce((sum, [name, price]) => sum + each[name] * price, 0);
  const parts = [
    `Worker requests ${number(each.workerRequests)}`,
    `object requests ${number(each.objectRequests)}`,
    `alarm runs ${number(each.alarmRuns)}`,
    `rows written ${number(each.rowsWritten + each.alarmsSet)}`,
    `rows read ${number(each.rowsRead)}`,
  ];
  return { work, measured: `**$${dollars.toFixed(2)}**. For each: ${parts.join(", ")}` };
}
