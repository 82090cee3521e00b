import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http2";
import { after, describe, test } from "node:test";
import * as restate from "@restatedev/restate-sdk";
import { webhooksFor } from "hookwait/restate";
import { checkout } from "../../examples/restate/checkout.ts";
import { eventually, startReceiver, startWorker } from "../e2e/support/index.mjs";
import { conformance, races, SIDE_BY_SIDE } from "./support/conformance.mjs";
import { backendWaiter, isReadOf, orderIds } from "./support/orders.mjs";
import { relayed } from "./support/relayed.mjs";
import { startRestate } from "./support/restate-server.mjs";
import { startRig } from "./support/rig.mjs";
import { runScenario } from "./support/scenarios.mjs";

const server = await startRestate({ RESTATE_DEFAULT_NUM_PARTITIONS: "1" });
const { admin, ingress } = server;

const logged = [];
let executions = 0;
const scenarios = restate.service({
  name: "scenarios",
  handlers: {
    async refused(ctx) {
      executions++;
      const { waiter } = webhooksFor(ctx, { orchestrator: "restate" });
      await waiter.cancel(await waiter.create("stripe"));
      const error = await waiter.create("nowhere").catch((thrown) => thrown);
      return [error instanceof restate.TerminalError, error.code, error.metadata.code];
    },
    run,
    impatient: restate.handlers.handler(
      { retryPolicy: { maxAttempts: 2, onMaxAttempts: "kill" } },
      run,
    ),
  },
});
// Suspends at every await, so each run is replayed from its journal after each step.
const replaying = await serve([checkout, scenarios], { inactivityTimeout: 0 });
// Keeps each run in memory, and replays it only when its connection is cut.
const resident = await serve([restate.service({ name: "resident", handlers: { run } })], {});

/** By run: its invocation, and the steps that its last execution took. */
const runs = new Map();

function run(ctx, input) {
  const seen = { invocation: ctx.request().id, steps: 0, executions: 1 };
  seen.executions += runs.get(input.runId)?.executions ?? 0;
  runs.set(input.runId, seen);
  for (const method of ["run", "sleep"]) {
    const original = ctx[method].bind(ctx);
    ctx[method] = (...args) => {
      seen.steps++;
      return original(...args);
    };
  }
  const own = { step: (name, value) => ctx.run(name, () => value), nap: () => ctx.sleep(1) };
  const connect = (options) => webhooksFor(ctx, { orchestrator: "restate", ...options });
  return runScenario(connect, input, own);
}

async function serve(services, defaultServiceOptions) {
  const logger = (_meta, message, ...more) => void logged.push([message, ...more].join(" "));
  const http = createServer(
    restate.createEndpointHandler({ services, defaultServiceOptions, logger }),
  );
  const sessions = new Set();
  http.on("session", (session) => sessions.add(session));
  await once(http.listen(0, "127.0.0.1"), "listening");
  const cut = () => {
    for (const session of sessions) session.destroy();
  };
  return { uri: `http://127.0.0.1:${http.address().port}`, cut, close: () => http.close() };
}

const down = await startReceiver(() => 503);
const worker = await startWorker({
  vars: {
    ORCHESTRATORS: {
      restate: { type: "restate", url: `http://${ingress}` },
      private: { type: "restate", relay: "office" },
      down: { type: "restate", url: down.url },
    },
  },
});
const rig = await startRig(worker);
Object.assign(process.env, rig.env);
await rig.connect();
for (const { uri } of [replaying, resident]) await post(`${admin}/deployments`, { uri });

after(async () => {
  await Promise.all([server.stop(), worker.stop(), rig.close(), down.close()]);
  replaying.close();
  resident.close();
});

async function post(address, body) {
  const headers = { "content-type": "application/json" };
  const init = { method: "POST", headers, body: JSON.stringify(body) };
  const response = await fetch(`http://${address}`, init);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function cancel(runId) {
  const url = `http://${admin}/invocations/${runs.get(runId).invocation}/cancel`;
  assert.ok((await fetch(url, { method: "PATCH" })).ok);
}

describe("on a Restate server", SIDE_BY_SIDE, () => {
  conformance(rig, {
    checkout: (order) => post(`${ingress}/checkout/run`, order),
    scenario: (input) => post(`${ingress}/scenarios/run`, input),
    deaf: { orchestrator: "down" },
    spendsTargets: true,
    steps: (runId) => runs.get(runId).steps,
    cancel,
  });

  test("a probe reaches it", async () => {
    assert.equal((await rig.api("POST", "/orchestrators/restate/probe")).problem, null);
  });

  relayed(rig, worker, {
    url: `http://${ingress}`,
    scenario: (input) => post(`${ingress}/scenarios/run`, input),
  });

  test("a step is retried past the attempts that its invocation may make", async () => {
    const [orderId] = orderIds(1);
    const { id } = await backendWaiter(rig, orderId);
    await rig.pay(orderId);
    const body = JSON.stringify({ error: "Wrong key", code: "unauthorized" });
    rig.intercept(isReadOf(id), () => ({ status: 401, body }), 3);
    const input = { scenario: "byId", waiterId: id };
    assert.equal(await post(`${ingress}/scenarios/impatient`, input), `pi_${orderId}`);
  });

  test("a refusal is a TerminalError, in a handler that was replayed", async () => {
    const seen = await post(`${ingress}/scenarios/refused`, {});
    assert.deepEqual(seen, [true, 404, "webhook_endpoint_not_found"]);
    assert.ok(executions > 1);
  });
});

describe("on a Restate server, in a service that is restarted", SIDE_BY_SIDE, () => {
  races(rig, {
    scenario: (input) => post(`${ingress}/resident/run`, input),
    async restart(runId) {
      const { executions } = runs.get(runId);
      resident.cut();
      await eventually(() => runs.get(runId).executions > executions);
    },
    cancel,
  });
});

test("no run above departed from its journal", () => {
  assert.ok(logged.length > 0);
  assert.deepEqual(
    logged.filter((line) => /mismatch|could not be replayed/i.test(line)),
    [],
  );
});
