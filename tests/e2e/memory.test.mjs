// WASM's memory never shrinks, so its size after some work is the peak of that work. Here the edge
// and every object share one isolate, which is the worst that production can do.

import assert from "node:assert/strict";
import { createHmac, randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { json } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { gzipSync } from "node:zlib";
import { eventually, freePort, startWorker } from "./support/index.mjs";
import { memoryOf } from "./support/inspector.mjs";
import { listen } from "./support/listener.mjs";

const MIB = 1024 * 1024;
const BODY_BYTES = 5 * MIB;
const EVENT_BYTES = 14 * MIB;
const MEMORY_LIMIT = 64_000_000;
const SECRET = "memory-secret";
const SOURCE = {
  scheme: "hmac",
  algorithm: "sha256",
  encoding: "hex",
  signatureHeader: "x-signature",
  signingString: "raw",
  eventTypeHeader: "x-order",
  batch: { path: "events" },
};

let worker;
let inspectorPort;
let sink;

before(async () => {
  sink = await startSink();
  inspectorPort = await freePort();
  const ORCHESTRATORS = { batched: { type: "http", url: `${sink.url}/batched`, batch: true } };
  worker = await startWorker({ inspectorPort, vars: { ORCHESTRATORS } });
});

after(async () => {
  await worker.stop();
  sink.close();
});

/** A receiver that keeps only each body's size, by path. */
async function startSink() {
  const sizes = new Map();
  const server = createServer((request, response) => {
    let size = 0;
    request.on("data", (chunk) => {
      size += chunk.length;
    });
    request.on("end", () => {
      if (!sizes.has(request.url)) sizes.set(request.url, new Map());
      sizes.get(request.url).set(request.headers["webhook-id"], size);
      response.end();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    async sizesAt(path, count) {
      await eventually(() => sizes.get(path)?.size >= count, { timeoutMs: 180_000 });
      return [...sizes.get(path).values()];
    },
    close: () => server.close().closeAllConnections(),
  };
}

async function assertMemoryIsBounded(t) {
  const [bytes, ...others] = (await memoryOf(inspectorPort)).wasm;
  t.diagnostic(`WASM memory: ${(bytes / 1e6).toFixed(1)} MB`);
  // After a trap the module starts again with a new memory, which would hide the peak.
  assert.deepEqual(others, []);
  assert.doesNotMatch(worker.logs(), /Reinitializing/);
  assert.ok(bytes > BODY_BYTES && bytes < MEMORY_LIMIT, `${bytes} bytes`);
}

const together = (count, make) => Promise.all(Array.from({ length: count }, (_, n) => make(n)));

async function api(method, path, body) {
  const response = await worker.api(method, path, body);
  assert.equal(response.status, 200, response.text);
  return response.body;
}

const newEndpoint = (fields) =>
  api("PUT", `/endpoints/${randomUUID()}`, { source: SOURCE, secret: SECRET, ...fields });

const waitFor = (endpoint, order, fields) =>
  api("POST", `/endpoints/${endpoint.id}/waiters`, {
    match: { "header.x-order": order },
    ...fields,
  });

/** Not by `fetch`, which copies every body first: on a busy machine, its uploads would stall. */
async function send(endpoint, order, body, { secret = SECRET, headers } = {}) {
  const signature = createHmac("sha256", secret).update(body).digest("hex");
  const outgoing = request(endpoint.url, {
    method: "POST",
    agent: false,
    headers: { "x-signature": signature, "x-order": order, ...headers },
  });
  const [response] = await once(outgoing.end(body), "response");
  return { status: response.statusCode, ...(await json(response)) };
}

/** JSON of exactly the largest size. */
const largestJson = () => Buffer.from(JSON.stringify({ pad: "x".repeat(BODY_BYTES - 10) }));

/**
 * Sends `count` copies at once, each of which resumes a waiter and goes to a subscriber, and then
 * reads each back in every way. Gives the events as the runs see them.
 */
async function roundTrip(count, body, headers) {
  const path = `/${randomUUID()}`;
  const url = sink.url + path;
  const endpoint = await newEndpoint({ subscribers: [{ id: "all", url }] });
  const waiters = await together(count, (n) => waitFor(endpoint, n, { resume: { url } }));
  const answers = await together(count, (n) => send(endpoint, n, body, { headers }));
  assert.deepEqual(new Set(answers.map(({ status }) => status)), new Set([200]));

  const [sizes, events] = await Promise.all([
    sink.sizesAt(path, 2 * count),
    together(
      count,
      async (n) => (await api("GET", `/waiters/${waiters[n].id}`)).result.output.event,
    ),
    api("GET", `/deliveries/${answers[0].deliveryId}`),
    api("GET", `/waiters/${waiters[0].id}/explain`),
  ]);
  assert.ok(Math.min(...sizes) > BODY_BYTES);
  return events;
}

test("forged bodies of the largest size, arriving together", async (t) => {
  const [endpoint, body] = [await newEndpoint(), largestJson()];
  const answers = await together(32, (n) => send(endpoint, n, body, { secret: "wrong" }));
  assert.deepEqual(new Set(answers.map(({ reason }) => reason)), new Set(["signature_mismatch"]));
  await assertMemoryIsBounded(t);
});

test("matched bodies of the largest size, with their callbacks and reads", async (t) => {
  for (const event of await roundTrip(12, largestJson())) {
    assert.equal(event.pad.length, BODY_BYTES - 10);
  }
  await assertMemoryIsBounded(t);
});

test("gzip that inflates to the limit, and far past it", async (t) => {
  const headers = { "content-encoding": "gzip" };
  const [endpoint, bomb] = [await newEndpoint(), gzipSync(Buffer.alloc(100 * MIB, " "))];
  const [events, answers] = await Promise.all([
    roundTrip(4, gzipSync(largestJson()), headers),
    together(16, (n) => send(endpoint, n, bomb, { headers })),
  ]);
  assert.equal(events[0].pad.length, BODY_BYTES - 10);
  assert.deepEqual(new Set(answers.map(({ status }) => status)), new Set([413]));
  await assertMemoryIsBounded(t);
});

test("batches of 10,000 events", async (t) => {
  const events = Array.from({ length: 10_000 }, (_, n) => ({ n, pad: "x".repeat(500) }));
  const body = JSON.stringify({ events });
  await together(3, async (n) => {
    const endpoint = await newEndpoint();
    const last = await waitFor(endpoint, n, { filter: "event.n == 9999" });
    assert.equal((await send(endpoint, n, body)).status, 200);
    assert.equal((await api("GET", `/waiters/${last.id}`)).status, "resumed");
  });
  await assertMemoryIsBounded(t);
});

test("an object of half a million members, searched by a filter", async (t) => {
  const members = Array.from({ length: 520_000 }, (_, n) => `"${n.toString(36)}_":1`);
  const endpoint = await newEndpoint();
  const waiter = await waitFor(endpoint, 0, { filter: "event.a_ == 1 && event.zz_ == 1" });
  const answers = await together(4, (n) => send(endpoint, n, `{${members}}`));
  assert.deepEqual(new Set(answers.map(({ status }) => status)), new Set([200]));
  assert.equal((await api("GET", `/waiters/${waiter.id}`)).status, "resumed");
  await assertMemoryIsBounded(t);
});

test("one event of the largest size that resumes 10,000 waiters", async (t) => {
  const endpoint = await newEndpoint();
  // A copy for each would be 50 GB, so most share batches or fetch the event themselves.
  const targets = [
    ...Array(40).fill({ resume: { url: `${sink.url}/whole` } }),
    ...Array(960).fill({ resume: { url: `${sink.url}/omitted`, omitEvent: true } }),
    ...Array(9_000).fill({ resume: { orchestrator: "batched" }, context: "c".repeat(4_000) }),
  ];
  await together(32, async () => {
    while (targets.length > 0) await waitFor(endpoint, "all", targets.pop());
  });
  const { deliveryId } = await send(endpoint, "all", largestJson());

  assert.ok(Math.min(...(await sink.sizesAt("/whole", 40))) > BODY_BYTES);
  assert.ok(Math.min(...(await sink.sizesAt("/batched", 18))) > BODY_BYTES + 500 * 4_000);
  await sink.sizesAt("/omitted", 960);
  const { targets: rows } = await eventually(async () => {
    const delivery = await api("GET", `/deliveries/${deliveryId}`);
    return delivery.status === "succeeded" && delivery;
  });
  assert.deepEqual(rows[0].waiters, { matched: 10_000, resumed: 10_000, failed: 0 });
  await assertMemoryIsBounded(t);
});

// The cases below start in a new isolate. Whether so large an event fits in the gaps that earlier
// work has left is a matter of timing, and each one that does not adds its size to the memory.

test("random bytes, which more than double as JSON", async (t) => {
  await worker.restart();
  const [event] = await roundTrip(3, randomBytes(BODY_BYTES));
  assert.ok(Buffer.byteLength(JSON.stringify(event)) > 2 * BODY_BYTES);
  await assertMemoryIsBounded(t);
});

test("bodies of the largest size, which waited for a relay's listener", async (t) => {
  const endpoint = await newEndpoint({ subscribers: [{ id: "all", relay: "laptop" }] });
  await together(8, (n) => send(endpoint, n, largestJson().fill(`${n}`, 20, 21)));
  const { calls, socket } = await listen(worker, "laptop");
  await eventually(() => calls.length === 8);
  socket.close();
  assert.ok(calls.every(({ text }) => text.length > BODY_BYTES));
  await assertMemoryIsBounded(t);
});

test("bytes that would grow past the largest event", async (t) => {
  await worker.restart();
  const [endpoint, body] = [await newEndpoint(), Buffer.alloc(BODY_BYTES, "01ff", "hex")];
  const answers = await together(8, (n) => send(endpoint, n, body));
  assert.deepEqual(new Set(answers.map(({ status }) => status)), new Set([413]));
  await assertMemoryIsBounded(t);
});

test("bytes that grow to the largest event: plain, as gzip and in forms", async (t) => {
  await worker.restart();
  // Each byte of bad UTF-8 becomes three.
  const badBytes = (EVENT_BYTES - BODY_BYTES) / 2;
  const bytes = Buffer.alloc(BODY_BYTES - 100, "a").fill(0xff, 0, badBytes);
  const part = '--b\r\ncontent-disposition: form-data; name="file"\r\n\r\n';
  const multipart = Buffer.concat([Buffer.from(part), bytes, Buffer.from("\r\n--b--\r\n")]);
  const spellings = [
    [bytes],
    [gzipSync(bytes), { "content-encoding": "gzip" }],
    [bytes, { "content-type": "application/x-www-form-urlencoded" }],
    [multipart, { "content-type": "multipart/form-data; boundary=b" }],
  ];
  for (const [body, headers] of spellings) {
    const [event] = await roundTrip(1, body, headers);
    assert.ok(Buffer.byteLength(JSON.stringify(event)) > EVENT_BYTES - 1_000);
    await assertMemoryIsBounded(t);
  }
});
