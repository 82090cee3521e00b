import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, sendStripe, startReceiver } from "../e2e/support/index.mjs";
import { tunnel } from "../e2e/support/proxy.mjs";
import { SECRET, setUp, worker } from "./support/deployment.mjs";
import { json, succeeds } from "./support/project.mjs";

test("tail prints each delivery once and in order, through a burst and an outage", async (t) => {
  const { id, start, deliver } = await setUp(t);
  const sent = [await deliver({ id: "evt_before" })];
  const tail = start(["tail", id, "--json"]);
  await tail.prints(/evt_before/);

  await worker.kill();
  await tail.prints(/Still trying/);
  await worker.restart();
  for (let n = 0; n < 220; n++) sent.push(await deliver({ id: `evt_${n}` }));
  await tail.prints(/evt_219/);
  sent.push(await deliver({ id: "evt_last" }));
  await tail.prints(/evt_last.*\n/);

  assert.deepEqual(
    tail.output.stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).id),
    sent,
  );
});

/** A proxy to the Worker that records its requests, and passes WebSockets on only if asked to. */
async function startProxy(t, { passesSockets }) {
  const proxy = await startReceiver(async ({ path, headers: { authorization } }) => {
    const body = await (await fetch(worker.url + path, { headers: { authorization } })).text();
    return { headers: { "content-type": "application/json" }, body };
  });
  const sockets = [];
  proxy.server.on("upgrade", (request, socket) => {
    if (!passesSockets) return socket.destroy();
    tunnel(request, socket, worker.url);
    sockets.push(socket);
  });
  t.after(() => {
    for (const socket of sockets) socket.destroy();
    return proxy.close();
  });
  return proxy;
}

test("an idle tail makes no requests, and one that can open no WebSocket polls", async (t) => {
  const { id, start, deliver } = await setUp(t);
  const [pushed, polled] = await Promise.all(
    [true, false].map(async (passesSockets) => {
      const { url, requests } = await startProxy(t, { passesSockets });
      return { requests, ...start(["tail", id], { env: { HOOKWAIT_URL: url } }) };
    }),
  );
  // The list at the start, a read while it connects, and one once it has.
  await eventually(() => pushed.requests.length >= 3);
  const [pushedReads, polledReads] = [pushed.requests.length, polled.requests.length];
  await eventually(() => polled.requests.length >= polledReads + 3);
  assert.ok(pushed.requests.length <= pushedReads + 1, "It kept on reading");

  const delivery = new RegExp(await deliver({ id: "evt_pushed" }));
  await Promise.all([pushed.prints(delivery), polled.prints(delivery)]);
});

test("tail, lists and the overview work past 100 endpoints, and take a tenant", async (t) => {
  const { run, start } = await setUp(t);
  const put = (id, fields) =>
    worker.api("PUT", `/endpoints/${id}`, { source: "stripe", tenantId: "many", ...fields });
  const urls = [];
  for (let n = 0; n < 101; n++) urls.push((await put(`many-${n}`, { secret: SECRET })).body.url);
  await put("many-keyless");
  const deliver = async (n) =>
    (await sendStripe(urls[n], SECRET, { id: `evt_${n}` })).body.deliveryId;

  const sent = [await deliver(0)];
  const tail = start(["tail"]);
  await tail.prints(new RegExp(sent[0]));
  sent.push(await deliver(100));
  await tail.prints(new RegExp(`${sent[1]} .* many-100`));

  const listed = await json(run(["deliveries", "--tenant", "many", "--json"]));
  assert.deepEqual(listed.map(({ id }) => id).reverse(), sent);
  const overview = await succeeds(run(["overview", "--tenant", "many", "--trouble"]));
  assert.match(overview, /^Endpoints +102\nIn trouble +1$/m);
  assert.match(overview, /HEALTH\nmany-keyless .* has no secret\n$/);
});
