/** Metrics, the overview and each list's first page, over very many endpoints. */

import assert from "node:assert/strict";
import { eventually } from "../../e2e/support/eventually.mjs";
import { startDestination } from "../destination.mjs";
import { BARE_BYTES, newOrders, SECRET, signedEvents } from "../events.mjs";
import { send } from "../load.mjs";
import { rounds, sized } from "../options.mjs";
import { number, timeResult } from "../report.mjs";
import { Hookwait, waiterFor } from "../servers.mjs";
import { logRun, median } from "../statistics.mjs";

/** Never so few that all are asked. */
const ENDPOINTS = sized(10_000, 130);
/** An object that is awake holds its files open, so the server restarts after each of these. */
const FILLED_AT_ONCE = 500;
/** The deliveries that come just before each round, each to another endpoint. */
const FRESH = 25;
const READS = ["/metrics", "/overview", "/endpoints", "/waiters", "/deliveries", "/callbacks"];

export async function endpoints() {
  const hookwait = new Hookwait();
  const destination = await startDestination();
  await hookwait.start();
  const urls = [];
  while (urls.length < ENDPOINTS) {
    const count = Math.min(FILLED_AT_ONCE, ENDPOINTS - urls.length);
    urls.push(...(await fill(hookwait, destination, urls.length, count)));
    console.error(`${number(urls.length)} endpoints`);
    await restart(hookwait);
  }
  const totals = async () => (await hookwait.api("GET", "/overview")).totals;
  await eventually(async () => (await totals()).liveWaiters === ENDPOINTS, { timeoutMs: 300_000 });

  const runs = [];
  for (let round = 0; round < rounds(5); round++) {
    const figures = {};
    for (const path of READS) figures[path] = await timeCold(hookwait, urls, path);
    logRun("reads", figures);
    runs.push(figures);
  }
  const megabytes = (await hookwait.call("GET", "/metrics")).length / 1e6;
  return [
    ...READS.map((path) => {
      const work = `\`GET ${path}\` with ${number(ENDPOINTS)} endpoints`;
      return timeResult(work, median(runs.map((run) => run[path])), 1);
    }),
    { work: "The size of those metrics", measured: `${number(megabytes)} MB` },
  ];
}

/** Makes endpoints that each have a finished wait and a live one, and gives their URLs. */
async function fill(hookwait, destination, first, count) {
  const paths = Array.from({ length: count }, (_, n) => `/endpoints/shop-${first + n}`);
  const each = (request) => send(hookwait.port, paths.map(request));
  const put = (path) => hookwait.request("PUT", path, { source: "stripe", secret: SECRET });
  const urls = (await each(put)).map(({ json }) => json.url);
  const [paid, unpaid] = newOrders(2);
  for (const waiter of [waiterFor(paid, { url: destination.url }), waiterFor(unpaid)]) {
    await each((path) => hookwait.request("POST", `${path}/waiters`, waiter));
  }
  await hookwait.deliver(urls.flatMap((url) => signedEvents(url, [paid], { bytes: BARE_BYTES })));
  await hookwait.callbacksAccepted();
  return urls;
}

async function restart(hookwait) {
  await hookwait.stop();
  await hookwait.start();
}

/** Times a read while every object is asleep, but for the registry and a few that have just been used. */
async function timeCold(hookwait, urls, path) {
  await restart(hookwait);
  const anyUrl = () => urls[Math.floor(Math.random() * urls.length)];
  const events = newOrders(FRESH).flatMap((order) => signedEvents(anyUrl(), [order]));
  const answers = await hookwait.deliver(events);
  const started = performance.now();
  const text = await hookwait.call("GET", path);
  const ms = performance.now() - started;
  if (path === "/metrics") {
    assert.match(text, new RegExp(`^hookwait_endpoints ${ENDPOINTS}$`, "m"));
    return ms;
  }
  const { data } = JSON.parse(text);
  assert(data.length >= 25, `${path} gave ${data.length} items`);
  if (path === "/deliveries") {
    const fresh = answers.map(({ json }) => json.deliveryId);
    assert.deepEqual(new Set(data.map(({ id }) => id)), new Set(fresh));
  }
  return ms;
}
