import assert from "node:assert/strict";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { eventually, startReceiver, startWorker } from "../e2e/support/index.mjs";
import { killed, startApp } from "./support/app.mjs";
import { conformance, SIDE_BY_SIDE } from "./support/conformance.mjs";
import { callbackOf, isAttachOf, orderIds, statusOf } from "./support/orders.mjs";
import { relayed } from "./support/relayed.mjs";
import { startRig } from "./support/rig.mjs";
import { buildProject } from "./vercel/build.mjs";

const ENV = { WORKFLOW_TARGET_WORLD: "local", WORKFLOW_NO_UPDATE_CHECK: "1" };

const [cwd, hookwait] = await Promise.all([buildProject(ENV), startWorker()]);
const down = await startReceiver(() => 503);
const rig = await startRig(hookwait);
await rig.connect();
const app = await startApp(join(cwd, "server.mjs"), { cwd, env: { ...ENV, ...rig.env } });
after(async () => {
  await app.stop();
  await Promise.all([hookwait.stop(), rig.close(), down.close()]);
});

/** The engine chooses a run's id. These are by the `runId` of its input. */
const ids = new Map();

async function scenario(input) {
  const id = await app.call("start", "scenario", input);
  ids.set(input.runId, id);
  return app.call("outcome", id);
}

describe("on Vercel Workflow's local world", SIDE_BY_SIDE, () => {
  conformance(rig, {
    checkout: (order) => app.run("checkout", order),
    scenario,
    deaf: { origin: down.url },
    steps: async (runId) =>
      (await app.call("events", ids.get(runId))).filter((type) => /^(step|wait)_created/.test(type))
        .length,
  });

  relayed(rig, hookwait, { url: app.url, scenario, behindRelay: { relay: "office" } });

  test("a cancelled run is not told, and its callback is known to be for a run that has ended", async () => {
    const [orderId] = orderIds(1);
    const failure = assert.rejects(
      scenario({ scenario: "one", orderId, runId: orderId }),
      /cancel/i,
    );
    const { id } = await rig.suspended(orderId);
    await app.call("cancel", await eventually(() => ids.get(orderId)));
    await failure;
    assert.equal(await statusOf(rig, orderId), "waiting");
    await rig.pay(orderId);
    const { lastError } = await callbackOf(rig, id, (callback) => callback.lastError);
    assert.equal(lastError, "The run has ended, or is not waiting yet (HTTP 404)");
  });

  test("`origin` takes the place of the engine's, however it is spelled", async () => {
    const [orderId] = orderIds(1);
    const run = scenario({ scenario: "one", orderId, adapter: { origin: `${app.url}/` } });
    const { id } = await rig.suspended(orderId);
    const { url } = rig.requests.find(isAttachOf(id)).body.resume;
    assert.ok(url.startsWith(`${app.url}/.well-known/workflow/v1/webhook/`), url);
    await rig.pay(orderId);
    assert.equal(await run, `pi_${orderId}`);
  });

  test("an origin that hookwait cannot call is refused, and makes no waiter", async () => {
    const [orderId] = orderIds(1);
    const run = (origin) => scenario({ scenario: "one", orderId, adapter: { origin } });
    await assert.rejects(run("shop.example.com"), /origin must look like/);
    await assert.rejects(run(app.url.replace("//", "//me:secret@")), /no user info/);
    assert.deepEqual(await rig.waitersFor(orderId), []);
  });
});

killed(rig, app);

test("no run above departed from its log", () =>
  assert.doesNotMatch(app.log(), /diverge|corrupt/i));
