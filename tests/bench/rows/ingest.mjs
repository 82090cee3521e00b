/** Rates of deliveries that match no waiter. */

import assert from "node:assert/strict";
import { startDestination } from "../destination.mjs";
import { LARGE_BYTES, newOrders, SHAPES, SMALL_BYTES, signedEvents } from "../events.mjs";
import { addLiveWaiters } from "../fill.mjs";
import { elapsedMs, watchCpu } from "../load.mjs";
import { options, rounds, sized } from "../options.mjs";
import { profile } from "../profile.mjs";
import { number, rateResult } from "../report.mjs";
import { checkCallbacks, startFloor, startHookwait, waiterFor } from "../servers.mjs";
import { besidePrevious, compare, interleave } from "../statistics.mjs";

const ROUNDS = rounds(7);
const SMALL = { count: sized(4_000), bytes: SMALL_BYTES };
const LARGE = { count: sized(200), bytes: LARGE_BYTES };
const SAMPLES = 100;

export function unmatched() {
  const live = sized(10_000);
  const work = `Unmatched 2 KB deliveries, ${number(live)} waiters live`;
  return besideFloor("unmatched", work, live, SMALL);
}

export function large() {
  return besideFloor("large", "500 KB deliveries", sized(1_000), LARGE);
}

export async function million() {
  const live = sized(1_000_000, SAMPLES * SHAPES * 2);
  const destination = await startDestination();
  const resume = { url: destination.url };
  const [ten, onePerShape, many] = [
    await withWaiters(newOrders(10), resume, SHAPES),
    await withWaiters(newOrders(SHAPES), resume, SHAPES),
    await withFilledWaiters(live, resume),
  ];
  const runs = await interleave(ROUNDS, {
    many: flood(many.hookwait, SMALL),
    ten: flood(ten, SMALL),
    perShape: flood(onePerShape, SMALL),
  });
  await profile("million", many.hookwait, () => flood(many.hookwait, SMALL));
  await checkUnmatched(ten, 10);
  await checkUnmatched(onePerShape, SHAPES);
  await checkUnmatched(many.hookwait, live);
  await checkResumes(many, destination);
  const work = `Unmatched 2 KB deliveries, ${number(live)} waiters over ${SHAPES} shapes`;
  return [
    rateResult(work, compare(runs.many, runs.ten, "rate"), "the rate with 10 waiters", 0.8),
    rateResult(work, compare(runs.many, runs.perShape, "rate"), "the rate with one of each shape"),
  ];
}

async function besideFloor(name, work, live, load) {
  const resume = { url: (await startDestination()).url };
  const start = (build) => withWaiters(newOrders(live), resume, 1, build);
  const hookwait = await start();
  const runs = await interleave(ROUNDS, {
    hookwait: flood(hookwait, load),
    floor: flood(await startFloor(), load),
    ...(options.previous && { previous: flood(await start(options.previous), load) }),
  });
  await profile(name, hookwait, () => flood(hookwait, load));
  await checkUnmatched(hookwait, live);
  const rates = compare(runs.hookwait, runs.floor, "rate");
  return [rateResult(work, rates, "the floor", 0.7), ...besidePrevious(runs)];
}

function flood(server, { count, bytes }) {
  return async () => {
    const requests = signedEvents(server.ingestUrl, newOrders(count), { bytes });
    const cpuSince = watchCpu(server, count);
    const answers = await server.deliver(requests);
    return { rate: (1000 * count) / elapsedMs(answers), ...cpuSince() };
  };
}

async function withWaiters(orders, resume, shapes, build) {
  const hookwait = await startHookwait({ build });
  await hookwait.createWaiters(
    orders.map((order, index) => waiterFor(order, resume, { shape: index % shapes })),
  );
  return hookwait;
}

/** Gives a sample of the waiters that were filled in, spread over the table and over the shapes. */
async function withFilledWaiters(live, resume) {
  const [seeds, orders] = [newOrders(SHAPES), newOrders(live - SHAPES)];
  const hookwait = await withWaiters(seeds, resume, SHAPES);
  await hookwait.stop();
  addLiveWaiters(hookwait, seeds, orders);
  await hookwait.start();
  const sample = Array.from({ length: SAMPLES }, (_, n) => {
    const index = Math.floor((n * orders.length) / SAMPLES / SHAPES) * SHAPES + (n % SHAPES);
    return { order: orders[index], shape: index % SHAPES };
  });
  return { hookwait, sample };
}

async function checkUnmatched(hookwait, live) {
  const { liveWaiters, totals } = await hookwait.stats();
  assert.equal(liveWaiters, live);
  assert.equal(totals.unmatched, hookwait.delivered);
}

/** A repeated create finds each waiter by its key, and its event must then resume it. */
async function checkResumes({ hookwait, sample }, destination) {
  const ids = [];
  for (const { order, shape } of sample) {
    const body = waiterFor(order, undefined, { shape });
    const { id, isCached } = await hookwait.api("POST", `${hookwait.endpoint}/waiters`, body);
    assert(isCached, "A waiter that was filled in is not found by its key");
    ids.push(id);
  }
  const orders = sample.map(({ order }) => order);
  await hookwait.deliver(signedEvents(hookwait.ingestUrl, orders));
  checkCallbacks(await destination.take(ids.length), ids, orders);
}
