// A night on call, from the alert to 200 resumed runs, on one deployment that is never restarted.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { createClient, verifyAlert, verifyCallback } from "hookwait";
import { deploy, ORDER_PATH, payment, times } from "./support/deployment.mjs";
import { eventually, startReceiver } from "./support/index.mjs";

const RUNS = 200;
/** The alert comes within this long, so the release is dated back by as much. */
const RELEASED_MS_AGO = 30_000;
const WRONG_PATH = "event.data.object.metadata.order_id";

test("runs that a bad match left stuck are found and resumed, with no deploy", async (t) => {
  const receivers = await times(3, () => startReceiver());
  t.after(() => Promise.all(receivers.map((receiver) => receiver.close())));
  const [pager, runs, ledger] = receivers;
  const entry = join(import.meta.dirname, "support/controlled-entry.mjs");
  const app = await deploy({ entry, vars: { ALERT_URL: pager.url } }, t);
  const { url: baseURL, apiKey: accessToken, callbackSecret: secret } = app.worker;
  const webhooks = createClient({ baseURL, accessToken });
  const raw = ({ headers, text }) => ({ headers, body: text });
  const setClock = (skippedMs) =>
    fetch(`${baseURL}/control`, { method: "POST", body: JSON.stringify({ skippedMs }) });

  // The release matches on `order_id`, and the events have `orderId`. One order is not paid yet.
  await setClock(-RELEASED_MS_AGO);
  const shop = await app.endpoint({ subscribers: [{ id: "ledger", url: ledger.url }] }, "stripe");
  const nothingIsPending = () =>
    eventually(async () => (await shop.callbacks("status=pending")).length === 0);
  const waiters = await times(RUNS + 1, (n) =>
    webhooks.waiter.create("stripe", {
      match: { "event.type": "payment_intent.succeeded", [WRONG_PATH]: `ord_${n}` },
      resume: { url: runs.url },
    }),
  );
  const deliveries = await times(RUNS, (n) => shop.deliver(payment(`ord_${n}`)));
  // The jump would end the lease of a callback that is on its way, and it would go again.
  await nothingIsPending();
  await setClock(0);

  const alert = await verifyAlert(raw(await pager.next()), { secret });
  assert.deepEqual(
    [alert.kind, alert.endpoint, alert.state],
    ["stuck_waiters", "stripe", "firing"],
  );
  assert.equal(runs.requests.length, 0);

  const found = {};
  for await (const { type, id } of webhooks.records.search("ord_81")) found[type] = id;
  assert.deepEqual(found, { waiter: waiters[81].id, delivery: deliveries[81] });

  const [cause] = (await webhooks.repairs.explain(found.waiter)).causes;
  assert.deepEqual(
    [cause.kind, cause.deliveryId, cause.foundAt],
    ["value_elsewhere", found.delivery, ORDER_PATH],
  );

  const { endpoint, rename } = cause.cures[0];
  const totals = { waiters: RUNS + 1, resumed: RUNS, skipped: 0 };
  assert.deepEqual(await webhooks.repairs.rematch(endpoint, { rename, dryRun: true }), totals);
  assert.equal(await app.statusOf(waiters[81]), "waiting");
  assert.deepEqual(await webhooks.repairs.rematch(endpoint, { rename }), totals);
  await eventually(() => runs.requests.length >= RUNS);

  // The last order's waiter was mended too, so its payment needs nobody.
  deliveries.push(await shop.deliver(payment(`ord_${RUNS}`)));
  await nothingIsPending();
  const woken = await Promise.all(runs.requests.map((it) => verifyCallback(raw(it), { secret })));
  const told = ({ waiters: [{ waiterId }], result }) =>
    `${waiterId} ${result.output.event.data.object.metadata.orderId}`;
  assert.deepEqual(woken.map(told).sort(), waiters.map(({ id }, n) => `${id} ord_${n}`).sort());
  const booked = ledger.requests.map(({ body }) => body.output.deliveryId);
  assert.deepEqual(booked.sort(), deliveries.sort());
});
