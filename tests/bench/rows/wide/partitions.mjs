/** One endpoint as its partitions grow in number. Each holds the same few waits. */

import assert from "node:assert/strict";
import { newOrders, signedEvents } from "../../events.mjs";
import { startHookwait, waiterFor } from "../../servers.mjs";
import { FLAT, Growth, LINEAR, SCALES, serverCpu } from "./growth.mjs";

const BY = "event.data.object.metadata.orderId";
const FEWEST = 2;
const WAITS_EACH = 20;

export async function partitions() {
  const hookwait = await startHookwait();
  const growth = new Growth(serverCpu(hookwait));
  const create = (orders) => hookwait.createWaiters(orders.map((order) => waiterFor(order)));
  const deliver = (orders) => hookwait.deliver(signedEvents(hookwait.ingestUrl, orders));

  for (const count of SCALES.map((scale) => scale * FEWEST)) {
    const time = (work, limit, prepare) => growth.time(work, [count, "partitions"], limit, prepare);
    await growth.timeOnce("Making a partitioned endpoint", [count, "partitions"], LINEAR, () =>
      hookwait.declare({ partition: { by: BY, count } }),
    );
    const { endpoint } = hookwait;
    const ended = newOrders(count * WAITS_EACH);
    await create(ended);
    await deliver(ended);
    assert.equal((await hookwait.stats()).totals.routed, ended.length);

    await time("A create in one partition", FLAT, () => () => create(newOrders(1)));
    await time("A delivery that resumes a waiter in one partition", FLAT, async () => {
      const orders = newOrders(1);
      await create(orders);
      return () => deliver(orders);
    });
    await time("Changing every partition", LINEAR, () => {
      const metadata = { revision: newOrders(1)[0] };
      return () => hookwait.api("PATCH", endpoint, { metadata });
    });
    for (const [work, path] of [
      ["Listing waiters", `${endpoint}/waiters`],
      ["Listing deliveries", `/deliveries?filter[endpoint]=${endpoint.split("/").pop()}`],
      ["Counting", `${endpoint}/stats`],
    ]) {
      await time(`${work} across partitions`, LINEAR, () => () => hookwait.api("GET", path));
    }
  }
  return growth.results();
}
