import assert from "node:assert/strict";
import { after, describe, test } from "node:test";
import { setImmediate as nextTurn } from "node:timers/promises";
import { createClient } from "hookwait";
import { forwardBase, urlUnder } from "../../client/core/forward.ts";
import { eventually, sendStripe, startReceiver, startWorker } from "../e2e/support/index.mjs";

const SECRET = "whsec_listen";
const worker = await startWorker();
after(() => worker.stop());
const webhooks = createClient({ baseURL: worker.url, accessToken: worker.apiKey });
const { url } = (await worker.api("PUT", "/endpoints/shop", { source: "stripe", secret: SECRET }))
  .body;

/** Listens until the test ends. Resolves once it is connected. */
function listen(t, relay, options, client = webhooks) {
  const stopping = new AbortController();
  return new Promise((onConnect, reject) => {
    const listening = client.listen(relay, { signal: stopping.signal, onConnect, ...options });
    listening.catch(reject);
    t.after(() => {
      stopping.abort();
      return listening;
    });
  });
}

/** Resumes `count` waiters with one event, which has the JSON `members` too. */
async function resume(target, { count = 1, members = "" } = {}) {
  const order = crypto.randomUUID();
  const options = { match: { "event.order": order }, resume: target, context: { order } };
  const ids = [];
  while (ids.length < count) ids.push((await webhooks.waiter.create("shop", options)).id);
  await sendStripe(url, SECRET, `{${members}"id":"${order}","order":"${order}"}`);
  return { ids, order };
}

const callbackOf = (id, status) =>
  eventually(async () =>
    (await worker.api("GET", `/waiters/${id}`)).body.callbacks.find((it) => it.status === status),
  );

describe("a listener in this process", { concurrency: true }, () => {
  test("is handed what waited for it, whole, with its big integers", async (t) => {
    const filler = "é😀".repeat(200_000);
    const members = `"big":9007199254740993,"filler":"${filler}",`;
    const { ids, order } = await resume({ relay: "whole", path: "/a?b=1" }, { members });
    const taken = [];
    await listen(t, "whole", {
      onCallback: (callback, { path }) => taken.push({ ...callback, path }),
    });
    await callbackOf(ids[0], "accepted");
    const [{ type, path, waiters, result }] = taken;
    assert.deepEqual([taken.length, type, path], [1, "waiter.resumed", "/a?b=1"]);
    assert.deepEqual([waiters[0].waiterId, waiters[0].context], [ids[0], { order }]);
    assert.deepEqual(result.output.event, { big: "9007199254740993", filler, id: order, order });
  });

  test("gets a callback again if its handler throws, and fetches an event that was left out", async (t) => {
    const [taken, causes] = [[], []];
    const failure = new Error("The database is down");
    await listen(t, "flaky", {
      onCallback(callback) {
        if (taken.push(callback) === 1) throw failure;
      },
      onAnswer: (_call, { cause }) => causes.push(cause),
    });
    const { ids, order } = await resume({ relay: "flaky", omitEvent: true });
    assert.equal((await callbackOf(ids[0], "accepted")).attempts, 2);
    assert.deepEqual(taken[0], taken[1]);
    assert.equal(taken[1].result.output.event.order, order);
    assert.deepEqual(causes, [failure, undefined]);
  });

  test("shares the work with another, and takes many calls at once", async (t) => {
    const taken = [[], []];
    const all = Promise.withResolvers();
    for (const own of taken) {
      await listen(t, "shared", {
        onCallback({ waiters }) {
          own.push(waiters[0].waiterId);
          if (taken.flat().length === 20) all.resolve();
          return all.promise;
        },
      });
    }
    const { ids } = await resume({ relay: "shared" }, { count: 20 });
    for (const id of ids) await callbackOf(id, "accepted");
    assert.deepEqual(taken.flat().sort(), ids.sort());
    assert.ok(taken.every((own) => own.length > 0));
  });

  test("can forward, and passes on the receiver's Retry-After", async (t) => {
    const app = await startReceiver(() => ({ status: 503, headers: { "retry-after": "600" } }));
    t.after(app.close);
    await listen(t, "busy", { forwardTo: `${app.url}/hook` });
    const { ids } = await resume({ relay: "busy" });
    assert.equal((await app.next()).path, "/hook");
    await eventually(async () => {
      const { nextAttemptAt, lastError } = await callbackOf(ids[0], "pending");
      return /503/.test(lastError) && Date.parse(nextAttemptAt) > Date.now() + 500_000;
    });
  });

  test("follows one 307 or 308 within its origin, and no other redirect", async (t) => {
    const elsewhere = await startReceiver();
    const moves = {
      "/slash": [308, "/slash/"],
      "/twice": [307, "/slash"],
      "/get": [302, "/slash/"],
      "/away": [307, elsewhere.url],
    };
    const app = await startReceiver(({ path }) => {
      const [status = 200, location = ""] = moves[path] ?? [];
      return { status, headers: { location } };
    });
    t.after(() => Promise.all([app.close(), elsewhere.close()]));
    await listen(t, "moved", { forwardTo: app.url });
    for (const [path, error] of Object.entries({
      "/twice": /308/,
      "/get": /302/,
      "/away": /307/,
    })) {
      const { ids } = await resume({ relay: "moved", path });
      await eventually(async () => error.test((await callbackOf(ids[0], "pending")).lastError));
    }
    const arrived = () => app.requests.filter(({ path }) => path === "/slash/");
    assert.deepEqual([arrived(), elsewhere.requests], [[], []]);

    const { ids } = await resume({ relay: "moved", path: "/slash" });
    assert.equal((await callbackOf(ids[0], "accepted")).attempts, 1);
    assert.equal(arrived()[0].body.waiterId, ids[0]);
  });

  test("says why its first connection does not open", async (t) => {
    const [guard, proxy, gone] = await Promise.all(
      [403, 200, 200].map((status) => startReceiver(() => status)),
    );
    t.after(() => Promise.all([guard.close(), proxy.close()]));
    await gone.close();
    for (const [{ url: baseURL }, reason] of [
      [guard, /\/health answers 403$/],
      [proxy, /no proxy stops WebSockets/],
      [gone, /ECONNREFUSED/],
    ]) {
      const stopping = new AbortController();
      await createClient({ baseURL, accessToken: "key" }).listen("any", {
        signal: stopping.signal,
        onCallback() {},
        onDisconnect: (cause) => stopping.abort(cause),
      });
      assert.match(stopping.signal.reason.message, reason);
    }
  });

  test("throws if its key or its options are wrong", async () => {
    const stranger = createClient({ baseURL: worker.url, accessToken: "wrong+/=?" });
    const onCallback = () => {};
    await assert.rejects(stranger.listen("any", { onCallback }), { name: "ApiError", status: 401 });
    for (const options of [{}, { onCallback, forwardTo: worker.url }]) {
      await assert.rejects(webhooks.listen("any", options), /either onCallback or forwardTo/);
    }
  });
});

describe("on a connection that the test drives", () => {
  /** Listens in mock time. Gives each socket that is opened, with what was sent on it. */
  async function drive(t, options, client) {
    t.mock.timers.enable({ apis: ["setTimeout", "setInterval"] });
    const sockets = [];
    class WebSocket extends EventTarget {
      sent = [];
      constructor(address) {
        super();
        this.address = address;
        sockets.push(this);
      }
      send = (text) => this.sent.push(text);
      close = () => this.sent.push("closed");
      receive = (data) => this.dispatchEvent(new MessageEvent("message", { data }));
      ready = () => this.receive('{"type":"ready","pingMs":20000}');
      call(path, callback = { ok: true, output: {} }) {
        const body = new TextEncoder().encode(JSON.stringify(callback));
        const frame = {
          type: "call",
          id: "1",
          path,
          headers: {},
          size: body.length,
          timeoutMs: 500,
        };
        this.receive(JSON.stringify(frame));
        this.receive("pong");
        this.receive(body.buffer);
      }
    }
    const quiet = { onDisconnect() {}, onAnswer() {} };
    const connected = listen(t, "driven", { WebSocket, ...quiet, ...options }, client);
    sockets[0].ready();
    await connected;
    const pass = (ms) => {
      t.mock.timers.tick(ms);
      return nextTurn();
    };
    return { sockets, pass };
  }

  test("one that goes silent, or never gets ready, is replaced under the same id", async (t) => {
    const onDisconnect = t.mock.fn();
    const { sockets, pass } = await drive(t, { onCallback() {}, onDisconnect });
    await pass(20_000);
    sockets[0].receive("pong");
    for (const ms of [20_000, 20_000, 250, 10_000, 500]) await pass(ms);
    assert.deepEqual(
      sockets.map(({ sent }) => sent),
      [["ping", "ping", "closed"], ["closed"], []],
    );
    assert.equal(new Set(sockets.map(({ address }) => address)).size, 1);
    assert.equal(onDisconnect.mock.callCount(), 1);
  });

  test("a handler that hangs is answered for, and is told to stop", async (t) => {
    const signals = [];
    const onCallback = (_callback, { signal }) => new Promise(() => signals.push(signal));
    const { sockets, pass } = await drive(t, { onCallback });
    sockets[0].call("");
    await pass(499);
    assert.deepEqual(sockets[0].sent, []);
    await pass(1);
    assert.deepEqual(sockets[0].sent, ['{"type":"answer","id":"1","error":"timeout"}']);
    assert.ok(signals[0].aborted);
  });

  test("a call that times out, or that its server refuses, is logged by default", async (t) => {
    const answers = [new Response(null, { status: 204 }), new Response(null, { status: 404 })];
    t.mock.method(globalThis, "fetch", async () => answers.shift() ?? new Promise(() => {}));
    const { sockets, pass } = await drive(t, { forwardTo: worker.url, onAnswer: undefined });
    const logged = t.mock.method(console, "error", () => {});
    for (const ms of [0, 0, 500]) {
      sockets[0].call("");
      await pass(ms);
    }
    assert.deepEqual(
      logged.mock.calls.map((call) => call.arguments[1]),
      ["status 404", "timeout"],
    );
  });

  test("a function that watches, and throws, is logged and stops nothing", async (t) => {
    const logged = t.mock.method(console, "error", () => {});
    const { sockets, pass } = await drive(t, {
      onCallback() {},
      onCall: () => assert.fail("onCall"),
      onAnswer: async () => assert.fail("onAnswer"),
      onDisconnect: () => assert.fail("onDisconnect"),
    });
    sockets[0].call("");
    await pass(0);
    sockets[0].dispatchEvent(new Event("close"));
    for (const ms of [0, 250]) await pass(ms);
    assert.deepEqual(sockets[0].sent, ['{"type":"answer","id":"1","status":204}', "closed"]);
    assert.equal(sockets.length, 2);
    assert.deepEqual(
      logged.mock.calls.flatMap((call) => call.arguments[1]?.message ?? []),
      ["onCall", "onAnswer", "onDisconnect"],
    );
  });

  test("a handler is not begun once fetching the event has used up its time", async (t) => {
    const [onCallback, answer] = [t.mock.fn(), Promise.withResolvers()];
    const slow = createClient({
      baseURL: worker.url,
      accessToken: "key",
      fetch: () => answer.promise,
    });
    const { sockets, pass } = await drive(t, { onCallback }, slow);
    const response = Response.json({ result: { ok: true, output: {} } });
    sockets[0].call("", { ok: true, eventOmitted: true, waiterId: "w" });
    await pass(500);
    answer.resolve(response);
    await pass(0);
    assert.deepEqual([response.bodyUsed, onCallback.mock.callCount()], [true, 0]);
  });

  test("a call for Restate is not accepted on its behalf", async (t) => {
    const onCallback = t.mock.fn();
    const { sockets, pass } = await drive(t, { onCallback });
    sockets[0].call("/restate/awakeables/sign_1/resolve");
    await pass(0);
    assert.deepEqual(sockets[0].sent, ['{"type":"answer","id":"1","status":500}']);
    assert.equal(onCallback.mock.callCount(), 0);
  });

  test("a path that leaves the place to forward to is not posted", async (t) => {
    const fetch = t.mock.method(globalThis, "fetch", async () => new Response());
    const { sockets, pass } = await drive(t, { forwardTo: `${worker.url}/hooks` });
    sockets[0].call("/../admin");
    await pass(0);
    assert.deepEqual(sockets[0].sent, ['{"type":"answer","id":"1","error":"unreachable"}']);
    assert.equal(fetch.mock.callCount(), 0);
  });
});

test("no path leads out of the place to forward to", () => {
  const [origin, folder] = ["localhost:3000", "http://localhost:3000/hooks/"].map((text) =>
    forwardBase("forwardTo", text),
  );
  for (const path of [
    "@other.example",
    ".other.example/",
    "1/",
    "http://other.example",
    "\\x",
    "?x",
  ]) {
    assert.equal(urlUnder(origin, path), undefined, path);
  }
  for (const path of ["//other.example/", "/\\other.example", "/../..//other.example", "/\t/x"]) {
    assert.equal(urlUnder(origin, path).origin, "http://localhost:3000", path);
  }
  for (const path of ["/..", "/../hooks-admin", "/%2e%2E/admin", "/a/..\\..\\admin"]) {
    assert.equal(urlUnder(folder, path), undefined, path);
  }
  assert.equal(urlUnder(folder, "/a%2Fb?c=d").href, "http://localhost:3000/hooks/a%2Fb?c=d");
  for (const text of ["3000", "ftp://localhost", "http://u:p@localhost", "http://localhost/?a=1"]) {
    assert.throws(() => forwardBase("forwardTo", text), /forwardTo must look like/, text);
  }
});
