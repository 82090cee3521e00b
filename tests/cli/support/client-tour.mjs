// A user's program that goes through the installed `hookwait-client`, on Node, Bun or Deno. It
// prints what it saw as JSON, and must then end by itself.

import { createHmac } from "node:crypto";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import * as hookwait from "hookwait-client";

const { createClient, verifyCallback, webhooks } = hookwait;
const { waiter } = webhooks;

const jobs = webhooks.endpoint.define({ id: crypto.randomUUID(), source: webhooks.github() });
const secret = crypto.randomUUID();
const { url } = await webhooks.endpoint.apply(jobs, { secret });

const create = (job, more) => waiter.create(jobs, { match: { "event.job": job }, ...more });
const send = (job, members = "") => post(`{${members}"job":"${job}"}`);

async function post(body) {
  const headers = {
    "content-type": "application/json",
    "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
  };
  const response = await fetch(url, { method: "POST", headers, body });
  const text = await response.text();
  if (!response.ok) throw new Error(text);
}

/** The name of an error, if `instanceof` agrees with it. */
function classOf(error) {
  const type = { ...hookwait }[error.name];
  return type && error instanceof type ? error.name : String(error);
}

/** The runtime's own HTTP server. `first` is what its first request is verified as. */
async function callbackRoute() {
  const first = Promise.withResolvers();
  const take = (request) => verifyCallback(request).then(first.resolve, first.reject);
  const handler = (request) => take(request).then(() => new Response(null, { status: 204 }));
  const route = (port, close) => ({ url: `http://127.0.0.1:${port}`, first: first.promise, close });
  const address = { hostname: "127.0.0.1", port: 0 };
  if (globalThis.Bun) {
    const server = Bun.serve({ ...address, fetch: handler });
    return route(server.port, () => server.stop(true));
  }
  if (globalThis.Deno) {
    const server = Deno.serve({ ...address, onListen() {} }, handler);
    return route(server.addr.port, () => server.shutdown());
  }
  const server = createServer(async (request, response) => {
    await take({ headers: request.headers, body: await buffer(request) });
    response.end();
  });
  await new Promise((resolve) => server.listen(0, address.hostname, resolve));
  return route(server.address().port, () => server.close().closeAllConnections());
}

/** Listens until `optionsFor`'s argument is called, and gives what that was called with. */
async function listenUntil(optionsFor, client = webhooks) {
  const stop = new AbortController();
  const options = optionsFor((outcome) => stop.abort(outcome));
  await client.listen(jobs.id, { ...options, signal: stop.signal });
  return stop.signal.reason;
}

const STEPS = {
  async wait() {
    const created = await create("one");
    const soFar = await waiter.wait(created, { for: "50ms" });
    const [{ event }] = await Promise.all([waiter.wait(created).unwrap(), send("one")]);
    return [soFar, event];
  },
  async cancel() {
    const created = await create("cancelled");
    return [await waiter.cancel(created), await waiter.wait(created).unwrap().catch(classOf)];
  },
  async abort() {
    const signal = AbortSignal.timeout(100);
    return waiter.wait(await create("never"), { signal }).catch((error) => error === signal.reason);
  },
  refusal: () => waiter.create("nowhere").catch(classOf),
  async groups() {
    const [a, b, c] = await Promise.all(["a", "b", "c"].map((job) => create(job)));
    await send("b");
    const { key } = await waiter.any({ a, b });
    await send("c");
    const all = await waiter.all([b, c]);
    const [loser] = await waiter.allSettled([a]);
    return [key, all.map(({ event }) => event.job), classOf(loser.error)];
  },
  async stream() {
    const stream = await create("streamed", { until: "event.step == 3" });
    const steps = [];
    await send("streamed", '"step":1,');
    for await (const { n, event } of waiter.events(stream)) {
      steps.push(event.step);
      if (n < 3) await send("streamed", `"step":${n + 1},`);
    }
    return steps;
  },
  async bigInteger() {
    const [exact, neighbour] = [await create(9007199254740993n), await create(9007199254740992n)];
    await post('{"job":9007199254740993}');
    return [(await waiter.wait(exact).unwrap()).event, await waiter.cancel(neighbour)];
  },
  async callback() {
    const route = await callbackRoute();
    await create("called", { resume: { url: route.url } });
    await send("called", '"text":"é😀",');
    const { result } = await route.first;
    await route.close();
    return result.output.event;
  },
  forgery() {
    const headers = {
      "webhook-id": "msg_1",
      "webhook-timestamp": String(Math.floor(Date.now() / 1_000)),
      "webhook-signature": `v1,${btoa("x".repeat(32))}`,
    };
    return verifyCallback(new Request(url, { method: "POST", headers, body: "{}" })).catch(classOf);
  },
  async relay() {
    // Large enough to come in several frames.
    const text = "é😀".repeat(200_000);
    await create("relayed", { resume: { relay: jobs.id } });
    await send("relayed", `"text":"${text}",`);
    const { result } = await listenUntil((onCallback) => ({ onCallback }));
    return result.output.event.text === text;
  },
  async forwardedRelay() {
    const route = await callbackRoute();
    await create("forwarded", { resume: { relay: jobs.id } });
    await send("forwarded");
    const { status } = await listenUntil((done) => ({
      forwardTo: route.url,
      onAnswer: (_call, answer) => done(answer),
    }));
    await route.close();
    return [status < 300, (await route.first).result.output.event];
  },
  refusedRelay: () =>
    listenUntil((onCallback) => ({ onCallback }), createClient({ accessToken: "wrong" })).catch(
      (error) => [classOf(error), error.status],
    ),
  async unreachableRelay() {
    const closed = await callbackRoute();
    await closed.close();
    const client = createClient({ baseURL: closed.url });
    return classOf(
      await listenUntil((onDisconnect) => ({ onCallback() {}, onDisconnect }), client),
    );
  },
};

const seen = {};
for (const [name, step] of Object.entries(STEPS)) seen[name] = await step();
console.log(JSON.stringify(seen));
