import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import {
  ApiConnectionError,
  ApiError,
  configure,
  createClient,
  idempotencyKeys,
  WaitpointTimeoutError,
  WebhookEndpointNotFoundError,
  WebhookFilterError,
  WebhookWaiterCancelledError,
  WebhookWaiterLimitError,
  webhooks,
} from "hookwait";
import { checkout } from "../../examples/http/backend.ts";
import { takeCallbacks } from "../../examples/http/listener.ts";
import { addTenant } from "../../examples/http/tenants.ts";
import { stripe } from "../../examples/stripe.ts";
import { namedEngines } from "../cli/support/page.mjs";
import { eventually, freePort, startReceiver, startWorker } from "../e2e/support/index.mjs";
import { moreThanOne } from "../engines/support/more-than-one.mjs";
import { newOrder, STRIPE_SECRET, startRig } from "../engines/support/rig.mjs";
import { runScenario } from "../engines/support/scenarios.mjs";

const WAITER_KEY = "w".repeat(40);
/** The manual's named engines are only ever checked, and never called. */
const { entries: ORCHESTRATORS, secrets } = namedEngines();
const worker = await startWorker({
  services: { JOBS: `http://127.0.0.1:${await freePort()}` },
  vars: { HOOKWAIT_WAITER_KEY: WAITER_KEY, ORCHESTRATORS, ...secrets },
});
const rig = await startRig(worker);
Object.assign(process.env, rig.env);
await rig.connect();
after(() => Promise.all([worker.stop(), rig.close()]));

const paymentOf = (orderId) => ({ "event.data.object.metadata.orderId": orderId });

async function newWaiter(options, client = webhooks) {
  const { orderId } = newOrder();
  const waiter = await client.waiter.create(stripe, { match: paymentOf(orderId), ...options });
  return { orderId, waiter };
}

const isPollOf = (id) => (request) => request.path.includes(`${id}?wait=`);
const polling = ({ id }) => eventually(() => rig.requests.some(isPollOf(id)));

describe("waiters", { concurrency: true }, () => {
  test("the backend example resumes with its payment", async () => {
    const order = newOrder();
    const run = checkout(order);
    await eventually(() => rig.charges(order.orderId)[0]);
    const deliveryId = await rig.pay(order.orderId);
    assert.deepEqual(await run, { paymentIntent: `pi_${order.orderId}`, deliveryId });
  });

  test("the waiter key is enough to create, wait and cancel", async () => {
    const client = createClient({ baseURL: `${worker.url}/`, accessToken: `${WAITER_KEY}\n` });
    const { orderId, waiter } = await newWaiter({}, client);
    const deliveryId = await rig.pay(orderId);
    const { ok, output } = await client.waiter.wait(waiter.id);
    assert.deepEqual(
      [ok, output.deliveryId, output.endpoint.declaredId],
      [true, deliveryId, "stripe"],
    );
    const tooLate = { cancelled: false, reason: "too_late", deliveryId };
    assert.deepEqual(await client.waiter.cancel(waiter), tooLate);
  });

  test("every option reaches the waiter", async () => {
    const timeout = new Date(Date.now() + 3_600_000);
    const filter = "event.type == 'payment_intent.succeeded'";
    const { waiter } = await newWaiter({ timeout, filter, tags: "vip", context: { step: 2 } });
    assert.deepEqual(waiter, { id: waiter.id, expiresAt: timeout, isCached: false });
    const shown = await rig.api("GET", `/waiters/${waiter.id}`);
    assert.partialDeepStrictEqual(shown, { filter, tags: ["vip"], context: { step: 2 } });
  });

  test("lookback takes a delivery that beat the waiter", async () => {
    const { orderId } = newOrder();
    const deliveryId = await rig.pay(orderId);
    const waiter = await webhooks.waiter.create(stripe, {
      match: paymentOf(orderId),
      lookback: "1m",
    });
    assert.equal((await webhooks.waiter.wait(waiter).unwrap()).deliveryId, deliveryId);
  });

  test("after and pick choose among the deliveries that beat the waiter", async () => {
    const { orderId } = newOrder();
    const ids = [await rig.pay(orderId), await rig.pay(orderId), await rig.pay(orderId)];
    const taken = async (options) => {
      const waiter = await webhooks.waiter.create(stripe, {
        match: paymentOf(orderId),
        ...options,
      });
      return (await webhooks.waiter.wait(waiter).unwrap()).deliveryId;
    };
    assert.equal(await taken({ after: ids[0] }), ids[1]);
    assert.equal(await taken({ after: ids[0], pick: "latest" }), ids[2]);
  });

  test("a waiter without match has its own URL", async () => {
    const waiter = await webhooks.waiter.create(stripe);
    const deliveryId = await rig.pay("own", "", waiter.url);
    assert.equal((await webhooks.waiter.wait(waiter).unwrap()).deliveryId, deliveryId);
  });

  test("a timeout is a result, and unwrap throws it", async () => {
    const { waiter } = await newWaiter({ timeout: "1s" });
    const { ok, error } = await webhooks.waiter.wait(waiter);
    assert.deepEqual([ok, error.name], [false, "WaitpointTimeoutError"]);
    await assert.rejects(webhooks.waiter.wait(waiter).unwrap(), WaitpointTimeoutError);
  });

  test("a cancel fails an open wait", async () => {
    const { waiter } = await newWaiter();
    const failure = assert.rejects(
      webhooks.waiter.wait(waiter).unwrap(),
      WebhookWaiterCancelledError,
    );
    await polling(waiter);
    assert.deepEqual(await webhooks.waiter.cancel(waiter), { cancelled: true });
    await failure;
  });

  test("a signal stops the wait and leaves the waiter live", async () => {
    const { waiter } = await newWaiter();
    const stop = new AbortController();
    const wait = webhooks.waiter.wait(waiter, { signal: stop.signal });
    await polling(waiter);
    stop.abort(new Error("Shutting down"));
    await assert.rejects(wait, /Shutting down/);
    assert.equal((await rig.api("GET", `/waiters/${waiter.id}`)).status, "waiting");
  });

  test("a wait with `for` gives pending, and leaves the waiter live", async () => {
    const { orderId, waiter } = await newWaiter();
    assert.deepEqual(await webhooks.waiter.wait(waiter, { for: "300ms" }), { pending: true });
    assert.deepEqual(await webhooks.waiter.wait(waiter, { for: "0s" }).unwrap(), { pending: true });
    const wait = webhooks.waiter.wait(waiter, { for: "1h 30m" }).unwrap();
    const deliveryId = await rig.pay(orderId);
    assert.equal((await wait).deliveryId, deliveryId);
    for (const bad of ["", "1", "1 h", "-1s", "1.5h", 5_000, null]) {
      await assert.rejects(webhooks.waiter.wait(waiter, { for: bad }), /for must be a duration/);
    }
  });

  test("a wait outlasts empty polls and an outage longer than one call's retries", async () => {
    const { orderId, waiter } = await newWaiter();
    const live = JSON.stringify(await rig.api("GET", `/waiters/${waiter.id}`));
    const headers = { "content-type": "application/json" };
    rig.intercept(isPollOf(waiter.id), () => ({ headers, body: live }));
    rig.intercept(isPollOf(waiter.id), () => 503, 7);
    const wait = webhooks.waiter.wait(waiter).unwrap();
    await polling(waiter);
    const deliveryId = await rig.pay(orderId);
    assert.equal((await wait).deliveryId, deliveryId);
  });

  test("a create whose answer is lost makes one waiter", async () => {
    const { orderId } = newOrder();
    rig.intercept(
      ({ text }) => text.includes(orderId),
      (pass) => pass().then(() => 502),
      2,
    );
    const { id } = await webhooks.waiter.create(stripe, { match: paymentOf(orderId) });
    assert.deepEqual(
      (await rig.waitersFor(orderId)).map((waiter) => waiter.id),
      [id],
    );
  });

  test("a key returns the first waiter until its TTL ends, and lists do not run together", async () => {
    const { orderId } = newOrder();
    const create = (idempotencyKey, more) =>
      webhooks.waiter.create(stripe, { match: paymentOf(orderId), idempotencyKey, ...more });
    const first = await create(orderId);
    const again = await create(idempotencyKeys.create(orderId, { scope: "global" }));
    assert.deepEqual(again, { ...first, isCached: true });
    assert.notEqual((await create([orderId, "a-b"])).id, (await create([`${orderId}-a`, "b"])).id);
    const brief = () => create(`brief-${orderId}`, { idempotencyKeyTTL: "1s" });
    const { id } = await brief();
    await eventually(async () => (await brief()).id !== id);
  });

  test("an integer past 2^53 matches by every digit, and comes back as a string", async () => {
    const create = (value) =>
      webhooks.waiter.create(stripe, { match: { "event.data.object.big": value } });
    const [exact, neighbour] = [await create(9007199254740993n), await create("9007199254740992")];
    await rig.pay("big", '"big":9007199254740993,"safe":9007199254740991,"real":1.5e300,');
    const { event } = await webhooks.waiter.wait(exact).unwrap();
    const kept = { big: "9007199254740993", safe: 9007199254740991, real: 1.5e300 };
    assert.partialDeepStrictEqual(event.data.object, kept);
    assert.deepEqual(await webhooks.waiter.cancel(neighbour), { cancelled: true });
  });
});

describe("groups, streams and approvals, with the waiter key", { concurrency: true }, () => {
  const client = createClient({ accessToken: WAITER_KEY });
  moreThanOne(rig, { scenario: (input) => runScenario(() => client, input) });

  test("a group is made without a wait, and a repeat gets the same one", async () => {
    const [first, second] = [await newWaiter(), await newWaiter()];
    const options = { waitFor: "all", tags: "batch", context: { run: 7 } };
    const make = () => client.waiter.group([first.waiter, second.waiter.id], options);
    const group = await make();
    assert.deepEqual(await make(), group);
    await rig.pay(second.orderId);
    assert.deepEqual(await client.waiter.wait(group, { for: "0s" }), { pending: true });
    await rig.pay(first.orderId);
    const resumed = [second.waiter.id, first.waiter.id];
    assert.deepEqual(await client.waiter.wait(group).unwrap(), { resumed });
    assert.deepEqual((await rig.api("GET", `/waiters/${group.id}`)).context, { run: 7 });
  });

  test("a member that is named twice counts once, and has both places", async () => {
    const { orderId, waiter } = await newWaiter();
    const deliveryId = await rig.pay(orderId);
    const { a, b } = await client.waiter.all({ a: waiter, b: waiter.id });
    assert.deepEqual([a.deliveryId, b.deliveryId], [deliveryId, deliveryId]);
    assert.equal((await client.waiter.any({ a: waiter, b: waiter })).key, "a");
  });

  test("members that cannot make a group are refused, with the cause", async () => {
    const { waiter } = await newWaiter();
    await assert.rejects(client.waiter.any({}), /waiters/);
    await assert.rejects(client.waiter.some([waiter], 2), /waitFor/);
    await assert.rejects(client.waiter.all(new Set([waiter])), /as a list/);
    await assert.rejects(client.waiter.all([Promise.resolve(waiter)]), /Promise.* is not an id/);
    await assert.rejects(client.waiter.all([waiter, undefined]), /undefined is not an id/);
  });

  test("a stream goes on from `after`, and stops at an event that was erased", async () => {
    await rig.api("PUT", "/endpoints/erased", { source: "stripe", secret: STRIPE_SECRET });
    const stream = await client.waiter.create("erased", { maxEvents: 4 });
    const ids = [];
    while (ids.length < 4) ids.push(await rig.pay("erased", "", stream.url));
    await rig.api("DELETE", `/deliveries/${ids[2]}`);
    const events = client.waiter.events(stream, { after: 1 });
    assert.equal((await events.next()).value.deliveryId, ids[1]);
    await assert.rejects(events.next(), { code: "event_erased", message: /Event 3 of/ });
  });

  test("a signal stops the wait for a group or for a stream", async () => {
    const { waiter } = await newWaiter({ maxEvents: 2 });
    const stop = new AbortController();
    const { signal } = stop;
    const waits = [
      client.waiter.any([waiter], { signal }),
      client.waiter.events(waiter, { signal }).next(),
    ];
    const stopped = waits.map((wait) => assert.rejects(wait, /Shutting down/));
    await eventually(() => rig.isAwaited(waiter.id));
    stop.abort(new Error("Shutting down"));
    await Promise.all(stopped);
  });
});

describe("refusals", { concurrency: true }, () => {
  test("the API's refusals have their own classes", async () => {
    await assert.rejects(webhooks.waiter.create("nowhere"), WebhookEndpointNotFoundError);
    await assert.rejects(newWaiter({ filter: "event.a =" }), WebhookFilterError);
    const tooLong = await newWaiter({ timeout: "91d" }).catch((error) => error);
    assert.ok(
      tooLong instanceof WebhookWaiterLimitError && !(tooLong instanceof WebhookFilterError),
    );
    assert.equal(tooLong.reason, "timeout_too_long");
    await assert.rejects(webhooks.waiter.wait("waitpoint_none"), {
      status: 404,
      code: "not_found",
    });
  });

  for (const [name, options, message] of [
    ["an unsafe number", { match: { "event.id": 2 ** 53 } }, /string or a bigint/],
    ["an undefined value", { match: { "event.type": "a", "event.id": undefined } }, /undefined/],
    ["NaN", { match: { "event.id": Number.NaN } }, /NaN/],
    ["an object", { match: { "event.id": new Date() } }, /an object/],
    ["an invalid date", { timeout: new Date("soon") }, /timeout/],
    ["an endless timeout", { timeout: Infinity }, /timeout is Infinity/],
    ["a count that is NaN", { maxEvents: Number.NaN }, /maxEvents is NaN/],
    ["an empty key", { idempotencyKey: "" }, /idempotencyKey/],
    ["a key with a missing part", { idempotencyKey: ["order", undefined] }, /idempotencyKey/],
    ["an unknown scope", { idempotencyKey: { key: "a", scope: "task" } }, /scope/],
    ["a misspelt option", { matches: { "event.id": 1 } }, /matches/],
  ]) {
    test(`${name} is refused`, async () => {
      const refusal = { name: "ApiError", code: "invalid_request", message };
      await assert.rejects(webhooks.waiter.create(stripe, options), refusal);
    });
  }

  test("a stream is not read from a place that is no whole number", async () => {
    const { orderId, waiter } = await newWaiter({ maxEvents: 2 });
    await Promise.all([rig.pay(orderId), rig.pay(orderId)]);
    for (const after of ["1", 1n, -1, 0.5, Number.NaN]) {
      await assert.rejects(webhooks.waiter.events(waiter, { after }).next(), /after must be/);
    }
  });

  test("an erasure does not take the neighbour of a number that was rounded", async () => {
    await rig.pay("neighbour", '"customer":9007199254741000,');
    const erase = (value) => webhooks.records.erase({ value });
    await assert.rejects(erase(Number("9007199254741001")), /string or a bigint/);
    assert.equal((await erase(9007199254741000n)).erased, 1);
  });

  test("an id cannot reach another route", async () => {
    for (const id of ["..", "", undefined])
      await assert.rejects(webhooks.waiter.wait(id), /not an id/);
    await assert.rejects(webhooks.waiter.wait("../endpoints"), { status: 404 });
  });

  test("a wrong key, URL or server is named", async () => {
    const wait = (options) => createClient(options).waiter.wait("waitpoint_none");
    await assert.rejects(wait({ accessToken: "wrong" }), { status: 401, code: "unauthorized" });
    await assert.rejects(wait({ accessToken: "" }), /HOOKWAIT_API_KEY/);
    await assert.rejects(
      wait({ accessToken: "top\nsecret" }),
      ({ message }) => !/secret/.test(message),
    );
    await assert.rejects(wait({ baseURL: "hookwait.example.com" }), /https:\/\//);
    const other = await startReceiver(() => ({ body: "<html>" }));
    await assert.rejects(wait({ baseURL: other.url }), /not as hookwait does/).finally(other.close);
    await assert.rejects(
      wait({ baseURL: `http://127.0.0.1:${await freePort()}` }),
      ApiConnectionError,
    );
  });
});

describe("the manual", { concurrency: true }, () => {
  test("the listener example takes a callback", async () => {
    const { orderId } = await newWaiter({ resume: { relay: "worker" }, context: "run_7" });
    const deliveryId = await rig.pay(orderId);
    const [stopping, resumed] = [new AbortController(), []];
    await takeCallbacks(async (context, { output }) => {
      resumed.push([context, output.deliveryId]);
      stopping.abort();
    }, stopping.signal);
    assert.deepEqual(resumed, [["run_7", deliveryId]]);
  });

  test("the tenants example keeps each tenant to its own events and endpoint", async () => {
    const acme = await addTenant("acme", STRIPE_SECRET);
    const other = await addTenant("other", STRIPE_SECRET);
    const { waiter } = createClient({ accessToken: acme.key });
    const match = paymentOf("ord_1");
    await assert.rejects(waiter.create("stripe-other", { match }), WebhookEndpointNotFoundError);

    const payment = await waiter.create("stripe-acme", { match });
    await rig.pay("ord_1", "", other.url);
    const own = await rig.pay("ord_1", "", acme.url);
    const { deliveryId, endpoint } = await waiter.wait(payment).unwrap();
    assert.deepEqual([deliveryId, endpoint.tenantId], [own, "acme"]);
  });

  const ADDRESSES = {
    restate: { awakeableId: "sign_1abc" },
    temporal: { workflowId: "order-1", signal: "paid" },
    inngest: { signal: "paid" },
    stepfunctions: { taskToken: "token" },
  };
  for (const [orchestrator, { type }] of Object.entries(ORCHESTRATORS)) {
    test(`the named engine ${orchestrator} is set up rightly`, async () => {
      const checkResume = { orchestrator, ...ADDRESSES[type] };
      const { status, body } = await worker.api("POST", "/endpoints/stripe/waiters", {
        checkResume,
      });
      assert.equal(status, 200, body.error);
    });
  }
});

test("apply creates a defined endpoint, and a repeat keeps its URL and secret", async () => {
  const endpoint = webhooks.endpoint.define({
    id: "billing",
    source: webhooks.stripe(),
    description: "Invoices",
    metadata: { team: "billing" },
  });
  const { url } = await webhooks.endpoint.apply(endpoint, { secret: STRIPE_SECRET });
  assert.partialDeepStrictEqual(await webhooks.endpoint.apply(endpoint), { url, secretSet: true });
  const waiter = await webhooks.waiter.create(endpoint, { match: paymentOf("invoice") });
  await rig.pay("invoice", "", url);
  const output = await webhooks.waiter.wait(waiter).unwrap();
  assert.deepEqual(output.endpoint.metadata, { team: "billing" });
});

test("a key whose answer is lost is not made again", async () => {
  rig.intercept(
    ({ text }) => text.includes("made-once"),
    (pass) => pass().then(() => 502),
  );
  await assert.rejects(webhooks.keys.create({ name: "made-once", role: "run" }), { status: 502 });
  assert.equal((await webhooks.keys.list()).filter(({ name }) => name === "made-once").length, 1);
});

test("configure overrides the environment", async (t) => {
  t.after(() => configure({}));
  configure({ accessToken: "wrong" });
  await assert.rejects(newWaiter(), (error) => error instanceof ApiError && error.status === 401);
});
