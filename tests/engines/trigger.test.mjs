import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, describe, test } from "node:test";
import { lifecycleHooks, resourceCatalog } from "@trigger.dev/core/v3";
import { runInMockTaskContext } from "@trigger.dev/core/v3/test";
import { StandardResourceCatalog } from "@trigger.dev/core/v3/workers";
import { configure, wait } from "@trigger.dev/sdk";
import { webhooksFor } from "hookwait/trigger";
import { eventually, startWorker } from "../e2e/support/index.mjs";
import { conformance } from "./support/conformance.mjs";
import { callbackOf, created } from "./support/orders.mjs";
import { newOrder, startRig } from "./support/rig.mjs";
import { runScenario } from "./support/scenarios.mjs";
import { startTrigger } from "./support/trigger-server.mjs";

const server = await startTrigger();
configure({ baseURL: server.url, accessToken: "tr_dev_test" });

// A task's code is reached as Trigger.dev's own worker reaches it: through the catalog.
resourceCatalog.setGlobalResourceCatalog(new StandardResourceCatalog());
resourceCatalog.setCurrentFileContext("checkout.ts", "checkout.ts");
await import("../../examples/trigger/checkout.ts");
const checkout = resourceCatalog.getTask("checkout").fns.run;

const worker = await startWorker();
const rig = await startRig(worker);
Object.assign(process.env, rig.env);
await rig.connect();

after(() => Promise.all([server.close(), worker.stop(), rig.close()]));

function attempt(run, { id = `run_${randomUUID()}`, number = 1, deaf = false } = {}) {
  server.deaf = deaf;
  const options = { ctx: { run: { id }, attempt: { number } }, runtimeManager: server.runtime };
  return runInMockTaskContext(({ ctx }) => run(ctx), options);
}

const own = { step: async (_name, value) => value, nap: () => wait.for({ seconds: 10 }) };

function scenario(input, which) {
  const run = (ctx) => runScenario((options) => webhooksFor(ctx, options), input, own);
  server.suspensions = 0;
  return attempt(run, { deaf: input.adapter?.deaf, id: input.runId, ...which });
}

// The SDK keeps its task context in a global, so these run one at a time.
describe("on Trigger.dev's SDK and a stand-in for its server", () => {
  conformance(rig, {
    checkout: (order) => attempt((ctx) => checkout(order, { ctx })),
    scenario,
    deaf: { deaf: true },
    spendsTargets: true,
    // Trigger.dev records no steps. What it counts are waits.
    steps: () => server.suspensions,
    async cancel(id) {
      for (const { fn } of lifecycleHooks.getGlobalCancelHooks())
        await fn({ ctx: { run: { id } } });
    },
  });

  const keyRefused = () => ({ status: 401, body: '{"error":"Wrong key","code":"unauthorized"}' });

  test("a cancel beside an open wait outlasts an outage", async () => {
    const { error } = await attempt(async (ctx) => {
      const { waiter } = webhooksFor(ctx);
      const created = await waiter.create("stripe");
      rig.intercept(({ path }) => path.endsWith(`${created.id}/cancel`), keyRefused);
      const cancel = eventually(() => server.waiting).then(() => waiter.cancel(created));
      return (await Promise.all([waiter.wait(created), cancel]))[0];
    });
    assert.equal(error.name, "WebhookWaiterCancelledError");
  });

  test("a wait that must end sooner than the open token takes its place", async () => {
    const results = await attempt(async (ctx) => {
      const { waiter } = webhooksFor(ctx);
      const [long, short] = [await waiter.create("stripe"), await waiter.create("stripe")];
      const later = eventually(() => server.waiting)
        .then(() => waiter.wait(short, { for: "1s" }))
        .finally(() => waiter.cancel(long));
      return Promise.all([waiter.wait(long), later]);
    });
    assert.deepEqual([results[0].ok, results[1]], [false, { pending: true }]);
  });

  test("a retried attempt keeps the run's keys, but not the attempt's", async () => {
    const input = { scenario: "keys", ...newOrder() };
    const first = await scenario(input, { id: "run_retried", number: 1 });
    const second = await scenario(input, { id: "run_retried", number: 2 });
    assert.deepEqual(second.string, first.string);
    assert.notEqual(second.attempt[0], first.attempt[0]);
    assert.notEqual(second.none[0], first.none[0]);
  });

  async function tokenOf(orderId) {
    const { id } = await rig.suspended(orderId);
    const { resume } = rig.requests.findLast(({ path }) => path.endsWith(`${id}/wait`)).body;
    await eventually(() => server.waiting);
    return server.tokens.get(resume.url.split("/").at(-1));
  }

  const timeOut = (token) => token.resolve({ ok: false, output: '{"message":"Expired"}' });

  test("a token lasts an hour at most, so one that a rotated key has voided only delays a run", async () => {
    const order = newOrder("20d");
    const run = attempt((ctx) => checkout(order, { ctx }));
    timeOut(await tokenOf(order.orderId));
    await rig.suspended(order.orderId, 2);
    const voided = Object.assign(await tokenOf(order.orderId), { isVoid: true });
    assert.ok(voided.endsAt <= Date.now() + 3_600_000);
    await rig.pay(order.orderId);
    const { id } = await created(rig, order.orderId);
    await callbackOf(rig, id, ({ lastError }) => /401/.test(lastError));
    timeOut(voided);
    assert.equal((await run).paymentIntent, `pi_${order.orderId}`);
    assert.equal((await created(rig, order.orderId)).callbacks.length, 1);
  });

  test("a later attempt gets the same event", async () => {
    const order = newOrder("20d");
    const run = (number) => attempt((ctx) => checkout(order, { ctx }), { id: "run_paid", number });
    const first = run(1);
    await rig.suspended(order.orderId);
    await rig.pay(order.orderId);
    assert.deepEqual(await first, await run(2));
  });
});
