/** `hookwait doctor`, on a Worker of its own, since these tests break its settings and its alarms. */

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { verifyCallback } from "../../client/index.ts";
import { newKey, newSecret } from "../e2e/support/deployment.mjs";
import { eventually, freePort, startReceiver, startWorker } from "../e2e/support/index.mjs";
import { passOn, tunnel } from "../e2e/support/proxy.mjs";
import { newProject, ROOT } from "./support/project.mjs";

const ACCESS = { status: 302, headers: { location: "https://acme.cloudflareaccess.com/login" } };
const CHALLENGE = { status: 403, headers: { "cf-mitigated": "challenge" }, body: "<html>" };

/** The runs that the app's route has been told to wake. */
const woken = [];
const app = await startReceiver(async ({ path, headers, text: body }) => {
  if (path !== "/") return Number(path.slice(1));
  woken.push(
    ...(await verifyCallback({ headers, body }, { secret: worker.callbackSecret })).waiters,
  );
});
const pager = await startReceiver();
const worker = await startWorker({
  entry: join(ROOT, "tests/e2e/support/controlled-entry.mjs"),
  vars: { ALERT_URL: pager.url, ORCHESTRATORS: { app: { type: "http", url: app.url } } },
});
after(() => Promise.all([worker.stop(), app.close(), pager.close()]));

function project(t, env) {
  const own = { HOOKWAIT_URL: worker.url, HOOKWAIT_API_KEY: worker.apiKey };
  return newProject(t, { env: { ...own, ...env } });
}

/** The exit code, and as text each check that is not ok, by name. */
async function doctor(t, env, args = []) {
  const { code, stdout, stderr } = await project(t, env).run(["doctor", "--json", ...args]);
  assert.ok(stdout, stderr);
  const troubles = JSON.parse(stdout).filter(({ status }) => status !== "ok");
  const text = ({ status, message, advice }) => `${status}: ${[message, ...advice].join(" ")}`;
  return { code, troubles: Object.fromEntries(troubles.map((it) => [it.check, text(it)])) };
}

function assertFails({ code, troubles }, expected) {
  assert.deepEqual(Object.keys(troubles), Object.keys(expected), JSON.stringify(troubles));
  for (const [check, pattern] of Object.entries(expected)) assert.match(troubles[check], pattern);
  assert.equal(code, 1);
}

async function assertNothingIsLeft() {
  for (const list of ["endpoints", "waiters", "deliveries", "callbacks"]) {
    assert.deepEqual((await worker.api("GET", `/${list}`)).body.data, [], list);
  }
}

/** A proxy to the Worker, but for the requests to which `answer` gives something. */
async function inFront(t, answer, { passesSockets = true } = {}) {
  // The Worker names itself by the host that it was asked at.
  const renamed = (it) => ({ ...it, body: it.body.replaceAll(worker.url, front.url) });
  const front = await startReceiver(
    async (request) => (await answer(request)) || renamed(await passOn(request, worker.url)),
  );
  front.server.on("upgrade", (request, socket) =>
    passesSockets ? tunnel(request, socket, worker.url) : socket.destroy(),
  );
  t.after(() => front.close());
  return front.url;
}

async function holdAlarms(t) {
  const skip = (skippedMs) =>
    fetch(`${worker.url}/control`, { method: "POST", body: JSON.stringify({ skippedMs }) });
  await skip(-1);
  t.after(() => skip(0));
}

test("a healthy deployment passes, wakes no run, and keeps nothing of it", async (t) => {
  const abandoned = `hookwait-doctor-${Date.now() - 7_200_000}-0123abcd`;
  const others = [`hookwait-doctor-${Date.now()}-0123abcd`, "hookwait-doctor-ours"];
  for (const name of [abandoned, ...others]) {
    await worker.api("PUT", `/endpoints/${name}`, { source: "unsigned" });
  }
  await worker.api("POST", `/endpoints/${abandoned}/waiters`, { resume: { relay: abandoned } });

  const { run } = project(t, { HOOKWAIT_CALLBACK_SECRET: worker.callbackSecret });
  const { code, stdout, stderr } = await run(["doctor"]);

  assert.equal(code, 0, stdout + stderr);
  assert.equal(
    stdout.match(/(?<=^ok +)\S+( key| app)?/gm).join(),
    "settings,api key,endpoint,listener,event,callback,timeout,clean-up,engines,engine app",
  );
  assert.deepEqual([app.requests.length, woken, pager.requests], [1, [], []]);
  for (const name of others) {
    assert.equal((await worker.api("DELETE", `/endpoints/${name}`)).status, 200);
  }
  await assertNothingIsLeft();
});

describe("it stops at what keeps it from the API", { concurrency: true }, () => {
  const stale = { body: '{"status": "ok", "version": "0.0.9"}' };
  for (const [name, answer, advice] of [
    ["Access", ACCESS, /Cloudflare Access.*Protect all Workers/],
    ["a spent free plan", { status: 429, body: "error code: 1027" }, /1027.*free plan/],
    ["another site", { body: "<html>Welcome" }, /answered 200, not as hookwait.*routed/],
    ["a stale upload", stale, /served by version 0\.0\.9.*npx hookwait deploy/],
  ]) {
    test(name, async (t) => {
      const HOOKWAIT_URL = await inFront(t, () => answer);
      assertFails(await doctor(t, { HOOKWAIT_URL }), { settings: advice, "the rest": /^skip/ });
    });
  }

  test("a wrong key", async (t) => {
    const found = await doctor(t, { HOOKWAIT_API_KEY: newKey() });
    assertFails(found, { "api key": /not this deployment's.*--env-file/, "the rest": /^skip/ });
  });
});

describe("it finds what breaks one check", { concurrency: true }, () => {
  after(assertNothingIsLeft);

  for (const [name, answer, advice] of [
    ["Bot Fight Mode", CHALLENGE, /challenge.*Bot Fight Mode/],
    ["Access", { status: 403, headers: { "cf-access-domain": "a" } }, /Cloudflare Access/],
  ]) {
    test(`${name} in front of ingest`, async (t) => {
      const HOOKWAIT_URL = await inFront(t, ({ path }) => path.startsWith("/webhooks/") && answer);
      assertFails(await doctor(t, { HOOKWAIT_URL }), { event: advice, callback: /^skip/ });
    });
  }

  test("a proxy that stops WebSockets", async (t) => {
    const HOOKWAIT_URL = await inFront(t, () => {}, { passesSockets: false });
    const found = await doctor(t, { HOOKWAIT_URL }, ["--wait=1"]);
    assertFails(found, { listener: /WebSockets/, callback: /^skip/, timeout: /^skip/ });
  });

  test("another callback secret", async (t) => {
    const found = await doctor(t, { HOOKWAIT_CALLBACK_SECRET: newSecret() });
    assertFails(found, { callback: /would refuse it.*HOOKWAIT_CALLBACK_SECRET/ });
  });
});

test("without alarms the timeout fails, though a read would have ended the waiter", async (t) => {
  await holdAlarms(t);
  const { code, troubles } = await doctor(t, {}, ["--wait=1"]);
  assert.match(troubles.timeout, /^fail: No alarm timed out a waiter/);
  assert.equal(code, 1);
  await assertNothingIsLeft();
});

test("interrupted twice while it creates its endpoint, it still removes that", async (t) => {
  const HOOKWAIT_URL = await inFront(t, async (request) => {
    if (request.method === "PUT") running.stop("SIGINT");
    if (request.path.includes("/callbacks/cancel")) running.stop("SIGINT");
  });
  const running = project(t, { HOOKWAIT_URL }).start(["doctor"]);
  const { code, stdout } = await running.finished;
  assert.equal(code, 130);
  assert.match(stdout, /^ok +endpoint .*\nok +clean-up .*\n$/m);
  await assertNothingIsLeft();
});

test("stopped while it waits for the alarm, it cleans up at once", async (t) => {
  await holdAlarms(t);
  const running = project(t).start(["doctor"]);
  await eventually(async () => (await worker.api("GET", "/waiters")).body.data.length === 2);
  assert.equal((await running.stop("SIGTERM")).code, 143);
  await assertNothingIsLeft();
});

test("a wrong PUBLIC_URL and each engine that is out of reach are named", async (t) => {
  const ORCHESTRATORS = {
    app: { type: "http", url: app.url },
    down: { type: "temporal", url: `http://127.0.0.1:${await freePort()}` },
    locked: { type: "http", url: `${app.url}/401` },
    picky: { type: "http", url: `${app.url}/500` },
  };
  const elsewhere = await inFront(t, () => ({ status: 404, body: "<html>" }));
  await worker.restart({ vars: { ORCHESTRATORS, PUBLIC_URL: elsewhere } });
  assertFails(await doctor(t), {
    event: /answered 404.*PUBLIC_URL/,
    callback: /^skip/,
    "engine down": /^fail: The connection failed.*running/,
    "engine locked": /^fail: HTTP 401.*tokenSecret/,
    "engine picky": /^warn: Reached, but it answered HTTP 500/,
  });
  await assertNothingIsLeft();
});

test("a missing secret is named", async (t) => {
  await worker.restart({ vars: { HOOKWAIT_ID_KEY: undefined } });
  const settings = /HOOKWAIT_ID_KEY.*npx hookwait deploy/;
  assertFails(await doctor(t), { settings, "the rest": /^skip/ });
});
