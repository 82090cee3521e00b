import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { describe, test } from "node:test";
import { assertError, clockPasses, deploy, idsOf, payment, times } from "./support/deployment.mjs";
import { eventually } from "./support/index.mjs";

const app = await deploy();
const read = (id) => app.get(`/deliveries/${id}`);
const rowOf = (delivery, id) => delivery.targets.find((target) => target.id === id);
const waiterRows = (delivery) => delivery.targets.filter(({ type }) => type === "waiter");
const REFUNDS = "event.type == 'charge.refunded'";

async function withSubscribers(handler) {
  const receiver = await app.receiver(handler);
  const subscribers = [
    { id: "all", url: `${receiver.url}/all` },
    { id: "refunds", url: `${receiver.url}/refunds`, filter: REFUNDS },
  ];
  return { receiver, endpoint: await app.endpoint({ subscribers }) };
}

describe("subscribers", { concurrency: true }, () => {
  test("they are listed as tasks, with only their URL's origin", async () => {
    const { receiver, endpoint } = await withSubscribers();
    const destination = receiver.url;
    assert.deepEqual((await app.get(endpoint.path)).subscribers, [
      { id: "all", type: "task", taskId: "all", filter: null, destination },
      { id: "refunds", type: "task", taskId: "refunds", filter: REFUNDS, destination },
    ]);
  });

  test("one gets a delivery whether or not a waiter took it", async () => {
    const { receiver, endpoint } = await withSubscribers();
    const waiter = await endpoint.waitFor("o1");
    await endpoint.deliver(payment("o1"));
    const { type, subscriberId, output } = app.verified(await receiver.next());
    assert.deepEqual([type, subscriberId], ["delivery", "all"]);
    assert.deepEqual(output, (await app.read(waiter)).result.output);

    const id = await endpoint.deliver(payment("o2"));
    assert.equal(app.verified(await receiver.next()).output.deliveryId, id);
  });

  test("a filter keeps a delivery from one, and the delivery says which clause", async () => {
    const { receiver, endpoint } = await withSubscribers();
    const delivery = await app.deliveryWithStatus(await endpoint.deliver(payment(1)), "succeeded");
    assert.equal(rowOf(delivery, "all").status, "succeeded");
    assert.equal(rowOf(delivery, "refunds").status, "filtered");
    assert.match(rowOf(delivery, "refunds").reason, /charge\.refunded/);

    const id = await endpoint.deliver(payment(1, { type: "charge.refunded" }));
    const { body } = await receiver.next(({ path }) => path === "/refunds");
    assert.equal(body.output.deliveryId, id);
  });

  test("one that fails is retried alone", async () => {
    let failures = 1;
    const { receiver, endpoint } = await withSubscribers(({ path }) =>
      path === "/refunds" && failures-- > 0 ? 500 : 200,
    );
    const id = await endpoint.deliver(payment(1, { type: "charge.refunded" }));
    await app.deliveryWithStatus(id, "succeeded");
    const paths = receiver.requests.map(({ path }) => path);
    assert.deepEqual(paths.sort(), ["/all", "/refunds", "/refunds"]);
  });

  test("all 25 are called", async () => {
    const receiver = await app.receiver();
    const subscribers = await times(25, (n) => ({ id: `s${n}`, url: receiver.url }));
    const endpoint = await app.endpoint({ subscribers });
    await app.deliveryWithStatus(await endpoint.deliver(payment(1)), "succeeded");
    const called = receiver.requests.map(({ body }) => body.subscriberId);
    assert.deepEqual(called.sort(), idsOf(subscribers).sort());
  });
});

describe("a delivery's record", { concurrency: true }, () => {
  test("with no live waiter and no subscriber it is filtered, and holds the event", async () => {
    const endpoint = await app.endpoint();
    await app.cancel(await endpoint.waitFor("o1"));
    const event = payment("o1");
    const delivery = await read(await endpoint.deliver(event));
    assert.deepEqual(delivery, {
      ...delivery,
      endpoint: { id: endpoint.id, declaredId: endpoint.declaredId },
      status: "filtered",
      event,
      externalDeliveryId: event.id,
      rawBodyHash: createHash("sha256").update(JSON.stringify(event)).digest("hex"),
      isTest: false,
      copies: 1,
      error: null,
      targets: [],
    });
  });

  test("it is unmatched when waiters were live and nothing took it", async () => {
    const receiver = await app.receiver();
    const subscribers = [{ id: "refunds", url: receiver.url, filter: REFUNDS }];
    const endpoint = await app.endpoint({ subscribers });
    const before = await endpoint.deliver(payment("o2"));
    await endpoint.waitFor("o1");
    assert.equal((await read(await endpoint.deliver(payment("o2")))).status, "unmatched");
    assert.equal((await read(before)).status, "filtered");
    const taken = await endpoint.deliver(payment("o2", { type: "charge.refunded" }));
    await app.deliveryWithStatus(taken, "succeeded");
  });

  test("one row counts the waiters matched, resumed and failed", async () => {
    const statuses = { "/good": 200, "/gone": 410, "/down": 503 };
    const receiver = await app.receiver(({ path }) => statuses[path]);
    const endpoint = await app.endpoint();
    const waitWith = (path) => endpoint.waitFor("o1", { resume: { url: receiver.url + path } });
    await endpoint.waitFor("o1");
    await waitWith("/good");
    await waitWith("/down");
    await app.attach(await waitWith("/good"), { url: `${receiver.url}/gone` });
    const id = await endpoint.deliver(payment("o1"));
    const countsReach = (counts) =>
      eventually(async () => {
        const rows = waiterRows(await read(id)).map(({ waiters }) => waiters);
        assert.deepEqual(rows, [counts]);
        return true;
      });

    await countsReach({ matched: 4, resumed: 2, failed: 1 });
    assert.equal((await read(id)).status, "processing");
    statuses["/down"] = 200;
    await countsReach({ matched: 4, resumed: 3, failed: 1 });
    assert.ok((await app.deliveryWithStatus(id, "failed")).error);

    statuses["/gone"] = 200;
    await app.post("/callbacks/redeliver", { endpoint: endpoint.id });
    await countsReach({ matched: 4, resumed: 4, failed: 0 });
    assert.ok((await app.deliveryWithStatus(id, "succeeded")).processedAt);
  });

  test("erasing a waiter whose callback failed does not make it a success", async () => {
    const { url } = await app.receiver(() => 410);
    const endpoint = await app.endpoint();
    const waiter = await endpoint.waitFor("o1", { resume: { url } });
    const { id, targets } = await app.deliveryWithStatus(
      await endpoint.deliver(payment("o1")),
      "failed",
    );
    await app.delete(`/waiters/${waiter.id}`);
    const delivery = await read(id);
    assert.deepEqual(
      [delivery.status, delivery.targets[0].waiters],
      ["failed", targets[0].waiters],
    );
  });

  test("it fails when a subscriber does, and names it", async () => {
    const { endpoint } = await withSubscribers(() => 410);
    const delivery = await app.deliveryWithStatus(await endpoint.deliver(payment(1)), "failed");
    assert.match(delivery.error, /\ball\b/);
    assert.match(rowOf(delivery, "all").error, /410/);
    assert.deepEqual(idsOf(await endpoint.deliveries("filter[status]=failed")), [delivery.id]);
  });
});

describe("replaying", { concurrency: true }, () => {
  test("a replay is a new delivery to today's subscribers, and resumes no waiter", async () => {
    const receiver = await app.receiver();
    const endpoint = await app.endpoint();
    const event = payment("o1");
    const id = await endpoint.deliver(event);
    const waiter = await endpoint.waitFor("o1");
    await endpoint.update({ subscribers: [{ id: "late", url: receiver.url }] });

    const { deliveryId, replayedFrom } = await app.post(`/deliveries/${id}/replay`);
    const { output } = app.verified(await receiver.next());
    assert.deepEqual([replayedFrom, output.deliveryId, output.event], [id, deliveryId, event]);
    assert.deepEqual(idsOf(await endpoint.deliveries()), [deliveryId, id]);
    assert.equal((await read(deliveryId)).replayedFrom, id);
    assert.equal(await app.statusOf(waiter), "waiting");
    assert.equal(await endpoint.deliver(event), id, "a copy still finds the original");
  });

  test("a targetId sends it to that subscriber alone, past its filter", async () => {
    const { endpoint } = await withSubscribers();
    const id = await endpoint.deliver(payment(1));
    const { deliveryId } = await app.post(`/deliveries/${id}/replay?targetId=refunds`);
    const sent = (await endpoint.callbacks()).filter((each) => each.deliveryId === deliveryId);
    assert.deepEqual(
      sent.map(({ subscriberId }) => subscriberId),
      ["refunds"],
    );
    const unknown = await app.api("POST", `/deliveries/${id}/replay?targetId=nobody`);
    assertError(unknown, 400, "invalid_request", "targetId");
  });

  test("a delivery to a waiter's own URL reaches no subscriber by replay either", async () => {
    const { endpoint } = await withSubscribers();
    const id = await endpoint.deliver(payment(1), { url: (await endpoint.create()).url });
    assertError(await app.api("POST", `/deliveries/${id}/replay`), 400, "invalid_request");
    assert.deepEqual(await endpoint.callbacks(), []);
  });
});

describe("listing", { concurrency: true }, () => {
  test("deliveries are filtered by endpoint, status and time", async () => {
    const [first, second] = await times(2, () => app.endpoint());
    const old = await first.deliver(payment(1));
    const between = new Date(Date.now() + 1).toISOString();
    await clockPasses(between);
    await first.waitFor("none");
    const unmatched = await first.deliver(payment(2));
    await clockPasses(Date.now());
    const elsewhere = await second.deliver(payment(3));

    const both = `/deliveries?filter[endpoint]=${first.declaredId},${second.id},${first.id}`;
    for (const [query, expected] of [
      ["", [elsewhere, unmatched, old]],
      ["filter[status]=unmatched", [unmatched]],
      ["status=filtered,failed", [elsewhere, old]],
      [`filter[from]=${between}`, [elsewhere, unmatched]],
      [`filter[to]=${between}`, [old]],
      ["filter[period]=1h", [elsewhere, unmatched, old]],
    ]) {
      assert.deepEqual(idsOf((await app.get(`${both}&${query}`)).data), expected, query);
    }
    await clockPasses(Date.now() + 1000);
    assert.deepEqual((await app.get(`${both}&filter[period]=1s`)).data, []);
    const unknown = await app.api("GET", "/deliveries?filter[endpoint]=nobody");
    assertError(unknown, 404, "webhook_endpoint_not_found", "nobody");
  });

  test("pages across endpoints hold each delivery once, while more arrive", async (t) => {
    const own = await deploy({}, t);
    const endpoints = await times(3, () => own.endpoint());
    const ids = await times(40, (n) => endpoints[n % 3].deliver(payment(n)));
    const page = (query = "") => own.get(`/deliveries?page[size]=7&${query}`);
    const pages = [await page()];
    assert.equal(pages[0].pagination.previous, undefined);
    while (pages.at(-1).pagination.next) {
      await endpoints[0].deliver(payment("new"));
      pages.push(await page(`page[after]=${pages.at(-1).pagination.next}`));
    }

    const listed = pages.flatMap(({ data }) => data);
    assert.deepEqual(idsOf(listed).sort(), ids.sort());
    const dates = listed.map(({ createdAt }) => createdAt);
    assert.deepEqual(dates, dates.toSorted().reverse());
    for (const [index, { pagination }] of pages.slice(1).entries()) {
      assert.deepEqual((await page(`page[before]=${pagination.previous}`)).data, pages[index].data);
    }
  });

  test("a list spans every endpoint, also once there are more than 100", async (t) => {
    const own = await deploy({}, t);
    const [endpoint] = await times(100, () => own.endpoint());
    const id = await endpoint.deliver(payment(1));
    assert.deepEqual(idsOf((await own.get("/deliveries")).data), [id]);
    const later = await (await own.endpoint()).deliver(payment(2));
    assert.deepEqual(idsOf((await own.get("/deliveries")).data), [later, id]);
    assert.deepEqual(idsOf(await endpoint.deliveries()), [id]);
    assert.equal((await own.get("/endpoints")).data.length, 101);
  });
});
