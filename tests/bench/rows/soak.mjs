/** An endpoint that is given many times its storage limit, beside one that is empty. */

import assert from "node:assert/strict";
import { eventually } from "../../e2e/support/eventually.mjs";
import { startDestination } from "../destination.mjs";
import { INVOICE, newOrders, orderOf, SMALL_BYTES, signedEvents } from "../events.mjs";
import { send } from "../load.mjs";
import { rounds, sized } from "../options.mjs";
import { profile } from "../profile.mjs";
import { number, rateResult, slowdownResult } from "../report.mjs";
import { checkCallbacks, invoicesTo, startHookwait, waiterFor } from "../servers.mjs";
import { compare, interleave } from "../statistics.mjs";

const LIMIT_BYTES = sized(10_000_000, 2_000_000);
const SOAK_BYTES = sized(200_000_000, 2 * LIMIT_BYTES);
/** Each run has this many waits, and as many events that resume nobody. */
const WAITS = Math.round(LIMIT_BYTES / 10_000);
/** So many of those waits have no target and are not read, and of those events are invoices. */
const KEPT = Math.round(WAITS / 200);
const ROUNDS = rounds(9);
const RUNS_PER_ROUND = Math.ceil(SOAK_BYTES / (2 * WAITS * SMALL_BYTES) / (ROUNDS + 1));
/** The share of its limit that an endpoint evicts past. */
const SHORT = 0.7;

export async function soak() {
  const definition = invoicesTo(await startDestination({ isDown: true }));
  const vars = { WEBHOOK_STORAGE_LIMIT: String(LIMIT_BYTES) };
  const full = await Soak.start({ definition, vars });
  const empty = await Soak.start({ definition });
  const runs = await interleave(ROUNDS, {
    async full() {
      for (let run = 1; run < RUNS_PER_ROUND; run++) await full.run();
      return full.run();
    },
    async empty() {
      await empty.hookwait.declare(definition);
      return empty.run();
    },
  });
  await profile("soak", full.hookwait, () => () => full.run());
  const { retainedSince, callbacks } = await full.hookwait.stats();
  assert(retainedSince, "Nothing was evicted");
  assert.equal(callbacks.pending, full.invoices, "The subscriber is not owed every invoice");
  const times = number((full.events * SMALL_BYTES) / LIMIT_BYTES);
  const work = `Events of ${times} times a storage limit of ${number(LIMIT_BYTES / 1e6)} MB`;
  const rates = compare(runs.full, runs.empty, "rate");
  const results = [
    rateResult(work, rates, "the rate when empty", 0.85),
    slowdownResult(
      "The same: CPU time for each",
      compare(runs.full, runs.empty, "cpuMs"),
      "that when empty",
    ),
    noneResult("The same: matching deliveries refused", full.refused.matching, full.waits),
    {
      work: "The same: other deliveries refused",
      measured: share(full.refused.others, full.waits),
    },
  ];
  const { refused, waits } = await full.overfill();
  return [
    ...results,
    noneResult(
      "The same: matching deliveries refused once the subscriber has filled it",
      refused,
      waits,
    ),
    noneResult("The same: unread results lost", await full.countLost(), full.unread.size),
  ];
}

class Soak {
  events = 0;
  waits = 0;
  invoices = 0;
  refused = { matching: 0, others: 0 };
  /** Each one's order, by waiter id. */
  unread = new Map();

  static async start(options) {
    const hookwait = await startHookwait(options);
    return Object.assign(new Soak(), { hookwait, destination: await startDestination() });
  }

  /** Timed from the first create until the callbacks have come and the evictor has caught up. */
  async run() {
    const { hookwait, destination } = this;
    const orders = newOrders(WAITS);
    const resume = (index) => (index < KEPT ? undefined : { url: destination.url });
    const others = [...this.#invoices(KEPT), ...this.#events(newOrders(WAITS - KEPT))];
    const requests = this.#events(orders).flatMap((event, index) => [event, others[index]]);

    const [started, cpuBefore] = [performance.now(), hookwait.cpuMs()];
    const ids = await hookwait.createWaiters(
      orders.map((it, index) => waiterFor(it, resume(index))),
    );
    const isTaken = await this.#offer(requests);
    const resumed = [...orders.keys()].filter((index) => isTaken[2 * index]);
    const called = resumed.filter(resume);
    const callbacks = await destination.take(called.length);
    await eventually(async () => {
      const { usedBytes, limitBytes } = (await hookwait.stats()).storage;
      return usedBytes <= SHORT * limitBytes;
    });
    const rate = (1000 * requests.length) / (performance.now() - started);
    const cpuMs = (hookwait.cpuMs() - cpuBefore) / requests.length;

    const ofCalled = (list) => called.map((index) => list[index]);
    checkCallbacks(callbacks, ofCalled(ids), ofCalled(orders));
    for (const index of resumed) if (!resume(index)) this.unread.set(ids[index], orders[index]);
    const othersTaken = isTaken.filter((_, index) => index % 2 === 1);
    this.invoices += KEPT - countRefused(othersTaken.slice(0, KEPT));
    this.refused.others += countRefused(othersTaken);
    this.refused.matching += WAITS - resumed.length;
    this.events += requests.length;
    this.waits += WAITS;
    return { rate, cpuMs };
  }

  /** Sends invoices, which nothing may drop, until they are refused. Then it ends some waits. */
  async overfill() {
    const { hookwait, destination } = this;
    const orders = newOrders(WAITS / 10);
    const bodies = orders.map((order) => waiterFor(order, { url: destination.url }));
    const ids = await hookwait.createWaiters(bodies);
    for (let sent = 0; (await this.#offer(this.#invoices(WAITS))).includes(true); sent += WAITS) {
      assert(sent * SMALL_BYTES < LIMIT_BYTES, "The endpoint took more than its limit");
    }
    const refused = countRefused(await this.#offer(this.#events(orders)));
    if (refused === 0) checkCallbacks(await destination.take(ids.length), ids, orders);
    return { refused, waits: orders.length };
  }

  async countLost() {
    let lost = 0;
    for (const [id, order] of this.unread) {
      const waiter = await this.hookwait.api("GET", `/waiters/${id}`).catch(console.error);
      const event = waiter?.result?.output?.event;
      if (!event || orderOf(event) !== order) lost++;
    }
    return lost;
  }

  #events(orders, type) {
    return signedEvents(this.hookwait.ingestUrl, orders, { type });
  }

  #invoices(count) {
    return this.#events(newOrders(count), INVOICE);
  }

  /** Says of each delivery whether it was taken. */
  async #offer(requests) {
    const answers = await send(this.hookwait.port, requests, { mayRefuse: true });
    return answers.map(({ status }) => status === 200);
  }
}

const countRefused = (areTaken) => areTaken.filter((isTaken) => !isTaken).length;

const share = (count, total) => `**${number(count)}** of ${number(total)}`;

function noneResult(work, count, total) {
  return { work, measured: share(count, total), target: "none", isMet: count === 0 };
}
