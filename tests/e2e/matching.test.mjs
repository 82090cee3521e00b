import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  assertError,
  bodyOf,
  deploy,
  newSecret,
  ORDER_PATH,
  payment,
  times,
} from "./support/deployment.mjs";
import { readResponse } from "./support/receiver.mjs";

const app = await deploy();
const statusesOf = (waiters) => Promise.all(waiters.map(app.statusOf));

describe("match", { concurrency: true }, () => {
  test("a waiter takes only a delivery that arrives after it", async () => {
    const endpoint = await app.endpoint();
    await endpoint.deliver(payment("o1"));
    const waiter = await endpoint.waitFor("o1");
    assert.equal(await app.statusOf(waiter), "waiting");
    const id = await endpoint.deliver(payment("o1"));
    await endpoint.deliver(payment("o1"));
    assert.equal((await app.read(waiter)).result.output.deliveryId, id);
  });

  test("one delivery resumes every waiter that it matches, whatever their paths", async () => {
    const [endpoint, elsewhere] = await times(2, () => app.endpoint());
    const waiters = [
      await endpoint.waitFor("o1"),
      await endpoint.waitFor("o1"),
      await endpoint.create({ match: { "event.data.object.amount": 4200 } }),
      await endpoint.waitFor("o2"),
      await elsewhere.waitFor("o1"),
    ];
    await endpoint.deliver(payment("o1"));
    const expected = ["resumed", "resumed", "resumed", "waiting", "waiting"];
    assert.deepEqual(await statusesOf(waiters), expected);
  });

  test("all five paths must match", async () => {
    const endpoint = await app.endpoint();
    const fields = { a: 1, b: 2, c: 3, d: 4, e: 5 };
    const paths = Object.entries(fields).map(([name, value]) => [`event.${name}`, value]);
    const waiter = await endpoint.create({ match: Object.fromEntries(paths) });
    for (const name in fields) await endpoint.deliver(payment("o1", { ...fields, [name]: 0 }));
    assert.equal(await app.statusOf(waiter), "waiting");
    await endpoint.deliver(payment("o1", fields));
    assert.equal(await app.statusOf(waiter), "resumed");
  });

  test("values are not confused where one ends and the next begins", async () => {
    const endpoint = await app.endpoint();
    for (const glue of ["", ",", ":", "\n", "\0", '","']) {
      await endpoint.create({ match: { "event.a": `x${glue}y`, "event.b": "z" } });
      await endpoint.deliver(payment("o1", { a: "x", b: `y${glue}z` }));
    }
    assert.deepEqual(await endpoint.waiters("filter[status]=resumed"), []);
  });

  test("a header's name matches in any case, and its value exactly", async () => {
    const endpoint = await app.endpoint();
    const waiters = [
      await endpoint.create({ match: { "header.X-SHOP-Domain": "shop.example" } }),
      await endpoint.create({ match: { "header.x-shop-domain": "SHOP.example" } }),
    ];
    await endpoint.deliver(payment("o1"), { headers: { "X-Shop-Domain": "shop.example" } });
    assert.deepEqual(await statusesOf(waiters), ["resumed", "waiting"]);
  });

  test("webhook paths read the endpoint and the delivery", async () => {
    const endpoint = await app.endpoint({ tenantId: "t1", externalRef: "acct_1" });
    const match = {
      "webhook.id": endpoint.declaredId,
      "webhook.source": "stripe",
      "webhook.tenantId": "t1",
      "webhook.externalRef": "acct_1",
    };
    const waiters = [
      await endpoint.create({ match }),
      await endpoint.create({ match: { ...match, "webhook.tenantId": "t2" } }),
      await endpoint.create({ match: { "webhook.deliveryId": "another" } }),
    ];
    await endpoint.deliver(payment("o1"));
    assert.deepEqual(await statusesOf(waiters), ["resumed", "waiting", "waiting"]);
  });

  // Both sides are JSON text, since JavaScript would round or respell these numbers.
  for (const [wanted, sent, status] of [
    ["42", '"42"', "resumed"],
    ['"42"', "42", "resumed"],
    ["42", "42.0", "resumed"],
    ["4.2e1", '"42"', "resumed"],
    ["true", '"true"', "resumed"],
    ['"false"', "false", "resumed"],
    ['""', '""', "resumed"],
    ['"é"', '"\\u00e9"', "resumed"],
    ["9007199254740993", "9007199254740993", "resumed"],
    ['"9007199254740993"', "9007199254740993", "resumed"],
    ["9007199254740993", "9007199254740992", "waiting"],
    ["42", '"042"', "waiting"],
    ["42", '"42.0"', "waiting"],
    ['"a"', '"A"', "waiting"],
    ['"null"', "null", "waiting"],
    ['""', "null", "waiting"],
    ['"{}"', "{}", "waiting"],
    ["42", "[42]", "waiting"],
    [`"1${"0".repeat(400)}"`, "1e400", "waiting"],
  ]) {
    test(`a waiter for ${wanted.slice(0, 20)} that sees ${sent} is ${status}`, async () => {
      const endpoint = await app.endpoint();
      const waiter = await endpoint.create(`{"match":{"event.items.0.id":${wanted}}}`);
      await endpoint.deliver(`{"id":"evt_1","items":[{"id":${sent}}]}`);
      assert.equal(await app.statusOf(waiter), status);
    });
  }

  test("a filter is checked after the match, and a miss leaves the waiter waiting", async () => {
    const endpoint = await app.endpoint();
    const filter = "event.type in ['payment_intent.succeeded', 'payment_intent.payment_failed']";
    const waiter = await endpoint.waitFor("o1", { filter });
    await endpoint.deliver(payment("o1", { type: "payment_intent.created" }));
    await endpoint.deliver(payment("o2"));
    assert.equal(await app.statusOf(waiter), "waiting");
    const id = await endpoint.deliver(payment("o1", { type: "payment_intent.payment_failed" }));
    const read = await app.read(waiter);
    assert.equal(read.result.output.deliveryId, id);
    assert.deepEqual([read.match, read.filter], [{ [ORDER_PATH]: "o1" }, filter]);
  });

  test("a filter may not read a removed header", async () => {
    const endpoint = await app.endpoint();
    const response = await endpoint.tryCreate({ filter: "header.authorization == 'Bearer a'" });
    assertError(response, 400, "invalid_request", "header.authorization");
  });
});

describe("a waiter's own URL", { concurrency: true }, () => {
  test("resumes that waiter alone, and no subscriber hears of it", async () => {
    const receiver = await app.receiver();
    const endpoint = await app.endpoint({ subscribers: [{ id: "all", url: receiver.url }] });
    const waiters = [
      await endpoint.create(),
      await endpoint.create(),
      await endpoint.waitFor("o1"),
    ];
    assert.equal(new Set([endpoint.url, waiters[0].url, waiters[1].url]).size, 3);
    assert.ok(!("url" in waiters[2]));

    const id = await endpoint.deliver(payment("o1"), { url: waiters[0].url });
    assert.deepEqual(await statusesOf(waiters), ["resumed", "waiting", "waiting"]);
    assert.deepEqual(await endpoint.callbacks(), []);
    assert.equal((await app.get(`/deliveries/${id}`)).waiterId, waiters[0].id);
    assert.equal((await app.read(waiters[0])).url, waiters[0].url);
  });

  test("is the only URL that resumes its waiter, and is verified", async () => {
    const endpoint = await app.endpoint();
    const waiter = await endpoint.create();
    await endpoint.deliver(payment("o1"));
    const forged = await endpoint.send(payment("o1"), { url: waiter.url, secret: newSecret() });
    assertError(forged, 400, "invalid_request");
    assert.equal(await app.statusOf(waiter), "waiting");
  });

  test("still applies the waiter's filter", async () => {
    const endpoint = await app.endpoint();
    const waiter = await endpoint.create({ filter: "event.status == 'done'" });
    await endpoint.deliver(payment("o1", { status: "running" }), { url: waiter.url });
    assert.equal(await app.statusOf(waiter), "waiting");
    await endpoint.deliver(payment("o1", { status: "done" }), { url: waiter.url });
    assert.equal(await app.statusOf(waiter), "resumed");
  });

  test("stores an event as unmatched once the waiter has settled", async () => {
    const endpoint = await app.endpoint();
    const [resumed, cancelled] = await times(2, () => endpoint.create());
    const event = payment("o1");
    const id = await endpoint.deliver(event, { url: resumed.url });
    await app.cancel(cancelled);
    for (const waiter of [resumed, cancelled]) {
      const before = await app.read(waiter);
      assert.equal(bodyOf(await endpoint.send(payment("o2"), { url: waiter.url })).received, true);
      assert.deepEqual(await app.read(waiter), before);
    }
    const statuses = (await endpoint.deliveries()).map(({ status }) => status);
    assert.deepEqual(statuses, ["unmatched", "unmatched", "succeeded"]);
    assert.equal(await endpoint.deliver(event, { url: resumed.url }), id, "a copy gets the id");
  });

  test("is the only way in to an unsigned endpoint", async () => {
    const endpoint = await app.endpoint({ source: "unsigned", secret: undefined });
    const waiter = await endpoint.create();
    const post = async (url) => readResponse(await fetch(url, { method: "POST", body: '{"a":1}' }));
    assert.equal((await post(endpoint.url)).status, 404);
    assert.deepEqual(await endpoint.deliveries(), []);
    assertError(await endpoint.tryCreate({ match: { "event.a": 1 } }), 400, "invalid_request");
    bodyOf(await post(waiter.url));
    assert.deepEqual((await app.read(waiter)).result.output.event, { a: 1 });
  });

  test("cannot be worked out from the waiter's id", async () => {
    const endpoint = await app.endpoint();
    const waiter = await endpoint.create();
    assert.match(waiter.url, new RegExp(`^${app.worker.url}/webhooks/v1/ingest/[\\w-]+$`));
    for (const id of [waiter.id, waiter.id.slice("waitpoint_".length), endpoint.id.slice(3)]) {
      const url = new URL(id, waiter.url).href;
      assert.equal((await endpoint.send(payment("o1"), { url })).status, 404);
    }
  });
});
