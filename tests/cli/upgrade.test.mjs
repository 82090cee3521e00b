/**
 * Upgrades 0.1.0 by the steps in CHANGELOG.md, with waiters asleep. It starts from storage that the
 * real 0.1.0 wrote or, if HOOKWAIT_OLD_BUILD names that release's build folder, from it running.
 */

import assert from "node:assert/strict";
import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { test } from "node:test";
import { parseTOML } from "@cloudflare/workers-utils";
import { Webhook } from "standardwebhooks";
import { bodyOf, payment } from "../e2e/support/deployment.mjs";
import { sendStripe, startReceiver } from "../e2e/support/index.mjs";
import { WRANGLER_CONFIG } from "../e2e/support/wrangler-config.mjs";
import * as old from "./release-0.1.0/deployment.mjs";
import { startCloudflare } from "./support/cloudflare.mjs";
import { newProject, ROOT, succeeds } from "./support/project.mjs";

const KEY_FILE = ".hookwait/deployed/hookwait.env";
const MAIN = join(ROOT, "build/index.js");

const changelog = readFileSync(join(ROOT, "CHANGELOG.md"), "utf8");
const steps = /^### Upgrading from 0\.1\.0$(.*?)^##/ms.exec(changelog)[1].replace(/^ {3}/gm, "");
const commands = steps.match(/(?<=^npx hookwait ).*/gm).map((line) => line.split(" "));

/** Each hunk adds lines under the one that it quotes, or else at the end. */
function patched(config) {
  const hunks = /```diff\n(.*?)\n```/s.exec(steps)[1].split("\n\n");
  return hunks.reduce((text, hunk) => {
    const [quoted] = /(?<=^ ).*/.exec(hunk) ?? [];
    const lines = hunk.replace(/^[ +]/gm, "");
    return quoted ? text.replace(quoted, lines) : `${text}\n${lines}\n`;
  }, config);
}

/** A project as 0.1.0's `init` and `deploy` left it. */
function oldProject(t, env) {
  const project = newProject(t, { env });
  const config = readFileSync(join(import.meta.dirname, "release-0.1.0/config.toml"), "utf8");
  const { PUBLIC_URL, ORCHESTRATORS } = old.VARS;
  const vars = `[vars]
PUBLIC_URL = "${PUBLIC_URL}"
ORCHESTRATORS.app = { type = "http", url = "${ORCHESTRATORS.app.url}" }
`;
  project.write("wrangler.toml", config.replace('"build/index.js"', JSON.stringify(MAIN)) + vars);
  const saved = Object.entries({ ...old.SECRETS, HOOKWAIT_URL: PUBLIC_URL });
  mkdirSync(project.path(dirname(KEY_FILE)), { recursive: true });
  project.write(KEY_FILE, saved.map(([name, value]) => `${name}=${value}\n`).join(""));
  return project;
}

test("waiters that fell asleep under 0.1.0 are woken after the changelog's steps", async (t) => {
  const cloudflare = await startCloudflare(t);
  const project = oldProject(t, cloudflare.env);
  const app = await startReceiver();
  t.after(() => app.close());
  const [storage, build] = [project.path("storage"), process.env.HOOKWAIT_OLD_BUILD];
  const before = build ? await old.runOldRelease(resolve(build), storage) : old.restore(storage);
  const { now, url, waiters, keyedRequest, owed } = before.notes;
  cloudflare.workers.hookwait = { secrets: old.SECRETS, vars: old.VARS };
  cloudflare.runtimes.hookwait = before.worker;
  let behindMs;
  cloudflare.runtimeOptions = () => {
    behindMs = Date.now() - now;
    return { storage, entry: old.ENTRY, vars: { CLOCK: { behindMs }, STAND_IN: app.url } };
  };

  const verifier = new Webhook(old.SECRETS.HOOKWAIT_CALLBACK_SECRET);
  async function calledBack(name, type, path = `/resume?token=${name}`) {
    const request = await app.next(({ body }) => body.waiterId === waiters[name].id);
    const body = verifier.verify(request.text, request.headers);
    assert.deepEqual([request.path, body.type, body.context], [`/${old.APP}${path}`, type, name]);
    return request;
  }
  const api = async (...request) => bodyOf(await cloudflare.runtimes.hookwait.api(...request));
  async function send(event, to = url) {
    const ingest = to.replace(old.VARS.PUBLIC_URL, cloudflare.runtimes.hookwait.url);
    const timestamp = Math.floor((Date.now() - behindMs) / 1_000);
    return bodyOf(await sendStripe(ingest, old.STRIPE_SECRET, event, { timestamp })).deliveryId;
  }

  await t.test("the config's changes make it what a new project gets", () => {
    project.write("wrangler.toml", patched(project.read("wrangler.toml")));
    const expected = { ...WRANGLER_CONFIG, main: MAIN, vars: old.VARS };
    assert.deepEqual(
      structuredClone(parseTOML(project.read("wrangler.toml"))),
      structuredClone(expected),
    );
  });

  const [deploy, ...afterwards] = commands;
  await t.test("the deploy keeps the secrets, and its doctor passes", async () => {
    assert.match(await succeeds(project.run(deploy)), /^ok +timeout/m);
    assert.deepEqual(cloudflare.workers.hookwait.secrets, old.SECRETS);
  });

  await t.test("the alarms that 0.1.0 set wake endpoints that nothing has asked", async () => {
    await calledBack("soon", "waiter.timed_out");
    await calledBack("later", "waiter.timed_out");
    const { headers, text } = await calledBack("owed", "waiter.resumed");
    assert.deepEqual([headers["webhook-id"], text], [owed.callbackId, owed.text]);
  });

  await t.test("the remaining steps work", async () => {
    assert.ok(afterwards.length > 0);
    for (const args of afterwards) assert.match(await succeeds(project.run(args)), /quiet.*shop/s);
  });

  await t.test("a repeated event or create is still known for one", async () => {
    assert.equal(await send(owed.event), owed.deliveryId);
    const { id, isCached } = await api("POST", "/endpoints/shop/waiters", keyedRequest);
    assert.deepEqual([id, isCached], [waiters.paid.id, true]);
  });

  await t.test("the old URLs and ids resume, read and cancel the rest", async () => {
    const deliveryId = await send(payment("paid", { id: "evt_paid" }));
    assert.equal((await calledBack("paid", "waiter.resumed")).body.output.deliveryId, deliveryId);
    const copy = await app.next(({ path }) => path.endsWith("/ledger"));
    assert.equal(copy.body.output.deliveryId, deliveryId);

    await send(payment("named"));
    await calledBack("named", "waiter.resumed", "/named");
    await send(payment("any"), waiters.job.url);
    await calledBack("job", "waiter.resumed");
    const polled = await send(payment("polled"));
    assert.equal(
      (await api("GET", `/waiters/${waiters.polled.id}`)).result.output.deliveryId,
      polled,
    );
    await api("POST", `/waiters/${waiters.cancelled.id}/cancel`);
    await calledBack("cancelled", "waiter.cancelled");

    assert.deepEqual((await api("GET", "/waiters?status=waiting")).data, []);
  });
});
