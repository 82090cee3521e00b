import assert from "node:assert/strict";
import { after, test } from "node:test";
import { verifyCallback } from "hookwait";
import { startHookwait } from "hookwait/testing";
import { Webhook } from "standardwebhooks";
import { configFor } from "../../client/local/config-file.ts";
import { COMMAND_PATH } from "../../client/testing/worker/commands.ts";
import { sendStripe, startReceiver, startWorker } from "../e2e/support/index.mjs";
import { newProject } from "./support/project.mjs";

const secret = "whsec_clock";
const DAY_MS = 86_400_000;

const FAILING_SHOP = `
import { WorkflowEntrypoint } from "cloudflare:workers";
export class Failing extends WorkflowEntrypoint {
  async run({ payload }, step) {
    if (payload.sleeps) await step.sleep("a while", "1 hour");
    throw new RangeError(this.env.COMPLAINT);
  }
}
export default { fetch: (_, env) => Response.json(env.HOOKWAIT_URL) };`;

const project = newProject({ after });
const workflows = [{ binding: "FAILING", name: "failing", class_name: "Failing" }];
const shop = { name: "shop", main: "shop.js", compatibility_date: "2026-12-08", workflows };
project.write("shop.json", JSON.stringify(shop));
project.write("shop.js", FAILING_SHOP);
const binding = `[[workflows]]
binding = "FAILING"
name = "failing"
class_name = "Failing"
script_name = "shop"
`;
project.write("hookwait.toml", configFor(project.directory) + binding);
process.env.WRANGLER_REGISTRY_PATH = project.path(".registry");

const hookwait = await startHookwait({
  config: project.path("hookwait.toml"),
  vars: { WEBHOOK_RETENTION: "7d" },
  workers: [project.path("shop.json")],
  workerVars: { COMPLAINT: "Out of stock" },
});
after(() => hookwait.stop());
const { webhooks, advanceClock } = hookwait;

const authorization = `Bearer ${hookwait.apiKey}`;
const get = (path) =>
  fetch(`${hookwait.url}/api/v1/webhooks${path}`, { headers: { authorization } });
const read = async (path) => (await get(path)).json();

/** An endpoint of the test's own, and an app that answers as `handler` says. */
async function setUp(t, handler) {
  const app = await startReceiver(handler);
  t.after(() => app.close());
  const endpoint = webhooks.endpoint.define({ id: crypto.randomUUID(), source: webhooks.stripe() });
  const { url } = await webhooks.endpoint.apply(endpoint, { secret });
  return {
    app,
    url,
    create: (more) => webhooks.waiter.create(endpoint, { match: { "event.order": 1 }, ...more }),
    pay: (id = "evt_1") => hookwait.send(endpoint, { id, order: 1 }, { secret }),
  };
}

test("waiters on any endpoint time out when they are due, in order, and are called back once", async (t) => {
  const [one, other] = [await setUp(t), await setUp(t)];
  const resume = { url: one.app.url };
  const late = await one.create({ timeout: "1d", resume });
  const early = await other.create({ timeout: "12h", resume });
  const called = () => one.app.requests.map(({ body }) => body.waiterId);

  await advanceClock("11h");
  assert.deepEqual(called(), []);
  await Promise.all([advanceClock("6h"), advanceClock("7h")]);
  assert.deepEqual(called(), [early.id, late.id]);

  const { status, settledAt, expiresAt } = await read(`/waiters/${early.id}`);
  assert.equal(status, "timed_out");
  assert.ok(Date.parse(settledAt) - Date.parse(expiresAt) < 60_000);
});

test("afterwards test events are accepted, and callbacks verify in real time", async (t) => {
  const { app, url, create, pay } = await setUp(t);
  const waiter = await create({ timeout: "30d", resume: { url: app.url } });
  await advanceClock("2d");
  const { deliveryId } = await pay();

  const { headers, text } = await app.next();
  const options = { secret: hookwait.callbackSecret };
  const { result } = await verifyCallback({ headers, body: text }, options);
  assert.equal(result.output.deliveryId, deliveryId);
  assert.equal(new Webhook(options.secret).verify(text, headers).waiterId, waiter.id);

  const { createdAt } = await read(`/deliveries/${deliveryId}`);
  assert.ok(Math.abs(hookwait.now() - Date.parse(createdAt)) < 60_000);
  assert.ok(hookwait.now() - Date.now() > 1.9 * DAY_MS);
  assert.equal((await sendStripe(url, secret, { id: "evt_dated_today" })).status, 400);
});

test("a callback is retried on its schedule until it fails, and retention then removes it", async (t) => {
  const { app, create, pay } = await setUp(t, () => 503);
  const waiter = await create({ resume: { url: app.url } });
  const { deliveryId } = await pay();
  const callback = async () => (await read(`/waiters/${waiter.id}`)).callbacks[0];

  await advanceClock("1h");
  const early = await callback();
  assert.deepEqual([early.status, early.attempts], ["pending", app.requests.length]);
  assert.ok(early.attempts > 5);
  await advanceClock("4d");
  const last = await callback();
  assert.deepEqual([last.status, last.attempts], ["failed", app.requests.length]);
  assert.equal(last.lastError, "HTTP 503");

  assert.equal((await get(`/deliveries/${deliveryId}`)).status, 200);
  await advanceClock("60d");
  assert.equal((await get(`/deliveries/${deliveryId}`)).status, 404);
});

test("the clock runs on by itself from where it was moved to", async (t) => {
  const { app, create } = await setUp(t);
  await create({ timeout: "1d1s", resume: { url: app.url } });
  await advanceClock("1d");
  assert.equal((await app.next()).body.ok, false);
});

test("a poll that is held meanwhile gets its news, and its own time is real", async (t) => {
  const { create, pay } = await setUp(t);
  const [short, long] = [await create({ timeout: "1h" }), await create({ timeout: "30d" })];
  const stream = await create({ timeout: "30d", maxEvents: 2 });
  const [timedOut, resumed, events] = [short.id, long.id, `${stream.id}/events`].map((path) =>
    read(`/waiters/${path}?wait=60s`),
  );
  assert.equal((await read(`/waiters/${long.id}?wait=200ms`)).status, "waiting");
  assert.equal((await get(`/waiters/${long.id}?wait=2m`)).status, 400);

  await advanceClock("1d");
  assert.equal((await timedOut).status, "timed_out");
  await pay();
  assert.equal((await resumed).status, "resumed");
  assert.equal((await events).data.length, 1);
});

test("a held read of a group returns when one more member has ended", async (t) => {
  const { create } = await setUp(t);
  const members = [await create({ timeout: "1h" }), await create({ timeout: "30d" })];
  const body = JSON.stringify({ waiters: members.map(({ id }) => id), waitFor: "settled" });
  const init = { method: "POST", headers: { authorization }, body };
  const { id } = await (await fetch(`${hookwait.url}/api/v1/webhooks/groups`, init)).json();
  const held = read(`/waiters/${id}?wait=60s&ended=0`);
  await advanceClock("1d");
  const { status, group } = await held;
  assert.deepEqual([status, group.ended], ["waiting", 1]);
});

test("a relay's listener stays connected", async (t) => {
  const { create } = await setUp(t);
  const [ended, stopping] = [[], new AbortController()];
  t.after(() => stopping.abort());
  await new Promise((onConnect, reject) => {
    const onCallback = ({ result }) => ended.push(result.error.name);
    const onDisconnect = ({ message }) => ended.push(message);
    const { signal } = stopping;
    webhooks.listen("laptop", { onCallback, onConnect, onDisconnect, signal }).catch(reject);
  });
  await create({ timeout: "1d", resume: { relay: "laptop" } });
  await advanceClock("1d");
  assert.deepEqual(ended, ["WaitpointTimeoutError"]);
});

test("a Worker that is given runs with the client's settings and the test's", async () => {
  assert.equal(await (await fetch(hookwait.workerURLs.shop)).json(), hookwait.url);
  const run = await hookwait.startWorkflow("FAILING", { params: {} });
  await assert.rejects(run.output(), { message: /Out of stock/ });
});

test("a Workflow's own sleep is not shortened", async () => {
  const run = await hookwait.startWorkflow("FAILING", { id: "sleeper", params: { sleeps: true } });
  await advanceClock("1d");
  await assert.rejects(run.output({ within: "200ms" }), /sleeper has not ended after 200ms/);
});

test("mistakes are named", async () => {
  await assert.rejects(advanceClock(5_000), /advanceClock.* must be a duration/);
  await assert.rejects(advanceClock("-1h"), /advanceClock.* must be a duration/);
  await assert.rejects(advanceClock("400d"), /at most 365d/);
  await assert.rejects(hookwait.startWorkflow("TYPO"), /binds no Workflow as TYPO/);
  const waiting = hookwait.untilWaitingFor("ord_none", { within: "50ms" });
  await assert.rejects(waiting, /No live waiter holds "ord_none"/);
});

test("the clock needs the key, and the Worker as it is deployed has none to move", async (t) => {
  const worker = await startWorker();
  t.after(() => worker.stop());
  const body = JSON.stringify({ op: "advance", ms: DAY_MS });
  const post = async (url, key) => {
    const headers = { authorization: `Bearer ${key}` };
    return (await fetch(url + COMMAND_PATH, { method: "POST", headers, body })).status;
  };
  assert.equal(await post(hookwait.url, "wrong"), 404);
  assert.equal(await post(worker.url, worker.apiKey), 404);
});
