/** One delivery that resumes many waiters, and what that does to other destinations' callbacks. */

import assert from "node:assert/strict";
import { startDestination } from "../destination.mjs";
import { LARGE_BYTES, newOrders, signedEvents } from "../events.mjs";
import { elapsedMs } from "../load.mjs";
import { rounds, sized } from "../options.mjs";
import { profile } from "../profile.mjs";
import { number, timeResult } from "../report.mjs";
import { checkCallbacks, startHookwait, waiterFor } from "../servers.mjs";
import { highestOf, logRun, medianOf } from "../statistics.mjs";

const WAITERS = sized(10_000);
const RECEIVER_MS = 100;
const BATCH_WAITERS = 500;
const DESTINATION_LIMIT = 96;
const OBJECT_LIMIT = 6;
const BYSTANDER_EVERY_MS = 200;
/** The full count outlasts the first attempts' 10 seconds, so it also meets their timeouts. */
const HANG_BYSTANDERS = sized(60);
const WORK = `One delivery resumes ${number(WAITERS)} waiters`;

export async function fanout() {
  const destination = await startDestination({ delayMs: RECEIVER_MS });
  const hookwait = await startHookwait({ metered: true });
  const resume = { url: destination.url };
  const runs = await repeat("fanout", hookwait, async () => {
    const fanOut = await prepareFanOut(hookwait, destination, resume, WAITERS);
    const bystanders = await prepareBystanders(hookwait, sized(50));
    return async () => {
      const [{ figures }, bystanderMs] = await Promise.all([fanOut(), bystanders()]);
      return { ...figures(), bystanderMs };
    };
  });
  const { SenderObject, EndpointObject } = await hookwait.meter("peaks");
  return [
    timeResult(`${WORK}, receiver takes 100 ms: all called`, medianOf(runs, "calledMs"), 20),
    timeResult("The same: provider answered", medianOf(runs, "answeredMs"), 3),
    peakResult("The same: peak requests at the destination", destination.peak, DESTINATION_LIMIT),
    peakResult("The same: peak fetches in flight from one sender", SenderObject, OBJECT_LIMIT),
    peakResult("The same: peak fetches in flight from the endpoint", EndpointObject, OBJECT_LIMIT),
    timeResult(
      "The same: slowest callback to another destination",
      highestOf(runs, "bystanderMs"),
      2,
    ),
  ];
}

export async function batch() {
  const destination = await startDestination({ delayMs: RECEIVER_MS });
  const ORCHESTRATORS = { app: { type: "http", url: destination.url, batch: true } };
  const hookwait = await startHookwait({ vars: { ORCHESTRATORS } });
  const runs = await repeat("batch", hookwait, async () => {
    const requests = Math.ceil(WAITERS / BATCH_WAITERS);
    const fanOut = await prepareFanOut(hookwait, destination, { orchestrator: "app" }, requests);
    return async () => (await fanOut()).figures();
  });
  return [timeResult(`${WORK} with \`batch = true\`: all called`, medianOf(runs, "calledMs"), 3)];
}

export async function hang() {
  const hookwait = await startHookwait();
  const bystanders = await prepareBystanders(hookwait, HANG_BYSTANDERS);
  const hung = await oweHanging(hookwait, sized(1_000, DESTINATION_LIMIT));
  await hung.take(DESTINATION_LIMIT / 2);
  const work = "Slowest callback to another destination while one hangs";
  return [timeResult(work, await bystanders(), 2)];
}

/** What they are owed is ten times the memory that callbacks may take. */
export async function hangLarge() {
  const hookwait = await startHookwait();
  const small = await prepareBystanders(hookwait, HANG_BYSTANDERS);
  const large = await prepareBystanders(hookwait, HANG_BYSTANDERS, LARGE_BYTES);
  const hung = [];
  while (hung.length < 10) hung.push(await oweHanging(hookwait, sized(100, 10), LARGE_BYTES));
  const [smallMs, largeMs] = await Promise.all([small(), large()]);
  await Promise.all(hung.map((destination) => destination.take(1)));
  const work = "Slowest 2 KB callback to another destination while ten hang, owed 500 KB events";
  return [
    timeResult(work, smallMs, 2),
    timeResult("The same: slowest 500 KB callback", largeMs, 2),
  ];
}

/** Starts a destination that never answers, and resumes `count` waiters that call it. */
async function oweHanging(hookwait, count, bytes) {
  const hung = await startDestination({ delayMs: Infinity });
  const { order } = await createCrowd(hookwait, { url: hung.url }, count);
  await hookwait.deliver(signedEvents(hookwait.ingestUrl, [order], { bytes }));
  return hung;
}

async function repeat(name, hookwait, prepare) {
  const runs = [];
  for (let round = 0; round < rounds(3); round++) {
    const run = await prepare();
    runs.push(await run());
    logRun(name, runs.at(-1));
  }
  await profile(name, hookwait, prepare);
  return runs;
}

async function createCrowd(hookwait, resume, count) {
  const [order] = newOrders(1);
  const waiter = (_, n) => waiterFor(order, resume, { key: `${order}-${n}` });
  return { order, ids: await hookwait.createWaiters(Array.from({ length: count }, waiter)) };
}

/** The run gives `figures` to call later: its checks would hold up the timing of bystanders. */
async function prepareFanOut(hookwait, destination, resume, requests) {
  const { order, ids } = await createCrowd(hookwait, resume, WAITERS);
  return async () => {
    const answers = await hookwait.deliver(signedEvents(hookwait.ingestUrl, [order]));
    const callbacks = await destination.take(requests);
    await hookwait.callbacksAccepted();
    const figures = () => {
      checkCallbacks(callbacks, ids, Array(WAITERS).fill(order));
      return { answeredMs: elapsedMs(answers), calledMs: elapsedMs(answers, callbacks) };
    };
    return { figures };
  };
}

/** Waiters on the same endpoint, for a healthy destination. The run gives the slowest one's time. */
async function prepareBystanders(hookwait, count, bytes) {
  const destination = await startDestination();
  const orders = newOrders(count);
  const bodies = orders.map((order) => waiterFor(order, { url: destination.url }));
  const ids = await hookwait.createWaiters(bodies);
  return async () => {
    const requests = signedEvents(hookwait.ingestUrl, orders, { bytes });
    const answers = await hookwait.deliver(requests, { everyMs: BYSTANDER_EVERY_MS });
    const callbacks = checkCallbacks(await destination.take(count), ids, orders);
    return Math.max(...answers.map(({ sentAt }, index) => callbacks[index].at - sentAt));
  };
}

function peakResult(work, peak, limit) {
  assert(peak > 0, `Nothing was counted for "${work}"`);
  return { work, measured: `**${peak}**`, target: `at most ${limit}`, isMet: peak <= limit };
}
