/** Creates that look back over a window that holds very many deliveries, beside plain ones. */

import assert from "node:assert/strict";
import { Bystander, waitResult } from "../bystander.mjs";
import { BARE_BYTES, newOrders, orderOf, signedEvents } from "../events.mjs";
import { copiedOrder, multiply } from "../fill.mjs";
import { send } from "../load.mjs";
import { rounds, sized } from "../options.mjs";
import { number, slowdownResult } from "../report.mjs";
import { startHookwait, waiterFor } from "../servers.mjs";
import { compare, interleave, median } from "../statistics.mjs";

const DELIVERIES = sized(1_000_000);
const CREATES = sized(200, 10);
const FIRST_USE_TRIES = 100;
const AGAINST = "a plain create";

const lookingBack = (order) => ({ ...waiterFor(order), lookback: "24h" });

export async function lookback() {
  const hookwait = await startHookwait();
  const [order] = newOrders(1);
  await hookwait.deliver(signedEvents(hookwait.ingestUrl, [order], { bytes: BARE_BYTES }));
  await hookwait.stop();
  multiply(hookwait, order, DELIVERIES);
  await hookwait.start();

  const first = await new Bystander(hookwait).during("first", () => firstUse(hookwait, order));
  // A prime step, so that they are spread over the window and none is asked for twice.
  let asked = 0;
  const storedOrder = () => copiedOrder(order, 2 + ((++asked * 7_919) % (DELIVERIES - 1)));
  const newOrder = () => newOrders(1)[0];
  const runs = await interleave(rounds(7), {
    plain: creates(hookwait, () => waiterFor(newOrder()), "waiting"),
    missing: creates(hookwait, () => lookingBack(newOrder()), "waiting"),
    finding: creates(hookwait, () => lookingBack(storedOrder()), "resumed"),
  });
  const work = `A create with \`lookback\` over ${number(DELIVERIES)} deliveries, that finds nothing`;
  return [
    slowdownResult(work, compare(runs.missing, runs.plain, "ms"), AGAINST, 2),
    slowdownResult(
      "The same, that finds its event",
      compare(runs.finding, runs.plain, "ms"),
      AGAINST,
      2,
    ),
    waitResult(
      "A bystander during the first such create, which reads the window",
      first,
      "The create",
    ),
  ];
}

/** Asks for the oldest delivery. As a client would, it repeats a create that is refused. */
async function firstUse(hookwait, order) {
  const request = hookwait.createRequest(lookingBack(order));
  for (let tries = 0; tries < FIRST_USE_TRIES; tries++) {
    const [{ status, json }] = await send(hookwait.port, [request], { mayRefuse: true });
    if (status === 200) {
      const { result } = await hookwait.api("GET", `/waiters/${json.id}`);
      return assert.equal(orderOf(result.output.event), order);
    }
    console.error(`Answered ${status}: ${JSON.stringify(json)}`);
  }
  assert.fail("The first lookback never ended");
}

/** One at a time, so that each is timed alone. */
function creates(hookwait, nextBody, status) {
  return async () => {
    const requests = Array.from({ length: CREATES }, () => hookwait.createRequest(nextBody()));
    const answers = await send(hookwait.port, requests, { connections: 1 });
    for (const { json } of answers) assert(json.status === status && !json.isCached, json.status);
    return { ms: median(answers.map(({ sentAt, at }) => at - sentAt)) };
  };
}
