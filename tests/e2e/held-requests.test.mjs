// Requests that stay open, or that are cancelled, and what they leave in the isolate. The edge and
// every object share one here, which is the worst that production can do.

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { deploy, times } from "./support/deployment.mjs";
import { eventually, freePort } from "./support/index.mjs";
import { memoryOf } from "./support/inspector.mjs";
import { API_PREFIX } from "./support/openapi.mjs";

const KIB = 1024;
const MIB = 1024 * KIB;
/** The limit on bodies, with the part for small ones, and one more of the largest size. */
const BODIES_LIMIT = (20 + 8 + 5) * MIB;
/** The limit on polls, each of which counts at the edge and at its object. */
const POLLS = 5_000;

async function start(t) {
  const inspectorPort = await freePort();
  const entry = join(import.meta.dirname, "support/controlled-entry.mjs");
  const app = await deploy({ inspectorPort, entry }, t);
  const endpoint = await app.endpoint({ source: "github" });
  const { url, apiKey } = app.worker;

  async function control(switches = {}) {
    const body = JSON.stringify(switches);
    return (await fetch(`${url}/control`, { method: "POST", body })).json();
  }

  /** A request on a connection of its own. `answer` is null if it is cancelled or cut off. */
  function open(to, options) {
    const outgoing = request(to, { agent: false, ...options }).on("error", () => {});
    const read = async ([response]) => ({ http: response.statusCode, ...(await json(response)) });
    const answer = once(outgoing, "response").then(read);
    return { outgoing, answer: answer.catch(() => null), cancel: () => outgoing.destroy() };
  }

  let events = 0;
  function deliver(bytes, { gzip = false } = {}) {
    const text = `{"n":${events++},"pad":"`.padEnd(bytes - 2, "x").concat('"}');
    const body = gzip ? gzipSync(text) : text;
    const signature = createHmac("sha256", endpoint.secret).update(body).digest("hex");
    const headers = { "x-hub-signature-256": `sha256=${signature}` };
    if (gzip) headers["content-encoding"] = "gzip";
    const delivery = open(endpoint.url, { method: "POST", headers });
    delivery.outgoing.end(body);
    return delivery;
  }

  /** Sends all of `body`, and never the one more byte that it promised. */
  function stall(body, { to = endpoint.url, chunked = false } = {}) {
    const headers = { authorization: `Bearer ${apiKey}` };
    if (!chunked) headers["content-length"] = body.length + 1;
    const upload = open(to, { method: "POST", headers });
    upload.outgoing.write(body);
    return upload;
  }

  function poll(waiter) {
    const headers = { authorization: `Bearer ${apiKey}` };
    const held = open(`${url}${API_PREFIX}/waiters/${waiter.id}?wait=60s`, { headers });
    held.outgoing.end();
    return held;
  }

  async function memory(label) {
    const { wasm, heap, buffers } = await memoryOf(inspectorPort);
    const [w, h, b] = [wasm[0], heap, buffers].map((bytes) => (bytes / 1e6).toFixed(1));
    if (label) t.diagnostic(`${label}: WASM ${w} MB, heap ${h} MB, buffers ${b} MB`);
    return { wasm: wasm[0], heap, buffers };
  }

  /** Moves the clock to where silent requests count as dead, and makes the request that sees it. */
  async function skipPastTheDead() {
    await control({ skippedMs: (await control()).skippedMs + 120_000 });
    await (await fetch(`${url}/health`)).text();
  }

  const until = (fits) => eventually(async () => fits(await control()));
  const refused = async () => (await app.get(`${endpoint.path}/stats`)).totals.refused;
  const buffersAreFreed = () => eventually(async () => (await memory()).buffers < MIB);
  const assertNoErrorLine = () => assert.doesNotMatch(app.worker.logs(), /"level":"error"/);

  assert.equal((await deliver(100).answer).http, 200);
  await control({ arrived: 0, answered: 0 });
  const senders = { deliver, stall, poll };
  const checks = { until, memory, refused, buffersAreFreed, assertNoErrorLine };
  return { app, endpoint, control, skipPastTheDead, ...senders, ...checks };
}

const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

test("stalled uploads stay inside the limit, and keep no delivery out", async (t) => {
  const it = await start(t);
  const body = Buffer.alloc(5_000_000);
  const uploads = await times(30, (n) => it.stall(body, { chunked: n % 2 === 0 }));
  await it.until(({ arrived }) => arrived === 30);
  for (const bytes of [KIB, 5 * MIB, 100 * KIB, 5 * MIB]) {
    assert.equal((await it.deliver(bytes).answer).http, 200);
    assert.ok((await it.memory("Stalled")).buffers < BODIES_LIMIT);
  }
  await eventually(async () => (await it.refused()).too_busy > 0);

  for (const upload of uploads) upload.cancel();
  await eventually(async () => total(await it.refused()) === 30);
  await it.buffersAreFreed();
  it.assertNoErrorLine();
});

test("a crowd of small stalled uploads keeps no delivery out", async (t) => {
  const it = await start(t);
  const body = Buffer.alloc(60 * KIB);
  for (let count = 100; count <= 600; count += 100) {
    await times(100, () => it.stall(body));
    await it.until(({ arrived }) => arrived === count);
  }
  for (const bytes of [KIB, 5 * MIB]) assert.equal((await it.deliver(bytes).answer).http, 200);
  await eventually(async () => (await it.refused()).too_busy >= 100);
});

test("an upload has a deadline, at an endpoint and in the API", async (t) => {
  const it = await start(t);
  const create = `${it.app.worker.url}${API_PREFIX}${it.endpoint.path}/waiters`;
  const uploads = [it.stall("{"), it.stall(Buffer.alloc(MIB)), it.stall("{", { to: create })];
  await it.until(({ arrived }) => arrived === 3);
  await it.control({ skippedMs: 30_000 });
  for (const { answer } of uploads) {
    const { http, code } = await answer;
    assert.deepEqual([http, code], [503, "body_not_read"]);
  }
  assert.deepEqual(await it.refused(), { unfinished_body: 2 });
  it.assertNoErrorLine();
});

for (const gzip of [false, true]) {
  test(`large deliveries wait their turn for a slow object (gzip: ${gzip})`, async (t) => {
    const it = await start(t);
    await it.control({ slowObjects: true });
    const deliveries = await times(16, () => it.deliver(3 * MIB, { gzip }));
    await it.until(({ arrived, atObjects }) => arrived === 16 && atObjects > 0);
    assert.ok((await it.memory("Waiting")).buffers < BODIES_LIMIT);
    assert.ok((await it.control({ slowObjects: false })).atObjects <= 4);
    for (const { answer } of deliveries) assert.equal((await answer).http, 200);
    await it.buffersAreFreed();
  });
}

for (const noWaitUntil of [false, true]) {
  const fate = noWaitUntil ? "that the runtime ends" : "that run to their end";
  test(`cancelled deliveries ${fate} leave nothing`, async (t) => {
    const it = await start(t);
    await it.control({ slowObjects: true, noWaitUntil });
    const deliveries = await times(20, () => it.deliver(MIB));
    await it.until(({ arrived, atObjects }) => arrived === 20 && atObjects > 0);
    assert.ok((await it.memory("In flight")).buffers > 2 * MIB);
    for (const delivery of deliveries) delivery.cancel();
    await Promise.all(deliveries.map(({ answer }) => answer));
    await it.control({ slowObjects: false });

    await eventually(async () => {
      if (noWaitUntil) await it.skipPastTheDead();
      return (await it.memory()).buffers < MIB;
    });
    assert.equal((await it.deliver(5 * MIB).answer).http, 200);
    it.assertNoErrorLine();
  });

  test(`cancelled carriers ${fate} lose no other request its event`, async (t) => {
    const it = await start(t);
    await it.control({ slowObjects: true, noWaitUntil });
    const deliveries = await times(200, () => it.deliver(KIB));
    await it.until(({ arrived, longestMessage }) => arrived === 200 && longestMessage > 3 * KIB);
    // A call's carrier is among the first of its requests, so most carriers are in the first half.
    for (const delivery of deliveries.splice(0, 100)) delivery.cancel();
    await it.control({ slowObjects: false });

    const answers = await Promise.all(deliveries.map(({ answer }) => answer));
    assert.deepEqual(new Set(answers.map(({ http }) => http)), new Set([200]));
    const stored = await times(100, (n) => it.app.get(`/deliveries/${answers[n].deliveryId}`));
    assert.deepEqual(
      stored.map(({ event }) => event.n),
      Array.from({ length: 100 }, (_, n) => 101 + n),
    );
    it.assertNoErrorLine();
  });
}

test("after a trap the Worker and its objects start again, and have lost nothing", async (t) => {
  const it = await start(t);
  const waiter = await it.endpoint.create({ match: { "event.n": 2 } });
  await it.control({ trapsOnce: true });
  assert.notEqual((await it.deliver(100).answer)?.http, 200);
  assert.equal((await it.deliver(100).answer).http, 200);
  assert.equal(await it.app.statusOf(waiter), "resumed");
});

test("the most polls allowed fit, and cancelled ones make way for as many again", async (t) => {
  const it = await start(t);
  const waiters = [await it.endpoint.create(), await (await it.app.endpoint()).create()];
  async function fill() {
    const polls = [];
    while (polls.length < POLLS) {
      polls.push(...(await times(250, (n) => it.poll(waiters[n % 2]))));
      await it.until(({ atObjects }) => atObjects === polls.length);
    }
    return polls;
  }
  // The clock is stopped, so that no poll runs out however slow the machine is.
  await it.control({ noWaitUntil: true, stoppedAt: Date.now() });
  const idle = await it.memory("Idle");
  const cancelled = await fill();
  const full = await it.memory("Full");
  assert.ok(full.wasm - idle.wasm < 20 * MIB);
  assert.ok(full.wasm + full.heap + full.buffers < 64 * MIB);
  assert.equal((await it.poll(waiters[0]).answer).status, "waiting");

  for (const poll of cancelled) poll.cancel();
  await it.control({ skippedMs: 60_000 });
  await it.until(({ atObjects }) => atObjects === 0);
  await eventually(async () => {
    await it.skipPastTheDead();
    return (await it.memory()).heap < idle.heap + 4 * MIB;
  });

  const polls = await fill();
  assert.ok((await it.memory("Full again")).wasm < full.wasm + 2 * MIB);
  for (const waiter of waiters) await it.app.cancel(waiter);
  for (const { answer } of polls) assert.equal((await answer).status, "cancelled");
  it.assertNoErrorLine();
});
