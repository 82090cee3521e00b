import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { assertError, deploy, ORDER_PATH, payment, times } from "./support/deployment.mjs";
import { eventually } from "./support/index.mjs";

const entry = join(import.meta.dirname, "support/placed-entry.mjs");
const stubsOf = async (app) => (await fetch(`${app.worker.url}/stubs`)).json();

test("a partitioned endpoint resumes its runs, from the jurisdiction and region that were named", async (t) => {
  const app = await deploy({ entry, vars: { JURISDICTION: " EU " } }, t);
  const receiver = await app.receiver();
  const partition = { by: ORDER_PATH, count: 8 };
  const endpoint = await app.endpoint({ partition, locationHint: "weur" });
  const waiters = await times(40, (n) => endpoint.waitFor(n, { resume: { url: receiver.url } }));
  const { partitions } = await app.get(`${endpoint.path}/stats`);
  assert.deepEqual(
    [partitions.length, partitions.reduce((sum, it) => sum + it.waiting, 0)],
    [8, 40],
  );

  const deliveries = await times(40, (n) => endpoint.deliver(payment(n)));
  for (const [n, waiter] of waiters.entries()) {
    assert.equal((await app.read(waiter)).result.output.deliveryId, deliveries[n]);
    await app.callbackOf(waiter, ({ status }) => status === "accepted");
  }
  assert.equal((await endpoint.deliveries("page[size]=100")).length, 40);
  assert.deepEqual((await app.get(endpoint.path)).partition, partition);

  const stubs = await stubsOf(app);
  const outside = stubs.filter((it) => it.jurisdiction !== "eu");
  assert.deepEqual(new Set(outside.map((it) => it.binding)), new Set(["REGISTRY"]));
  assert.equal(outside.length, 1, "only to note the jurisdiction");
  assert.ok(stubs.some((it) => it.binding === "SENDERS"));
  const toEndpoints = stubs.filter((it) => it.binding === "ENDPOINTS");
  const firstCalls = Map.groupBy(toEndpoints, (it) => it.name).values();
  assert.deepEqual(
    [...firstCalls].map(([first]) => first.locationHint),
    Array(8).fill("weur"),
  );

  await app.delete(endpoint.path);
  assertError(await endpoint.send(payment(1)), 404, "not_found");
});

test("a change of JURISDICTION over existing data is a 503 that names it, until it is undone", async (t) => {
  for (const [first, others] of [
    [undefined, ["eu", "mars"]],
    ["eu", ["us", undefined]],
  ]) {
    const app = await deploy({ entry, vars: { JURISDICTION: first } }, t);
    const endpoint = await app.endpoint();
    const waiter = await endpoint.waitFor(1);
    for (const JURISDICTION of others) {
      await app.worker.restart({ vars: { JURISDICTION } });
      const health = await fetch(`${app.worker.url}/health`);
      for (const response of [
        await endpoint.send(payment(1)),
        await endpoint.tryCreate(),
        await app.api("GET", `/waiters/${waiter.id}`),
        await app.api("GET", "/deliveries"),
        await app.api("PUT", "/endpoints/new", { source: "stripe" }),
        { status: health.status, body: await health.json() },
      ]) {
        assertError(response, 503, "not_configured", "JURISDICTION");
      }
    }
    await app.worker.restart({ vars: { JURISDICTION: first } });
    await endpoint.deliver(payment(1));
    await eventually(async () => (await app.statusOf(waiter)) === "resumed");
  }
});
