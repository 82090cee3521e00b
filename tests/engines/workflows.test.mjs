import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, describe, test } from "node:test";
import { eventually } from "../e2e/support/index.mjs";
import { conformance, SIDE_BY_SIDE } from "./support/conformance.mjs";
import { newOrder } from "./support/rig.mjs";
import { startWorkflows } from "./support/workflows-server.mjs";

const { rig, control, outputOf, restart, close } = await startWorkflows(
  "tests/engines/support/workflows-worker.mjs",
  { checkout: "Checkout", scenario: "Scenario", bare: "Bare" },
);
after(close);

async function run(binding, params, id = params.runId ?? randomUUID()) {
  await control(binding, "create", id, params);
  const output = await outputOf(binding, id);
  return binding === "SCENARIO" ? output?.result : output;
}

describe("on a Cloudflare Workflow in another Worker", SIDE_BY_SIDE, () => {
  conformance(rig, {
    checkout: (order) => run("CHECKOUT", order),
    scenario: (input) => run("SCENARIO", input),
    // The other Workflow has no instance of this id.
    deaf: { orchestrator: "checkout" },
    replaysByName: true,
    restart: (id) => restart("SCENARIO", id),
    steps: async (id) => (await control("SCENARIO", "status", id)).output.names.length,
    cancel: (id) => control("SCENARIO", "terminate", id),
  });

  test("a probe reaches it", async () => {
    assert.equal((await rig.api("POST", "/orchestrators/checkout/probe")).problem, null);
  });

  test("an instance that is paused and replayed keeps its waiter, and charges once", async () => {
    const order = newOrder();
    const { orderId } = order;
    const finished = run("CHECKOUT", order, orderId);
    await rig.suspended(orderId);
    await restart("CHECKOUT", orderId);
    await rig.pay(orderId);
    assert.equal((await finished).paymentIntent, `pi_${orderId}`);
    assert.equal((await rig.waitersFor(orderId)).length, 1);
    assert.equal(rig.charges(orderId).length, 1);
  });

  test("parallel branches that are paused and replayed keep their own events", async () => {
    const orderIds = [newOrder().orderId, newOrder().orderId];
    const [instanceId] = orderIds;
    const finished = run("SCENARIO", { scenario: "branches", orderIds }, instanceId);
    await Promise.all(orderIds.map((id) => rig.suspended(id)));
    for (const id of orderIds.toReversed()) {
      await rig.pay(id);
      await rig.suspended(`${id}-rest`);
    }
    await restart("SCENARIO", instanceId);
    for (const id of orderIds) await rig.pay(`${id}-rest`);
    const intents = orderIds.map((id) => [`pi_${id}`, `pi_${id}-rest`]);
    assert.deepEqual(await finished, intents);
  });

  test("the client reaches hookwait through a service binding", async () => {
    const { orderId } = newOrder();
    const finished = run("SCENARIO", { scenario: "one", orderId, overBinding: true });
    await eventually(async () => (await rig.waitersFor(orderId))[0]);
    await rig.pay(orderId);
    assert.equal(await finished, `pi_${orderId}`);
    assert.ok(!rig.requests.some(({ text }) => text.includes(orderId)));
  });

  for (const [name, members, omitted] of [
    ["a small event is sent whole, typed by its waiter's id", "", false],
    ["an event over 1 MiB is left out", `"filler":"${"x".repeat(2 ** 20)}",`, true],
    ["an event that the binding would round is left out", '"big":9007199254740993,', true],
  ]) {
    test(`with no adapter, ${name}`, async () => {
      const { orderId } = newOrder();
      const { id } = await rig.api("POST", "/endpoints/stripe/waiters", {
        match: { "event.data.object.metadata.orderId": orderId },
        resume: { orchestrator: "bare", instanceId: orderId },
      });
      // Paid first, so that the callback also has to outlast an instance that does not exist yet.
      await rig.pay(orderId, members);
      const type = omitted ? null : "payment_intent.succeeded";
      assert.deepEqual(await run("BARE", { type: id }, orderId), { omitted, type });
    });
  }

  test("a target with a bad event type or no instance is refused", async () => {
    const create = (fields) =>
      rig.api("POST", "/endpoints/stripe/waiters", {
        resume: { orchestrator: "scenario", instanceId: "unused", ...fields },
      });
    for (const eventType of ["payment.done", "", "x".repeat(101)]) {
      await assert.rejects(create({ eventType }), /eventType/);
    }
    await assert.rejects(create({ instanceId: undefined }), /instanceId/);
  });
});
