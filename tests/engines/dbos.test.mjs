import assert from "node:assert/strict";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { eventually, startWorker } from "../e2e/support/index.mjs";
import { killed, startApp } from "./support/app.mjs";
import { conformance, SIDE_BY_SIDE } from "./support/conformance.mjs";
import {
  accepted,
  backendWaiter,
  callbackOf,
  isAttachOf,
  isCreateOf,
  orderIds,
  statusOf,
} from "./support/orders.mjs";
import { startPostgres } from "./support/postgres.mjs";
import { startRig } from "./support/rig.mjs";

const [postgres, hookwait] = await Promise.all([startPostgres({ fsync: "off" }), startWorker()]);
const rig = await startRig(hookwait);
await rig.connect();
const app = await startApp(join(import.meta.dirname, "support/dbos-app.mjs"), {
  env: { ...rig.env, DBOS_SYSTEM_DATABASE_URL: postgres.url("shop") },
});
after(async () => {
  await app.stop();
  await Promise.all([postgres.stop(), hookwait.stop(), rig.close()]);
});

const scenario = (input) => app.run("scenario", input);
const dbos = (...call) => app.call("dbos", ...call);
const stepsOf = (runId) => dbos("listWorkflowSteps", runId);
const namesOf = async (runId) => (await stepsOf(runId)).map(({ name }) => name);

/** A `recv` records its deadline as a sleep at once, and itself, one place earlier, when it ends. */
async function isAsleep(runId) {
  const [before, last] = (await stepsOf(runId)).slice(-2);
  return last?.name === "DBOS.sleep" && before.functionID < last.functionID - 1;
}

describe("on DBOS", SIDE_BY_SIDE, () => {
  // This comes first, since DBOS takes up to ten seconds to tell a sleeping workflow of a cancel.
  test("with keepOnCancel, a workflow that is cancelled can be resumed", async () => {
    const [orderId] = orderIds(1);
    const input = { scenario: "one", orderId, runId: orderId, adapter: { keepOnCancel: true } };
    await app.call("start", "scenario", input);
    const { id } = await rig.suspended(orderId);
    await dbos("cancelWorkflow", orderId);
    await eventually(() => app.call("hasEnded", orderId));
    assert.equal(await statusOf(rig, orderId), "waiting");
    await rig.pay(orderId);
    await callbackOf(rig, id, accepted);
    await app.call("resume", orderId);
    assert.equal(await app.call("outcome", orderId), `pi_${orderId}`);
  });

  conformance(rig, {
    checkout: (order) => app.run("checkout", order),
    scenario,
    deaf: { relay: "unheard" },
    // A new execution takes the workflow over, as in a recovery, and the others go on undisturbed.
    async restart(runId) {
      // Unlike a process that has died, the old execution would finish a step that it had begun.
      await eventually(() => isAsleep(runId));
      const before = await app.call("executions", runId);
      await app.call("resume", runId);
      await eventually(async () => (await app.call("executions", runId)) > before);
    },
    steps: async (runId) => (await namesOf(runId)).filter((name) => name !== "DBOS.sleep").length,
    cancel: (runId) => dbos("cancelWorkflow", runId),
  });

  test("a workflow that is cancelled during a step has its waiter cancelled", async () => {
    const [orderId] = orderIds(1);
    rig.intercept(isCreateOf(orderId), async (create) => {
      const answer = await create();
      const cancelling = (attach) => dbos("cancelWorkflow", orderId).then(attach);
      rig.intercept(isAttachOf(JSON.parse(answer.body).id), cancelling);
      return answer;
    });
    await assert.rejects(scenario({ scenario: "one", orderId, runId: orderId }), /cancelled/i);
    await eventually(async () => (await statusOf(rig, orderId)) === "cancelled");
  });

  test("a workflow id full of URL syntax is woken", async () => {
    const [orderId] = orderIds(1);
    const run = scenario({ scenario: "one", orderId, runId: `a/../b?c#d&e=%2F +é' ${orderId}` });
    await rig.suspended(orderId);
    await rig.pay(orderId);
    assert.equal(await run, `pi_${orderId}`);
  });

  test("a workflow id that is used again starts with no keys", async () => {
    const [orderId] = orderIds(1);
    const run = () => scenario({ scenario: "keys", orderId, runId: orderId });
    const first = await run();
    await dbos("deleteWorkflow", orderId);
    const second = await run();
    for (const scope of ["none", "run"]) assert.notEqual(second[scope][0], first[scope][0]);
    assert.deepEqual(second.global, first.global);
  });

  test("the listener accepts a callback for a deleted workflow, and none that is not DBOS's", async () => {
    const [gone, other] = orderIds(2);
    const waiterAt = (orderId, path) =>
      backendWaiter(rig, orderId, { resume: { relay: "shop", path } }).finally(() =>
        rig.pay(orderId),
      );
    await callbackOf(rig, (await waiterAt(gone, "/dbos?workflow=gone")).id, accepted);
    const { id } = await waiterAt(other, "/resume");
    await callbackOf(rig, id, ({ lastError }) => lastError === "HTTP 500");
    assert.match(app.log(), /not for a DBOS workflow/);
  });

  test("a plain step beside a wait is refused before it runs", async () => {
    const [runId] = orderIds(1);
    const { id } = await backendWaiter(rig, runId);
    await assert.rejects(app.run("stepBeside", { waiterId: id, runId }), /own DBOS calls overlap/);
    assert.ok(!(await namesOf(runId)).includes("charge"));
    // The wait that was left behind fails then, and must not take the application with it.
    await rig.pay(runId);
  });

  test("a call that follows a plain step, while another branch waits, is refused", async () => {
    const [runId] = orderIds(1);
    const { id } = await backendWaiter(rig, runId);
    const refusal = assert.rejects(app.run("callBeside", { waiterId: id, runId }), /overlap/);
    await eventually(() => isAsleep(runId));
    await dbos("send", runId, "now", "go");
    await refusal;
    assert.equal(await statusOf(rig, runId), "waiting");
  });

  test("a sleep whose waits have all ended is not begun, and is in no step's way", async () => {
    const ids = orderIds(2);
    const waiterIds = await Promise.all(ids.map(async (id) => (await backendWaiter(rig, id)).id));
    await app.run("neverAsleep", { waiterIds, runId: ids[0] });
    const others = (await namesOf(ids[0])).filter((name) => !name.startsWith("hookwait"));
    assert.deepEqual(others, ["a", "b"]);
  });

  test("a call with no relay, or in a step, is refused", async () => {
    const [noRelay, ...inSteps] = await app.run("misused", {});
    assert.match(noRelay, /needs `relay`/);
    for (const message of inSteps) assert.match(message, /not in one of its steps/);
  });
});

killed(rig, app);

test("every scenario above replays from its steps, and takes no new one", async () => {
  const runs = await dbos("listWorkflows", { workflowName: "scenario", status: "SUCCESS" });
  assert.ok(runs.length > 40);
  await Promise.all(
    runs.map(async ({ workflowID, output }) =>
      assert.deepEqual(await app.call("rerun", workflowID), { output, added: 0 }),
    ),
  );
});
