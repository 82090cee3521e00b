/** Rates of creates, and of deliveries that match no waiter. */

import assert from "node:assert/strict";
import { startDestination } from "../destination.mjs";
import { LARGE_BYTES, newOrders, SHAPES, SMALL_BYTES, signedEvents } from "../events.mjs";
import { addLiveWaiters } from "../fill.mjs";
import { elapsedMs, send, watchCpu } from "../load.mjs";
import { options, rounds, sized } from "../options.mjs";
import { profile } from "../profile.mjs";
import { number, rateResult } from "../report.mjs";
import { checkCallbacks, startFloor, startHookwait, waiterFor } from "../servers.mjs";
import { besidePrevious, compare, interleave } from "../statistics.mjs";

const ROUNDS = rounds(15);
const SMALL = { count: sized(4_000), bytes: SMALL_BYTES };
const LARGE = { count: sized(100), bytes: LARGE_BYTES };
const SAMPLES = 100;

export function unmatched() {
  const live = sized(10_000);
  const work = `Unmatched 2 KB deliveries, ${number(live)} waiters live`;
  return besideFloor("unmatched", live, [
    { ...SMALL, work: `${work}, 64 connections`, connections: 64, target: 1.5 },
    { ...SMALL, work: "The same, 16 connections", target: 1.1 },
    { ...SMALL, work: "The same, 1 connection", count: sized(1_500), connections: 1, target: 0.8 },
  ]);
}

export function large() {
  return besideFloor("large", sized(1_000), [{ ...LARGE, work: "500 KB deliveries", target: 0.9 }]);
}

export async function creates() {
  const [hookwait, { url }] = [await startHookwait(), await startDestination()];
  const [count, connections] = [SMALL.count, 64];
  const create = async () => {
    const requests = newOrders(count).map((it) => hookwait.createRequest(waiterFor(it, { url })));
    const cpuSince = watchCpu(hookwait, count);
    const answers = await send(hookwait.port, requests, { connections });
    const figures = { rate: (1000 * count) / elapsedMs(answers), ...cpuSince() };
    assert(answers.every(({ json }) => json.status === "waiting" && !json.isCached));
    return figures;
  };
  const floor = flood(await startFloor(), { ...SMALL, connections });
  const runs = await interleave(ROUNDS, { hookwait: create, floor });
  await profile("creates", hookwait, () => create);
  assert.equal((await hookwait.stats()).liveWaiters, count * (ROUNDS + (options.profile ? 2 : 1)));
  const rates = compare(runs.hookwait, runs.floor, "rate");
  return [rateResult("Creates, 64 connections", rates, "the floor's inserts", 1)];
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
    rateResult(work, compare(runs.many, runs.ten, "rate"), "the rate with 10 waiters", 0.9),
    rateResult(work, compare(runs.many, runs.perShape, "rate"), "the rate with one of each shape"),
  ];
}

async function besideFloor(name, live, loads) {
  const resume = { url: (await startDestination()).url };
  const start = (build) => withWaiters(newOrders(live), resume, 1, build);
  const [hookwait, floor] = [await start(), await startFloor()];
  const previous = options.previous && (await start(options.previous));
  const results = [];
  for (const load of loads) {
    const runs = await interleave(ROUNDS, {
      hookwait: flood(hookwait, load),
      floor: flood(floor, load),
      ...(previous && { previous: flood(previous, load) }),
    });
    const rates = compare(runs.hookwait, runs.floor, "rate");
    results.push(rateResult(load.work, rates, "the floor", load.target), ...besidePrevious(runs));
  }
  await profile(name, hookwait, () => flood(hookwait, loads[0]));
  await checkUnmatched(hookwait, live);
  return results;
}

function flood(server, { count, bytes, connections }) {
  return async () => {
    const requests = signedEvents(server.ingestUrl, newOrders(count), { bytes });
    const cpuSince = watchCpu(server, count);
    const answers = await server.deliver(requests, { connections });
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
