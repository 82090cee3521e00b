import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../../e2e/support/index.mjs";
import { created, handedOver, isCreateOf, isReadOf, orderIds } from "./orders.mjs";

/** What every adapter must do when it polls, for `conformance`. */
export function polling(rig, engine) {
  const run = (input) => engine.scenario({ ...input, adapter: { poll: true, orchestrator: null } });

  /** The waiter's id, once the run has looked at it, slept and looked again. */
  async function polled(id) {
    await eventually(() => rig.requests.filter(isReadOf(id)).length >= 2);
    return id;
  }
  const polledOrder = async (orderId) => polled((await created(rig, orderId)).id);

  test("a run that polls names no target, and resumes after a restart", async () => {
    const [orderId] = orderIds(1);
    const output = run({ scenario: "one", orderId, runId: orderId });
    const id = await polledOrder(orderId);
    await engine.restart?.(orderId);
    await rig.pay(orderId);
    assert.equal(await output, `pi_${orderId}`);
    assert.equal(rig.requests.find(isCreateOf(orderId)).body.checkResume, undefined);
    assert.deepEqual((await rig.api("GET", `/waiters/${id}`)).callbacks, []);
  });

  test("a run that polls is told of a timeout", async () => {
    const [orderId] = orderIds(1);
    const error = await run({ scenario: "one", orderId, options: { timeout: "1s" } });
    assert.equal(error.name, "WaitpointTimeoutError");
  });

  test("a run that polls takes its waits in the order that they ended", async () => {
    const ids = orderIds(3);
    const output = run({ scenario: "asTheyCome", orderIds: ids, runId: ids[0] });
    await polledOrder(ids[0]);
    await rig.pay(ids[2]);
    await handedOver(rig, ids[2]);
    await engine.restart?.(ids[0]);
    await rig.pay(ids[1]);
    await rig.pay(ids[0]);
    assert.deepEqual(
      await output,
      ids.toReversed().map((id) => `pi_${id}`),
    );
  });

  test("a run that polls waits for a group, with and without `for`", async () => {
    const ids = orderIds(3);
    const output = run({ scenario: "firstOf", orderIds: ids });
    const { id } = await created(rig, ids[0]);
    const groupOf = async () => (await rig.api("GET", `/waiters/${id}?peek=true`)).memberOf?.[0];
    await polled(await eventually(groupOf));
    await rig.pay(ids[1]);
    const { soFar, key } = await output;
    assert.deepEqual([soFar, key], [{ pending: true }, "failed"]);
  });

  test("a run that polls gets a stream's events as they come", async () => {
    const [orderId] = orderIds(1);
    const output = run({ scenario: "streamed", orderId, options: { maxEvents: 2 }, isShown: true });
    await polledOrder(orderId);
    await rig.pay(orderId, '"step":"a",');
    await created(rig, `${orderId}-1`);
    await rig.pay(orderId, '"step":"b",');
    assert.deepEqual(await output, [
      [1, "a"],
      [2, "b"],
    ]);
  });

  if (!engine.cancel) return;
  test("a run that polls has its waiter cancelled with it", async () => {
    const [own, shared] = orderIds(2);
    const input = { scenario: "ownAndShared", orderIds: [own, shared], runId: own };
    const ended = run(input).catch(() => {});
    await polledOrder(own);
    await engine.cancel(own);
    await eventually(async () => (await created(rig, own)).status === "cancelled");
    await rig.pay(shared);
    await ended;
  });
}
