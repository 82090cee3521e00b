// Relays and tails on workerd's own hibernating WebSockets, with Node's standard client at the other end.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { assertError, deploy, payment, times } from "./support/deployment.mjs";
import { eventually } from "./support/index.mjs";
import { connect, listen } from "./support/listener.mjs";

const MIB = 1024 * 1024;
/** workerd takes an idle object out of memory after 10 seconds. */
const HIBERNATED_MS = 11_000;

const app = await deploy({
  vars: {
    TEMPORAL_TOKEN: "temporal-token",
    ORCHESTRATORS: {
      private: { type: "temporal", relay: "vpc", namespace: "shop", tokenSecret: "TEMPORAL_TOKEN" },
    },
  },
});

const subscribed = (to, relay) => to.endpoint({ subscribers: [{ id: "app", relay }] });
const idOf = (call) => call.headers["webhook-id"];
const allAccepted = (endpoint, count) =>
  eventually(
    async () =>
      (await endpoint.callbacks("filter[status]=accepted&page[size]=100")).length === count,
  );

describe("relays", { concurrency: true }, () => {
  test("a callback waits with no attempts until somebody listens, and arrives signed", async () => {
    const endpoint = await app.endpoint();
    const waiter = await endpoint.waitFor("1", { resume: { relay: "late", path: "/resume?a=1" } });
    await endpoint.deliver(payment("1"));
    const waiting = await app.callbackOf(waiter, (callback) => callback.lastError);
    assert.equal(waiting.lastError, 'Nobody is listening to the relay "late"');
    assert.deepEqual([waiting.destination, waiting.attempts], ["relay:late", 0]);

    const { calls, socket, closed } = await listen(app.worker, "late");
    const accepted = await app.callbackOf(waiter, (callback) => callback.status === "accepted");
    assert.deepEqual([accepted.attempts, calls.length, calls[0].path], [1, 1, "/resume?a=1"]);
    assert.equal(app.verified(calls[0]).waiterId, waiter.id);
    socket.close(1000);
    assert.equal(await closed, 1000);
  });

  test("a listener that has sat idle is answered its pings, and still gets callbacks", async () => {
    const { key } = await app.post("/keys", { name: "idle", role: "listen", relay: "idle" });
    const { calls, socket, messages } = await listen(app.worker, "idle", { key });
    const endpoint = await subscribed(app, "idle");
    await sleep(HIBERNATED_MS);
    socket.send("ping");
    await eventually(() => messages.includes("pong"));
    await endpoint.deliver(payment("1"));
    await allAccepted(endpoint, 1);
    assert.equal(calls.length, 1);
  });

  test("an event of 5 MiB passes whole, in messages that any client takes", async () => {
    const { calls } = await listen(app.worker, "large");
    const endpoint = await subscribed(app, "large");
    const event = payment("1", { pad: "é".repeat(2.5 * MIB - 200) });
    await endpoint.deliver(event);
    await allAccepted(endpoint, 1);
    assert.deepEqual(app.verified(calls[0]).output.event, event);
    assert.ok(calls[0].pieces > 5);
  });

  test("an engine's own call goes through its relay, with its namespace and token", async () => {
    const { calls } = await listen(app.worker, "vpc");
    const resume = { orchestrator: "private", workflowId: "order 7", signal: "paid" };
    await app.cancel(await (await app.endpoint()).waitFor("1", { resume }));
    const { path, headers } = await eventually(() => calls[0]);
    assert.equal(path, "/api/v1/namespaces/shop/workflows/order%207/signal/paid");
    assert.equal(headers.authorization, "Bearer temporal-token");
  });

  test("a standard client is told why it is refused", async () => {
    const { key } = await app.post("/keys", { name: "mine", role: "listen", relay: "mine" });
    for (const [path, given, code, reason] of [
      ["/relays/mine/listen", "wrong", 4401, /not the API key/],
      ["/relays/other/listen", key, 4401, /a listen key for "other"/],
      ["/relays/a%20b/listen", undefined, 4400, /^relay: must be/],
    ]) {
      const { closed, messages } = connect(app.worker, path, given);
      assert.equal(await closed, code);
      assert.match(messages[0].message, reason);
    }
    const plain = await app.worker.api("GET", "/relays/mine/listen");
    assertError(plain, 400, "invalid_request", "WebSocket");

    for (const junk of ["{", new Uint8Array(1), JSON.stringify({ type: "x".repeat(MIB / 2) })]) {
      const { socket, closed } = await listen(app.worker, "mine", { key });
      socket.send(junk);
      assert.equal(await closed, 4400);
    }
  });

  test("a tail is told of deliveries, also once its object has left memory", async () => {
    const endpoint = await app.endpoint();
    const { messages, greeted } = connect(app.worker, `/tail?endpoint=${endpoint.id}`);
    await greeted;
    await sleep(HIBERNATED_MS);
    assert.deepEqual(messages, [{ type: "ready", pingMs: 20_000 }]);
    await endpoint.deliver(payment("1"));
    const nudge = await eventually(() => messages[1]);
    assert.deepEqual(nudge, { type: "deliveries", endpoint: endpoint.declaredId });
  });

  test("calls in the hands of a listener that is killed go to the next, unchanged", async (t) => {
    const script = `
      const { listen } = await import(${JSON.stringify(import.meta.resolve("./support/listener.mjs"))});
      process.on("message", (worker) => listen(worker, "killed", { handle: (it) => void process.send(it) }));`;
    const stdio = ["ignore", "inherit", "inherit", "ipc"];
    const child = spawn(process.execPath, ["--input-type=module", "-e", script], { stdio });
    t.after(() => child.kill("SIGKILL"));
    const held = [];
    child.on("message", (call) => held.push(call));
    child.send({ url: app.worker.url, apiKey: app.worker.apiKey });
    const endpoint = await subscribed(app, "killed");
    await times(20, (n) => endpoint.deliver(payment(`${n}`)));
    await eventually(() => held.length >= 20);
    child.kill("SIGKILL");
    await once(child, "close");

    const { calls } = await listen(app.worker, "killed");
    await allAccepted(endpoint, 20);
    const byId = (all) => new Map(all.map((call) => [idOf(call), call.text]));
    assert.deepEqual(byId(calls), byId(held));
  });

  test("a server that is killed repeats the calls that were out, and knows what was waiting", async (t) => {
    const own = await deploy({}, t);
    const [busy, waiting] = [await subscribed(own, "busy"), await subscribed(own, "waiting")];
    const first = await listen(own.worker, "busy", { handle: () => {} });
    await times(20, (n) => busy.deliver(payment(`${n}`)));
    await waiting.deliver(payment("1"));
    await eventually(async () => (await waiting.callbacks())[0].lastError);
    await eventually(() => first.calls.length >= 20);
    await own.worker.restart();
    await first.closed;

    const [second] = [await listen(own.worker, "busy"), await listen(own.worker, "waiting")];
    await Promise.all([allAccepted(busy, 20), allAccepted(waiting, 1)]);
    const byId = ({ calls }) => new Map(calls.map((call) => [idOf(call), own.verified(call)]));
    assert.deepEqual(byId(second), byId(first));
  });
});
