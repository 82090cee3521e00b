import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { after, describe, mock, test } from "node:test";
import { webhooksFor } from "hookwait/inngest";
import { serve } from "inngest/edge";
import { eventually, startReceiver, startWorker } from "../e2e/support/index.mjs";
import { conformance, SIDE_BY_SIDE } from "./support/conformance.mjs";
import { startInngest } from "./support/inngest-server.mjs";
import { orderIds } from "./support/orders.mjs";
import { newOrder, startRig } from "./support/rig.mjs";
import { runScenario } from "./support/scenarios.mjs";

// The SDK prints each error that these tests provoke.
mock.method(console, "error", () => {});
// It also warns that it does not know the type of its own `step.sendSignal`.
mock.method(console, "warn", () => {});

const TOKEN = "hookwaits-token";
const down = await startReceiver(() => 503);
const server = await startInngest((request) => handler(request), [TOKEN, hashedSigningKey()]);
// Read when the example makes its client: requests are unsigned, and the SDK stays on loopback.
process.env.INNGEST_DEV = server.url;
process.env.INNGEST_SIGNING_KEY = "signkey-test-00";
const { checkout, inngest } = await import("../../examples/inngest/checkout.ts");

/** What the SDK sends as its token. */
function hashedSigningKey() {
  return `signkey-test-${createHash("sha256").update("00", "hex").digest("hex")}`;
}

const scenario = inngest.createFunction({ id: "scenario" }, (ctx) => {
  const connect = (options) => webhooksFor(ctx, { orchestrator: "inngest", ...options });
  const own = {
    step: (name, value) => ctx.step.run(name, () => value),
    nap: () => ctx.step.sleep("nap", "1s"),
  };
  return runScenario(connect, ctx.event.data, own);
});
const lockstep = inngest.createFunction({ id: "lockstep" }, ({ step, event }) =>
  Promise.race([
    step.run("first", () => 1).then(() => step.run("second", () => "branch")),
    step.waitForSignal("wait", { signal: event.data.signal, timeout: "1s" }).then(() => "wait"),
  ]),
);
const handler = serve({ client: inngest, functions: [checkout, scenario, lockstep] });
const worker = await startWorker({
  vars: {
    INNGEST_TOKEN: TOKEN,
    ORCHESTRATORS: {
      inngest: { type: "inngest", url: server.url, tokenSecret: "INNGEST_TOKEN" },
      down: { type: "inngest", url: down.url, tokenSecret: "INNGEST_TOKEN" },
    },
  },
});
const rig = await startRig(worker);
Object.assign(process.env, rig.env);
await rig.connect();

after(() => Promise.all([server.close(), worker.stop(), rig.close(), down.close()]));

describe("on Inngest's SDK and a stand-in for its server", SIDE_BY_SIDE, () => {
  conformance(rig, {
    checkout: (order) => server.run("shop-checkout", order),
    scenario: (input) => server.run("shop-scenario", input),
    deaf: { orchestrator: "down" },
    steps: (runId) => server.stepsOf(runId).length,
    replaysByName: true,
  });

  test("the stand-in holds a branch up for another's wait, as Inngest does by default", async () => {
    assert.equal(await server.run("shop-lockstep", { signal: "never" }), "wait");
  });

  test("the signal's timeout outlasts the waiter", async () => {
    const order = newOrder("20d");
    const run = server.run("shop-checkout", order);
    const { id, expiresAt } = await rig.suspended(order.orderId);
    const { resume } = rig.requests.find(({ path }) => path.endsWith(`${id}/wait`)).body;
    const { timeoutMs } = await eventually(() =>
      server.waits.find(({ signal }) => signal === resume.signal),
    );
    assert.ok(Date.now() + timeoutMs > Date.parse(expiresAt) + 60_000);
    await rig.pay(order.orderId);
    await run;
  });

  test("sleeps that take over from one another leave none open to hold the run", async () => {
    const ids = orderIds(5);
    const run = server.run("shop-scenario", { scenario: "uneven", orderIds: ids });
    await Promise.all(ids.map((id) => rig.suspended(id)));
    for (const id of ids) await rig.pay(id);
    assert.deepEqual(
      await run,
      ids.map((id) => `pi_${id}`),
    );
  });

  test("two runs that wait on one waiter both resume", async () => {
    const { orderId } = newOrder();
    const match = { "event.data.object.metadata.orderId": orderId };
    const { id } = await rig.api("POST", "/endpoints/stripe/waiters", { match });
    const runs = [1, 2].map(() => server.run("shop-scenario", { scenario: "byId", waiterId: id }));
    await rig.suspended(orderId, 2);
    await rig.pay(orderId);
    assert.deepEqual(await Promise.all(runs), [`pi_${orderId}`, `pi_${orderId}`]);
  });
});
