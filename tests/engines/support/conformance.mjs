import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../../e2e/support/index.mjs";
import { moreThanOne } from "./more-than-one.mjs";
import {
  accepted,
  backendWaiter,
  callbackOf,
  created,
  handedOver,
  isAttachOf,
  isCreateOf,
  isReadOf,
  orderIds,
  statusOf,
} from "./orders.mjs";
import { polling } from "./polling.mjs";
import { newOrder, STRIPE_SECRET } from "./rig.mjs";

/** Options for a suite. With all of its tests at once, a busy machine would time some out. */
export const SIDE_BY_SIDE = { concurrency: 12 };

/**
 * What every adapter must do. `engine.checkout(order)` runs the example and `engine.scenario(input)`
 * one of scenarios.mjs; each gives the run's output, or rejects with its error's message.
 * `engine.deaf` are adapter options under which no callback reaches the run. With
 * `engine.spendsTargets`, a target wakes the run only once.
 *
 * An input's `runId` names its run, for `engine.restart(runId)`, which makes it replay, for
 * `engine.steps(runId)`, which counts the steps that it took, and for `engine.cancel(runId)`, which
 * only an engine that tells a run of its cancellation has.
 */
export function conformance(rig, engine) {
  checkoutExample(rig, engine);
  wakings(rig, engine);
  fullWaiters(rig, engine);
  severalWaits(rig, engine);
  branches(rig, engine);
  races(rig, engine);
  limitedWaits(rig, engine);
  costs(rig, engine);
  outages(rig, engine);
  values(rig, engine);
  moreThanOne(rig, engine);
  polling(rig, engine);
}

function checkoutExample(rig, engine) {
  test("the checkout example resumes with its own payment", async () => {
    const order = newOrder();
    const run = engine.checkout(order);
    const { id } = await rig.suspended(order.orderId);
    await rig.pay("someone-else");
    const deliveryId = await rig.pay(order.orderId);
    assert.deepEqual(await run, { paymentIntent: `pi_${order.orderId}`, deliveryId });
    assert.equal(rig.charges(order.orderId).length, 1);
    assert.equal((await rig.waitersFor(order.orderId)).length, 1);
    await callbackOf(rig, id, accepted);
  });

  test("the checkout example fails when its waiter times out", async () => {
    await assert.rejects(engine.checkout(newOrder("3s")), /timed out/i);
  });

  test("the checkout example fails when its waiter is cancelled", async () => {
    const order = newOrder();
    const failure = assert.rejects(engine.checkout(order), /cancelled/i);
    await rig.api("POST", `/waiters/${(await rig.suspended(order.orderId)).id}/cancel`);
    await failure;
  });
}

function wakings(rig, engine) {
  test("a delivery before the wait is returned with no callback", async () => {
    const [orderId] = orderIds(1);
    rig.intercept(isCreateOf(orderId), (pass) => pass().finally(() => rig.pay(orderId)));
    assert.equal(await engine.scenario({ scenario: "one", orderId }), `pi_${orderId}`);
    assert.deepEqual((await rig.waitersFor(orderId))[0].callbacks, []);
  });

  test("a callback that comes before the run sleeps still wakes it", async () => {
    const [orderId] = orderIds(1);
    const { id } = await backendWaiter(rig, orderId);
    rig.intercept(isAttachOf(id), async (pass) => {
      const answer = await pass();
      await rig.pay(orderId);
      await callbackOf(rig, id, (callback) => accepted(callback) || callback.lastError);
      return answer;
    });
    assert.equal(await engine.scenario({ scenario: "byId", waiterId: id }), `pi_${orderId}`);
  });

  test("a delivery between the read and the attach resumes the run", async () => {
    const [orderId] = orderIds(1);
    const { id } = await backendWaiter(rig, orderId);
    rig.intercept(isAttachOf(id), (pass) => rig.pay(orderId).then(pass));
    assert.equal(await engine.scenario({ scenario: "byId", waiterId: id }), `pi_${orderId}`);
  });

  test("another waiter's callback to the same target does not resume the run", async () => {
    const [orderId, strayId] = orderIds(2);
    const run = engine.scenario({ scenario: "one", orderId });
    const { id } = await rig.suspended(orderId);
    const { resume } = rig.requests.find(isAttachOf(id)).body;
    const reads = rig.requests.filter(isReadOf(id)).length;
    const stray = await backendWaiter(rig, strayId, { resume: { ...resume, omitEvent: false } });
    await rig.pay(strayId);
    await callbackOf(rig, stray.id, accepted);
    await eventually(() => rig.requests.filter(isReadOf(id)).length > reads);
    await rig.pay(orderId);
    assert.equal(await run, `pi_${orderId}`);
  });

  test("when callbacks fail, the engine's timer finds the event and reports no timeout", async () => {
    const [orderId] = orderIds(1);
    const { id } = await backendWaiter(rig, orderId);
    // The run is told that the waiter is about to expire, so that its own timer is a short one.
    const expiring = async (pass, request) => {
      const answer = await pass();
      if (isAttachOf(id)(request)) await rig.pay(orderId);
      const waiter = { ...JSON.parse(answer.body), expiresAt: new Date().toISOString() };
      return { ...answer, body: JSON.stringify(waiter) };
    };
    rig.intercept(({ path }) => path.includes(id), expiring, Infinity);
    const adapter = { ...engine.deaf, graceSeconds: 1 };
    assert.equal(
      await engine.scenario({ scenario: "byId", waiterId: id, adapter }),
      `pi_${orderId}`,
    );
    assert.notEqual((await callbackOf(rig, id, (each) => each.lastError)).status, "accepted");
  });

  test("when callbacks fail, a timeout is still reported", async () => {
    const [orderId] = orderIds(1);
    const adapter = { ...engine.deaf, graceSeconds: 1 };
    const options = { timeout: "3s" };
    const error = await engine.scenario({ scenario: "one", orderId, options, adapter });
    assert.equal(error.name, "WaitpointTimeoutError");
    assert.deepEqual(error.classes, ["HookwaitError", "WaitpointTimeoutError"]);
  });
}

function fullWaiters(rig, engine) {
  const TARGETS = 10;

  async function payAfterPolls(orderId, id) {
    const reads = () => rig.requests.filter(isReadOf(id)).length;
    const before = reads();
    await eventually(() => reads() >= before + 2);
    await rig.pay(orderId);
  }

  test("a run still resumes when others have taken all of its waiter's targets", async () => {
    const [orderId] = orderIds(1);
    const { id } = await backendWaiter(rig, orderId);
    for (let taken = 0; taken < TARGETS; taken++) {
      const resume = { url: `${rig.bystanderUrl}/${taken}` };
      await rig.api("POST", `/waiters/${id}/wait`, { resume });
    }
    const run = engine.scenario({ scenario: "byId", waiterId: id });
    await rig.suspended(orderId, TARGETS + 1);
    await payAfterPolls(orderId, id);
    assert.equal(await run, `pi_${orderId}`);
    assert.equal(rig.requests.filter(isAttachOf(id)).length, 1);
  });

  if (!engine.spendsTargets) return;
  test("a run still resumes after more stray callbacks than it may have targets", async () => {
    const [orderId] = orderIds(1);
    const run = engine.scenario({ scenario: "one", orderId });
    const { id } = await rig.suspended(orderId);
    for (let spent = 1; spent <= TARGETS; spent++) {
      const { resume } = rig.requests.findLast(isAttachOf(id)).body;
      const stray = await backendWaiter(rig, `${orderId}-stray`, { resume });
      await rig.api("POST", `/waiters/${stray.id}/cancel`);
      await rig.suspended(orderId, spent + 1);
    }
    await rig.pay(orderId);
    assert.equal(await run, `pi_${orderId}`);
    assert.equal((await created(rig, orderId)).callbacks.length, 1);
  });
}

function branches(rig, engine) {
  const intentsOf = (ids) => ids.map((id) => [`pi_${id}`, `pi_${id}-rest`]);

  test("parallel branches keep their own events, whichever step ends first", async () => {
    const ids = orderIds(3);
    // Each is answered late, so a step begun beside it ends sooner than it would on replay.
    for (const slow of [ids[0], `${ids[0]}-a`]) rig.intercept(isCreateOf(slow), () => 502, 2);
    const run = engine.scenario({ scenario: "branches", orderIds: ids });
    await rig.suspended(ids[0]);
    await Promise.all(ids.map((id) => created(rig, id)));
    for (const id of ids.toReversed()) await rig.pay(id);
    for (const id of ids.toReversed())
      await created(rig, `${id}-rest`).then(() => rig.pay(`${id}-rest`));
    assert.deepEqual(await run, intentsOf(ids));
  });

  test("a branch's creates and cancels go ahead of another branch's long wait", async () => {
    const [quick, slow] = orderIds(2);
    const run = engine.scenario({ scenario: "branches", orderIds: [quick, slow] });
    await rig.suspended(quick);
    await rig.pay(quick);
    await created(rig, `${quick}-rest`);
    await rig.pay(`${quick}-rest`);
    await rig.suspended(slow);
    await rig.pay(slow);
    await created(rig, `${slow}-rest`);
    await rig.pay(`${slow}-rest`);
    assert.deepEqual(await run, intentsOf([quick, slow]));
  });

  test("a cancel beside a wait ends that wait", async () => {
    const outcome = await engine.scenario({ scenario: "cancelledBeside", ...newOrder() });
    assert.equal(outcome, "WebhookWaiterCancelledError");
  });
}

/** The part of the above in which a run has several waits open. */
export function races(rig, engine) {
  test("a race goes to the first that ends, on replay too, whatever becomes of the losers", async () => {
    const [cancelled, late, abandoned, first, lastId] = orderIds(5);
    const racers = [cancelled, late, abandoned, first];
    const run = engine.scenario({ scenario: "race", orderIds: racers, lastId, runId: lastId });
    await Promise.all(racers.map((id) => rig.suspended(id)));
    await rig.pay(first);
    await rig.suspended(lastId);
    await rig.pay(late);
    await engine.restart?.(lastId);
    await rig.pay(lastId);
    assert.deepEqual(await run, {
      winner: `pi_${first}`,
      noted: `pi_${first}`,
      last: `pi_${lastId}`,
    });
    assert.equal(await statusOf(rig, abandoned), "waiting");
  });

  test("of waiters that have all ended, a race goes to the one that ended first", async () => {
    const ids = orderIds(3);
    const waiterIds = [];
    for (const id of ids) waiterIds.push((await backendWaiter(rig, id)).id);
    for (const id of [ids[1], ids[2], ids[0]]) await rig.pay(id);
    assert.equal(await engine.scenario({ scenario: "raceById", waiterIds }), `pi_${ids[1]}`);
  });

  test("the losers of a race can be raced or awaited again", async () => {
    const ids = orderIds(3);
    const run = engine.scenario({ scenario: "asTheyCome", orderIds: ids, runId: ids[0] });
    await Promise.all(ids.map((id) => rig.suspended(id)));
    for (const id of ids.toReversed()) {
      await rig.pay(id);
      await handedOver(rig, id);
      if (id === ids[1]) await engine.restart?.(ids[0]);
    }
    assert.deepEqual(
      await run,
      ids.toReversed().map((id) => `pi_${id}`),
    );
  });

  test("a result is read when it comes, though an earlier wait goes on", async () => {
    const [slow, quick] = orderIds(2);
    const run = engine.scenario({ scenario: "together", orderIds: [slow, quick], runId: slow });
    await Promise.all([rig.suspended(slow), rig.suspended(quick)]);
    await rig.pay(quick);
    await handedOver(rig, quick);
    await engine.restart?.(slow);
    await rig.pay(slow);
    assert.deepEqual(await run, [`pi_${slow}`, `pi_${quick}`, `pi_${slow}`]);
  });

  test("a branch's own steps go on while another branch waits", async () => {
    const [slow, quick] = orderIds(2);
    const run = engine.scenario({ scenario: "uneven", orderIds: [slow, quick], runId: slow });
    await rig.suspended(quick);
    await rig.pay(quick);
    await created(rig, `${quick}-shipped`);
    await engine.restart?.(slow);
    await rig.pay(slow);
    assert.deepEqual(await run, [`pi_${slow}`, `pi_${quick}`]);
  });

  if (!engine.cancel) return;
  test("a run that its engine cancels has its own waiter cancelled, and no shared one", async () => {
    const [own, shared] = orderIds(2);
    const input = { scenario: "ownAndShared", orderIds: [own, shared], runId: own };
    const run = engine.scenario(input).catch(() => {});
    await Promise.all([rig.suspended(own), rig.suspended(shared)]);
    await engine.cancel(own);
    await eventually(async () => (await statusOf(rig, own)) === "cancelled");
    assert.equal(await statusOf(rig, shared), "waiting");
    await rig.pay(shared);
    await run;
  });
}

function limitedWaits(rig, engine) {
  test("a wait with `for` gives pending, and leaves its waiter live", async () => {
    const [orderId] = orderIds(1);
    const run = engine.scenario({ scenario: "reminded", orderId, reminders: 2, runId: orderId });
    await created(rig, `${orderId}-reminded`);
    assert.equal(await statusOf(rig, orderId), "waiting");
    await engine.restart?.(orderId);
    await rig.pay(orderId);
    assert.deepEqual(await run, [{ pending: true }, { pending: true }, `pi_${orderId}`]);
    assert.ok((await created(rig, orderId)).callbacks.length <= 1);
  });
}

function costs(rig, engine) {
  test("a create and its wait take four steps, and a second wait for it takes none", async () => {
    const [orderId] = orderIds(1);
    const run = engine.scenario({ scenario: "twice", orderId, runId: orderId });
    const { id } = await rig.suspended(orderId);
    await rig.pay(orderId);
    assert.deepEqual(await run, [`pi_${orderId}`, `pi_${orderId}`]);
    const steps = await engine.steps(orderId);
    assert.ok(steps > 0 && steps <= 4, `${steps} steps`);
    assert.equal(rig.requests.filter(({ path }) => path.endsWith(id)).length, 1);
  });

  test("waits that are open together take at most four steps each", async () => {
    const ids = orderIds(3);
    const run = engine.scenario({ scenario: "together", orderIds: ids, runId: ids[0] });
    await Promise.all(ids.map((id) => rig.suspended(id)));
    for (const id of ids) await rig.pay(id).then(() => handedOver(rig, id));
    await run;
    const steps = await engine.steps(ids[0]);
    assert.ok(steps <= 4 * ids.length, `${steps} steps`);
  });
}

function severalWaits(rig, engine) {
  test("a duplicate callback does not satisfy the next wait", async () => {
    const [first, second] = orderIds(2);
    const run = engine.scenario({ scenario: "inTurn", orderIds: [first, second] });
    const { id } = await rig.suspended(first);
    await rig.pay(first);
    await rig.suspended(second);
    await callbackOf(rig, id, accepted);
    assert.deepEqual(await rig.api("POST", `/waiters/${id}/redeliver`), { redelivered: 1 });
    await callbackOf(rig, id, (callback) => accepted(callback) || callback.lastError);
    await rig.pay(second);
    assert.deepEqual(await run, [`pi_${first}`, `pi_${second}`]);
  });

  test("waits started together each get their own event, in any order", async () => {
    const [first, second] = orderIds(2);
    const run = engine.scenario({ scenario: "together", orderIds: [first, second] });
    await rig.suspended(first);
    await rig.pay(second);
    await rig.pay(first);
    assert.deepEqual(await run, [`pi_${first}`, `pi_${second}`, `pi_${first}`]);
  });

  test("a loop of identical creates makes a new waiter each time", async () => {
    const [tag] = orderIds(1);
    const run = engine.scenario({ scenario: "ownUrls", tag, count: 2 });
    for (const orderId of ["a", "b"]) {
      const path = `/endpoints/stripe/waiters?status=waiting&tag=${tag}`;
      const { url } = await eventually(async () => (await rig.api("GET", path)).data[0]);
      await rig.pay(orderId, "", url);
    }
    assert.deepEqual(await run, ["pi_a", "pi_b"]);
  });

  test("two open waiters that a replay could swap are refused, and only there", async () => {
    const outcome = await engine.scenario({ scenario: "twins" });
    if (engine.replaysByName) assert.match(outcome.message, /Give each its own idempotencyKey/);
    else assert.equal(outcome, "created");
  });
}

function outages(rig, engine) {
  /** One more than the client's own attempts, so that the engine has to retry the step. */
  const LONG_OUTAGE = 7;

  test("a create whose answers are lost, step after step, makes one waiter", async () => {
    const [orderId] = orderIds(1);
    rig.intercept(isCreateOf(orderId), (pass) => pass().then(() => 502), LONG_OUTAGE);
    const run = engine.scenario({ scenario: "one", orderId });
    await rig.suspended(orderId);
    await rig.pay(orderId);
    assert.equal(await run, `pi_${orderId}`);
    assert.equal((await rig.waitersFor(orderId)).length, 1);
  });

  test("a woken run outlasts a key that is refused for a while", async () => {
    const [orderId] = orderIds(1);
    const run = engine.scenario({ scenario: "one", orderId });
    const { id } = await rig.suspended(orderId);
    const body = JSON.stringify({ error: "Wrong key", code: "unauthorized" });
    rig.intercept(isReadOf(id), () => ({ status: 401, body }), 2);
    await rig.pay(orderId);
    assert.equal(await run, `pi_${orderId}`);
  });
}

function values(rig, engine) {
  test("an event larger than a step's result arrives whole, with its big integers", async () => {
    const [orderId] = orderIds(1);
    const run = engine.scenario({ scenario: "large", orderId });
    await rig.suspended(orderId);
    const filler = `${'😀"€'.repeat(500_000)}end`;
    await rig.pay(orderId, `"big":9007199254740993,"small":42,"filler":${JSON.stringify(filler)},`);
    const whole = { big: "9007199254740993", small: 42, length: filler.length, rest: "end" };
    assert.deepEqual(await run, whole);
  });

  test("a key is scoped to the run unless it is global", async () => {
    const [orderId] = orderIds(1);
    const first = await engine.scenario({ scenario: "keys", orderId });
    const second = await engine.scenario({ scenario: "keys", orderId });
    assert.notEqual(first.none[0], first.none[1]);
    assert.deepEqual(first.string, first.run);
    for (const scope of ["run", "attempt"]) {
      assert.equal(first[scope][0], first[scope][1]);
      assert.notEqual(first[scope][0], second[scope][0]);
    }
    const backend = await backendWaiter(rig, orderId, { idempotencyKey: orderId });
    assert.deepEqual([...first.global, ...second.global], Array(4).fill(backend.id));
  });

  test("an erased event fails the run, which never sees an empty one", async () => {
    const [orderId] = orderIds(1);
    await rig.api("PUT", "/endpoints/erased", { source: "stripe", secret: STRIPE_SECRET });
    const { id, url } = await rig.api("POST", "/endpoints/erased/waiters", {});
    await rig.api("DELETE", `/deliveries/${await rig.pay(orderId, "", url)}`);
    await assert.rejects(engine.scenario({ scenario: "byId", waiterId: id }), /has been erased/);
  });

  test("lookback takes a delivery from before the run", async () => {
    const [orderId] = orderIds(1);
    await rig.pay(orderId);
    const options = { lookback: "10m" };
    assert.equal(await engine.scenario({ scenario: "one", orderId, options }), `pi_${orderId}`);
  });

  test("a run can cancel its own waiter", async () => {
    const { cancel, error } = await engine.scenario({ scenario: "cancelled", ...newOrder() });
    assert.deepEqual(cancel, { cancelled: true });
    assert.deepEqual(error.classes, ["HookwaitError", "WebhookWaiterCancelledError"]);
  });

  test("refusals keep their types across the step, and are sent once", async () => {
    const [orderId] = orderIds(1);
    const errors = await engine.scenario({ scenario: "refusals", orderId });
    const names = [
      "WebhookEndpointNotFoundError",
      "WebhookFilterError",
      "WebhookWaiterLimitError",
      "ApiError",
      "ApiError",
      "ApiError",
    ];
    for (const [index, name] of names.entries()) {
      assert.equal(errors[index].name, name);
      assert.deepEqual(errors[index].classes, [...new Set(["ApiError", "HookwaitError", name])]);
    }
    assert.match(errors[5].message, /for must be a duration/);
    assert.equal(errors[2].reason, "timeout_too_long");
    assert.equal(rig.requests.filter(isCreateOf(orderId)).length, 3);
  });

  if (engine.deaf.orchestrator) {
    test("a mistyped orchestrator is refused at create, and makes no waiter", async () => {
      const [orderId] = orderIds(1);
      const run = engine.scenario({ scenario: "one", orderId, adapter: { orchestrator: "typo" } });
      await assert.rejects(run, /ORCHESTRATORS has no entry named/);
      assert.deepEqual(await rig.waitersFor(orderId), []);
    });
  }

  test("an uncaught refusal ends the run", async () => {
    await assert.rejects(
      engine.scenario({ scenario: "uncaught", endpoint: "nowhere" }),
      /No endpoint is named nowhere/,
    );
    const options = { match: { "event.id": null } };
    const run = engine.scenario({ scenario: "uncaught", endpoint: "stripe", options });
    await assert.rejects(run, /must be a string, number or boolean/);
  });
}
