import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { Client, Connection } from "@temporalio/client";
import {
  bundleWorkflowCode,
  DefaultLogger,
  NativeConnection,
  Runtime,
  Worker,
} from "@temporalio/worker";
import { activities } from "../../examples/temporal/activities.ts";
import { eventually, freePort, startReceiver, startWorker } from "../e2e/support/index.mjs";
import { conformance, races, SIDE_BY_SIDE } from "./support/conformance.mjs";
import { startServer } from "./support/process.mjs";
import { relayed } from "./support/relayed.mjs";
import { newOrder, startRig } from "./support/rig.mjs";

const [port, httpPort] = await Promise.all([freePort(), freePort()]);
const address = `127.0.0.1:${port}`;
const url = `http://127.0.0.1:${httpPort}`;
const server = await startServer(
  "temporal",
  [
    ...["server", "start-dev", "--headless", "--ip", "127.0.0.1"],
    ...["--port", port, "--http-port", httpPort],
    ...["--dynamic-config-value", "frontend.enableServerVersionCheck=false"],
  ],
  { TEMPORAL_VERSION_CHECK_DISABLED: "1" },
  async () => (await fetch(`${url}/api/v1/namespaces/default`)).ok,
);

const down = await startReceiver(() => 503);
const hookwait = await startWorker({
  vars: {
    ORCHESTRATORS: {
      temporal: { type: "temporal", url },
      private: { type: "temporal", relay: "office" },
      down: { type: "temporal", url: down.url },
    },
  },
});
const rig = await startRig(hookwait);
Object.assign(process.env, rig.env);
await rig.connect();

const logger = new DefaultLogger("ERROR");
Runtime.install({ logger, telemetryOptions: { logging: { filter: "ERROR" } } });
const workflowBundle = await bundleWorkflowCode({
  workflowsPath: join(import.meta.dirname, "support/temporal-workflows.mjs"),
  logger,
});
const workerConnection = await NativeConnection.connect({ address });
const shop = await startTemporalWorker("shop");

async function startTemporalWorker(taskQueue) {
  const worker = await Worker.create({
    connection: workerConnection,
    taskQueue,
    workflowBundle,
    activities: { ...activities, echo: async (value) => value },
    // A stopped Worker's runs go to the next one at once.
    stickyQueueScheduleToStartTimeout: "1s",
  });
  const working = worker.run();
  return {
    stop() {
      worker.shutdown();
      return working;
    },
  };
}
// The large event makes one history longer than a gRPC message may be by default.
const channelArgs = { "grpc.max_receive_message_length": -1 };
const connection = await Connection.connect({ address, channelArgs });
const client = new Client({ connection });

after(async () => {
  await shop.stop();
  await Promise.all([connection.close(), workerConnection.close()]);
  await Promise.all([server.stop(), hookwait.stop(), rig.close(), down.close()]);
});

function execute(type, input, options) {
  const start = {
    taskQueue: "shop",
    workflowId: input?.runId ?? randomUUID(),
    args: [input],
    ...options,
  };
  return client.workflow
    .execute(type, start)
    .catch((error) => Promise.reject(error.cause ?? error));
}

describe("on a Temporal server", SIDE_BY_SIDE, () => {
  test("a probe reaches it", async () => {
    assert.equal((await rig.api("POST", "/orchestrators/temporal/probe")).problem, null);
  });

  conformance(rig, {
    checkout: (order) => execute("checkout", order),
    scenario: (input) => execute("scenario", input),
    deaf: { orchestrator: "down" },
    async steps(runId) {
      const { events } = await client.workflow.getHandle(runId).fetchHistory();
      const isStep = (it) =>
        it.activityTaskScheduledEventAttributes || it.timerStartedEventAttributes;
      return events.filter(isStep).length;
    },
    cancel: (runId) => client.workflow.getHandle(runId).cancel(),
  });

  relayed(rig, hookwait, { url, scenario: (input) => execute("scenario", input) });

  test("a retried workflow keeps the run's keys, but not the attempt's", async () => {
    const retry = { maximumAttempts: 2, initialInterval: 1 };
    const [first, second] = await execute(
      "retried",
      { scenario: "keys", ...newOrder() },
      { retry },
    );
    assert.deepEqual(second.string, first.string);
    assert.notEqual(second.attempt[0], first.attempt[0]);
  });

  test("each round of continue-as-new gets a new waiter, which its retries keep", async () => {
    const retry = { maximumAttempts: 3, initialInterval: 1 };
    const [first, second] = await execute("rounds", undefined, { retry });
    assert.deepEqual([first, second], [Array(3).fill(first[0]), Array(3).fill(second[0])]);
    assert.notEqual(second[0], first[0]);
  });

  test("a scope that is cancelled ends its wait, and leaves the waiter live", async () => {
    assert.deepEqual(await execute("impatient"), ["CancelledFailure", true]);
  });

  test("a workflow id that is used again starts with no keys", async () => {
    const run = (workflowId) =>
      execute("scenario", { scenario: "keys", orderId: workflowId }, { workflowId });
    const workflowId = randomUUID();
    assert.notEqual((await run(workflowId)).string[0], (await run(workflowId)).string[0]);
  });

  test("a workflow id full of URL syntax is signalled", async () => {
    const order = newOrder();
    const run = execute("checkout", order, { workflowId: `a?b#c:d %2F é ${order.orderId}` });
    await rig.suspended(order.orderId);
    await rig.pay(order.orderId);
    assert.equal((await run).paymentIntent, `pi_${order.orderId}`);
  });

  test("a workflow id with a slash, which no signal can reach, is resumed by polling", async () => {
    const order = newOrder();
    const run = execute("checkout", order, { workflowId: `orders/${order.orderId}` });
    const { id } = await eventually(async () => (await rig.waitersFor(order.orderId))[0]);
    await eventually(() => rig.requests.filter(({ path }) => path.includes(id)).length > 2);
    await rig.pay(order.orderId);
    assert.equal((await run).paymentIntent, `pi_${order.orderId}`);
    assert.deepEqual((await rig.api("GET", `/waiters/${id}`)).callbacks, []);
  });

  test("a timeout fails the workflow under its own type", async () => {
    const failure = { type: "WaitpointTimeoutError", nonRetryable: true };
    await assert.rejects(execute("checkout", newOrder("1s")), failure);
  });
});

describe("on a Temporal server, with a Worker that is restarted", SIDE_BY_SIDE, () => {
  let worker;
  before(() => {
    worker = startTemporalWorker("restarted");
  });
  after(async () => (await worker).stop());
  races(rig, {
    scenario: (input) => execute("scenario", input, { taskQueue: "restarted" }),
    restart() {
      worker = worker.then((it) => it.stop()).then(() => startTemporalWorker("restarted"));
      return worker;
    },
  });
});

test("every run above replays from its history", async () => {
  const histories = client.workflow.list().intoHistories();
  const errors = [];
  for await (const { error } of Worker.runReplayHistories({ workflowBundle }, histories)) {
    errors.push(error);
  }
  assert.ok(errors.length > 20);
  assert.deepEqual(errors.filter(Boolean), []);
});

// Each file is a scenario's history, one event to a line, from its start under 0.1.0 to its sleep.
for (const name of ["0.1.0-together", "0.1.0-by-id"]) {
  test(`the history ${name} replays`, async () => {
    const text = readFileSync(join(import.meta.dirname, `histories/${name}.jsonl`), "utf8");
    const events = text
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    await assert.doesNotReject(Worker.runReplayHistory({ workflowBundle }, { events }));
  });
}
