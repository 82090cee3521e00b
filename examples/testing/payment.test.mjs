import assert from "node:assert/strict";
import { after, test } from "node:test";
import { webhooks } from "hookwait";
import { startHookwait } from "hookwait/testing";

const hookwait = await startHookwait();
after(() => hookwait.stop());
Object.assign(process.env, hookwait.env); // Now `webhooks` talks to this server.

const secret = "whsec_test";
const stripe = webhooks.endpoint.define({ id: "stripe", source: webhooks.stripe() });
await webhooks.endpoint.apply(stripe, { secret });

test("a payment resumes its run", async () => {
  const waiter = await webhooks.waiter.create(stripe, {
    match: { "event.data.object.id": "pi_1" },
  });

  await hookwait.send(stripe, { id: "evt_1", data: { object: { id: "pi_1" } } }, { secret });

  const { event } = await webhooks.waiter.wait(waiter).unwrap();
  assert.equal(event.id, "evt_1");
});
