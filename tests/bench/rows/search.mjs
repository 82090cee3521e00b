/** Searching an endpoint's whole history through the client, and what that costs a bystander. */

import assert from "node:assert/strict";
import { createClient } from "../../../client/index.ts";
import { Bystander, waitResult } from "../bystander.mjs";
import { newOrders, signedEvents } from "../events.mjs";
import { copiedOrder, multiply } from "../fill.mjs";
import { options, rounds, sized } from "../options.mjs";
import { duration, number, timeResult } from "../report.mjs";
import { startHookwait } from "../servers.mjs";
import { logRun, median } from "../statistics.mjs";

const DELIVERIES = sized(100_000, 10);
const TARGET_SECONDS = 2 * options.size;

export async function search() {
  const hookwait = await startHookwait();
  const [order] = newOrders(1);
  await hookwait.deliver(signedEvents(hookwait.ingestUrl, [order]));
  await hookwait.stop();
  multiply(hookwait, order, DELIVERIES);
  await hookwait.start();
  const accessToken = hookwait.vars.HOOKWAIT_API_KEY;
  const { records } = createClient({ baseURL: hookwait.url, accessToken });

  /** No other order's id starts with the newest one's, so all the rest is searched for nothing. */
  async function findOne() {
    const hits = await Array.fromAsync(
      records.search(copiedOrder(order, DELIVERIES).toUpperCase()),
    );
    assert.deepEqual(
      hits.map(({ at }) => at),
      ["event.data.object.metadata.orderId"],
    );
  }

  const runs = [];
  for (let round = 0; round < rounds(5); round++) {
    const [started, cpuBefore] = [performance.now(), hookwait.cpuMs()];
    await findOne();
    runs.push({ ms: performance.now() - started, cpuMs: hookwait.cpuMs() - cpuBefore });
    logRun("search", runs.at(-1));
  }
  const [ms, cpuMs] = ["ms", "cpuMs"].map((figure) => median(runs.map((run) => run[figure])));
  const work = `${number(DELIVERIES)} deliveries of 2 KB: searching them all for an order`;
  const time = timeResult(work, ms, TARGET_SECONDS);
  if (!Number.isNaN(cpuMs)) time.measured += ` (${duration(cpuMs)} of CPU)`;
  const waits = await new Bystander(hookwait).during("search", findOne);
  return [time, waitResult("The same: a bystander's longest wait", waits)];
}
