import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../../e2e/support/index.mjs";
import { backendWaiter, created, orderIds, statusOf } from "./orders.mjs";

/** Groups, streams and approvals, for `conformance` and for the client outside an engine. */
export function moreThanOne(rig, engine) {
  groups(rig, engine);
  streams(rig, engine);
  approvals(rig, engine);
}

const classesOf = (name) => ["HookwaitError", name].sort();

async function backendWaiters(rig, ids) {
  return (await Promise.all(ids.map((id) => backendWaiter(rig, id)))).map(({ id }) => id);
}

/** The group that has this member, once a run has attached to it or has begun to poll it. */
function awaitedGroup(rig, member) {
  return eventually(async () => {
    const [id] = (await rig.api("GET", `/waiters/${member}?peek=true`)).memberOf ?? [];
    return id && rig.isAwaited(id) && id;
  });
}

function groups(rig, engine) {
  test("any gives the first member by its key, on replay too, and cancels the rest", async () => {
    const ids = orderIds(3);
    const run = engine.scenario({ scenario: "firstOf", orderIds: ids, runId: ids[0] });
    const { id } = await created(rig, ids[0]);
    await awaitedGroup(rig, id);
    await engine.restart?.(ids[0]);
    await rig.pay(ids[1]);
    const loser = "WebhookWaiterCancelledError";
    assert.deepEqual(await run, {
      soFar: { pending: true },
      key: "failed",
      intent: `pi_${ids[1]}`,
      loser,
    });
    assert.equal((await rig.api("GET", `/waiters/${id}`)).memberOf.length, 1);
  });

  test("all wakes its run once, in four steps, with each member's event in its place", async () => {
    const ids = orderIds(14);
    const waiterIds = await backendWaiters(rig, ids);
    const run = engine.scenario({ scenario: "allOf", waiterIds, runId: ids[0] });
    const group = await awaitedGroup(rig, waiterIds[0]);
    for (const id of ids.toReversed()) await rig.pay(id);
    assert.deepEqual(
      await run,
      ids.map((id) => [`pi_${id}`, 0]),
    );
    if (!engine.steps) return;
    const steps = await engine.steps(ids[0]);
    assert.ok(steps <= 4, `${steps} steps`);
    assert.equal((await rig.api("GET", `/waiters/${group}`)).callbacks.length, 1);
  });

  test("members' events that together pass a step's result arrive whole", async () => {
    const ids = orderIds(4);
    const lengths = [200_000, 100_000, 0, 300_000];
    const waiterIds = await backendWaiters(rig, ids);
    for (const [at, id] of ids.entries())
      await rig.pay(id, `"filler":"${"x".repeat(lengths[at])}",`);
    const outputs = await engine.scenario({ scenario: "allOf", waiterIds });
    assert.deepEqual(
      outputs,
      ids.map((id, at) => [`pi_${id}`, lengths[at]]),
    );
  });

  test("some gives its members in the order that they resumed, and can keep the rest", async () => {
    const ids = orderIds(3);
    const waiterIds = await backendWaiters(rig, ids);
    await rig.pay(ids[2]);
    const run = engine.scenario({ scenario: "someOf", waiterIds });
    await awaitedGroup(rig, waiterIds[0]);
    await rig.pay(ids[0]);
    assert.deepEqual(
      await run,
      [2, 0].map((at) => [at, `pi_${ids[at]}`]),
    );
    assert.equal(await statusOf(rig, ids[1]), "waiting");
  });

  test("allSettled gives every ending, where all and any throw", async () => {
    const ids = orderIds(3);
    const waiterIds = await backendWaiters(rig, ids.slice(0, 2));
    waiterIds.push((await backendWaiter(rig, ids[2], { timeout: "1s" })).id);
    await rig.pay(ids[0]);
    await rig.api("POST", `/waiters/${waiterIds[1]}/cancel`);
    const errors = ["WebhookWaiterCancelledError", "WaitpointTimeoutError"];
    const [all, any] = errors.map(classesOf);
    const outcome = await engine.scenario({ scenario: "failing", waiterIds });
    assert.deepEqual(outcome, { paid: `pi_${ids[0]}`, errors, all, any, none: [] });
  });

  test("a group that a backend made is waited for by its id", async () => {
    const ids = orderIds(2);
    const waiters = await backendWaiters(rig, ids);
    const { id } = await rig.api("POST", "/groups", { waiters, waitFor: "any" });
    const run = engine.scenario({ scenario: "groupById", groupId: id });
    await awaitedGroup(rig, waiters[0]);
    await rig.pay(ids[1]);
    assert.deepEqual(await run, { resumed: [waiters[1]] });
  });
}

function streams(rig, engine) {
  const step = (orderId, value) => rig.pay(orderId, `"step":${JSON.stringify(value)},`);

  test("a stream's events come as they happen, once each and in order, on replay too", async () => {
    const [orderId] = orderIds(1);
    const options = { until: "event.data.object.step == 'done'" };
    const run = engine.scenario({
      scenario: "streamed",
      orderId,
      options,
      isShown: true,
      runId: orderId,
    });
    const { id } = await created(rig, orderId);
    await eventually(() => rig.isAwaited(id));
    await step(orderId, "a");
    await created(rig, `${orderId}-1`);
    await step(orderId, "b");
    await created(rig, `${orderId}-2`);
    await engine.restart?.(orderId);
    for (const value of ["c", "done", "late"]) await step(orderId, value);
    assert.deepEqual(
      await run,
      ["a", "b", "c", "done"].map((value, at) => [at + 1, value]),
    );
    const isHandOver = ({ path }) => path.includes(`${id}/events`) && !path.includes("peek");
    assert.equal(rig.requests.filter(isHandOver).length, 1);
  });

  test("a stream's stored events arrive whole, however large", async () => {
    const [orderId] = orderIds(1);
    const lengths = [100_000, 200_000, 300_000, 1];
    for (const length of lengths) await rig.pay(orderId, `"filler":"${"x".repeat(length)}",`);
    const options = { maxEvents: 4, lookback: "1h" };
    const seen = await engine.scenario({ scenario: "streamed", orderId, options });
    assert.deepEqual(
      seen,
      lengths.map((length, at) => [at + 1, length]),
    );
  });

  test("a stream that is cancelled gives its events, and then throws", async () => {
    const [orderId] = orderIds(1);
    const run = engine.scenario({ scenario: "streamed", orderId, options: { maxEvents: 5 } });
    const { id } = await created(rig, orderId);
    await step(orderId, "a");
    await rig.api("POST", `/waiters/${id}/cancel`);
    assert.deepEqual(await run, [[1, "a"], classesOf("WebhookWaiterCancelledError")]);
  });

  test("a stream whose last event was erased gives those before it, and then throws", async () => {
    const [orderId] = orderIds(1);
    const match = { "event.data.object.metadata.orderId": orderId };
    const stream = { match, maxEvents: 2, idempotencyKey: orderId };
    const { id } = await rig.api("POST", "/endpoints/stripe/waiters", stream);
    await step(orderId, "a");
    await rig.api("DELETE", `/deliveries/${await step(orderId, "b")}`);
    const options = { maxEvents: 2, idempotencyKey: { key: orderId, scope: "global" } };
    const seen = await engine.scenario({ scenario: "streamed", orderId, options });
    assert.deepEqual(seen, [[1, "a"], classesOf("ApiError")]);
    assert.match(await engine.scenario({ scenario: "refusedWait", waiterId: id }), /been erased/);
  });

  test("the events of a waiter that is no stream are refused", async () => {
    const [orderId] = orderIds(1);
    assert.deepEqual(await engine.scenario({ scenario: "streamed", orderId }), [
      classesOf("ApiError"),
    ]);
  });
}

function approvals(rig, engine) {
  test("a person's answer on the approval page resumes the run", async () => {
    const [tag] = orderIds(1);
    const run = engine.scenario({ scenario: "approved", tag });
    const path = `/endpoints/approvals/waiters?tag=${tag}`;
    const { id, url } = await eventually(async () => (await rig.api("GET", path)).data[0]);
    await eventually(() => rig.isAwaited(id));
    const answer = { choice: "hold", comment: "Not on a Friday" };
    await (await fetch(url, { method: "POST", body: new URLSearchParams(answer) })).text();
    assert.deepEqual(await run, { ...answer, url });
  });
}
