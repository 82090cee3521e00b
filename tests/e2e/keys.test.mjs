import assert from "node:assert/strict";
import { describe, test } from "node:test";
import {
  assertError,
  bodyOf,
  deploy,
  newKey,
  newSecret,
  payment,
  times,
} from "./support/deployment.mjs";
import { bytesIn } from "./support/storage.mjs";

/** Starts a rotation, and gives the old value. */
async function rotate({ worker }, name, value) {
  const old = worker.vars[name];
  await worker.restart({ vars: { [name]: value, [`${name}_PREVIOUS`]: old } });
  return old;
}

const dropPrevious = ({ worker }, name) =>
  worker.restart({ vars: { [`${name}_PREVIOUS`]: undefined } });

async function reseal(app) {
  const answers = [await app.post("/keys/reseal")];
  while (!answers.at(-1).done) {
    answers.push(await app.post(`/keys/reseal?page[after]=${answers.at(-1).next}`));
  }
  return answers.reduce((total, { resealed }) => total + resealed, 0);
}

describe("keys", { concurrency: true }, () => {
  for (const name of ["HOOKWAIT_API_KEY", "HOOKWAIT_WAITER_KEY"]) {
    test(`both values of ${name} work while it is rotated`, async (t) => {
      const app = await deploy({ vars: { [name]: newKey() } }, t);
      const waiter = await (await app.endpoint()).create();
      const statusWith = async (key) =>
        (await app.api("GET", `/waiters/${waiter.id}`, undefined, { key })).status;
      const key = newKey();
      const old = await rotate(app, name, key);
      assert.deepEqual([await statusWith(old), await statusWith(key)], [200, 200]);
      await dropPrevious(app, name);
      assert.deepEqual([await statusWith(old), await statusWith(key)], [401, 200]);
    });
  }

  test("both callback secrets sign while one is rotated", async (t) => {
    const app = await deploy({}, t);
    const receiver = await app.receiver();
    const endpoint = await app.endpoint({ resume: { url: receiver.url } });
    const [first, second] = await times(2, () => endpoint.create());
    const callbackFor = async (waiter) => {
      await app.cancel(waiter);
      return receiver.next(({ body }) => body.waiterId === waiter.id);
    };

    const old = await rotate(app, "HOOKWAIT_CALLBACK_SECRET", newSecret());
    const during = await callbackFor(first);
    assert.deepEqual(app.verified(during, old), app.verified(during));
    await dropPrevious(app, "HOOKWAIT_CALLBACK_SECRET");
    const afterwards = await callbackFor(second);
    app.verified(afterwards);
    assert.throws(() => app.verified(afterwards, old), /signature/i);
  });

  test("after a reseal the old master key can go, and nothing breaks", async (t) => {
    const app = await deploy({}, t);
    const receiver = await app.receiver();
    const subscribers = [{ id: "all", url: receiver.url }];
    const [endpoint, ...others] = await times(4, () => app.endpoint({ subscribers }));
    const secret = newSecret();
    await app.put(`${endpoint.path}/secret`, { secret, previousSecretTtlSeconds: 3600 });
    const waiter = await endpoint.create({ resume: { url: receiver.url } });
    const assertAllVerify = async () => {
      await endpoint.deliver(payment(1), { secret });
      for (const each of [endpoint, ...others]) await each.deliver(payment(1));
    };

    await rotate(app, "HOOKWAIT_MASTER_KEY", newKey());
    await assertAllVerify();
    assert.equal(await reseal(app), 4);
    await dropPrevious(app, "HOOKWAIT_MASTER_KEY");
    await assertAllVerify();

    assert.equal((await app.get(endpoint.path)).url, endpoint.url);
    await endpoint.deliver(payment(1), { url: waiter.url });
    await receiver.next(({ body }) => body.waiterId === waiter.id);
  });

  test("a secret that cannot be unsealed gives 503, so the provider retries", async (t) => {
    const app = await deploy({}, t);
    const endpoint = await app.endpoint();
    const old = app.worker.vars.HOOKWAIT_MASTER_KEY;
    await app.worker.restart({ vars: { HOOKWAIT_MASTER_KEY: newKey() } });
    assertError(await endpoint.send(payment(1)), 503, "not_configured", "HOOKWAIT_MASTER_KEY");
    assert.equal((await fetch(`${app.worker.url}/health`)).status, 503);
    assertError(await app.api("POST", "/keys/reseal"), 503, "not_configured", "Keep the old");
    await app.worker.restart({ vars: { HOOKWAIT_MASTER_KEY_PREVIOUS: old } });
    await endpoint.deliver(payment(1));
    assert.equal((await fetch(`${app.worker.url}/health`)).status, 200);
  });

  test("the lesser key creates, reads, attaches and cancels, and no more", async (t) => {
    const key = newKey();
    const app = await deploy({ vars: { HOOKWAIT_WAITER_KEY: key } }, t);
    const { url } = await app.receiver();
    const endpoint = await app.endpoint();
    const asRun = (method, path, body) => app.api(method, path, body, { key });
    const path = `/waiters/${bodyOf(await asRun("POST", `${endpoint.path}/waiters`)).id}`;
    bodyOf(await asRun("POST", `${path}/wait`, { resume: { url } }));
    bodyOf(await asRun("POST", `${path}/cancel`));
    assert.equal(bodyOf(await asRun("GET", path)).status, "cancelled");
    assertError(await asRun("DELETE", path), 401, "unauthorized");
    assertError(await asRun("GET", `${endpoint.path}/waiters`), 401, "unauthorized");
    const headers = { authorization: `Bearer ${key}` };
    assert.equal((await fetch(`${app.worker.url}/metrics`, { headers })).status, 401);
  });

  test("no secret reaches storage, the logs or an answer", async (t) => {
    const app = await deploy({ vars: { HOOKWAIT_WAITER_KEY: newKey(), APP_TOKEN: newKey() } }, t);
    const receiver = await app.receiver(({ headers }) => ({
      status: 410,
      body: headers.authorization,
    }));
    const ORCHESTRATORS = { app: { type: "http", url: receiver.url, tokenSecret: "APP_TOKEN" } };
    await app.worker.restart({ vars: { ORCHESTRATORS } });
    const endpoint = await app.endpoint({ resume: { orchestrator: "app" } });
    const [rotated, refused, cookie] = [newSecret(), newSecret(), newKey()];
    const waiter = await endpoint.waitFor("in-the-clear");
    const answers = [
      await app.api("PUT", `${endpoint.path}/secret`, {
        secret: rotated,
        previousSecretTtlSeconds: 60,
      }),
      await app.api("PUT", endpoint.path, { source: "stripe", secret: refused }),
      await app.api("PUT", `${endpoint.path}/secret`, JSON.stringify(refused)),
      await app.api("PUT", `${endpoint.path}/secret`, { previousSecretTtlSeconds: refused }),
      await app.api("GET", "/endpoints", undefined, { key: refused }),
      await endpoint.send(payment(1), { secret: refused }),
    ];
    const headers = { cookie, authorization: `Bearer ${cookie}` };
    const id = await endpoint.deliver(payment("in-the-clear"), { headers });
    await app.deliveryWithStatus(id, "failed");
    for (const path of ["/endpoints", "/callbacks", `/deliveries/${id}`, `/waiters/${waiter.id}`]) {
      answers.push(await app.api("GET", path));
    }

    await app.worker.kill();
    const places = {
      storage: bytesIn(app.worker.storage),
      logs: Buffer.from(app.worker.logs()),
      answers: Buffer.from(answers.map(({ text }) => text).join()),
    };
    assert.ok(places.storage.includes("in-the-clear"), "the search can see what is stored");
    const settings = Object.entries(app.worker.vars).filter(([name]) =>
      /KEY|SECRET|TOKEN/.test(name),
    );
    const secrets = [
      ...settings,
      ...Object.entries({ first: endpoint.secret, rotated, refused, cookie }),
    ];
    for (const [place, bytes] of Object.entries(places)) {
      for (const [name, secret] of secrets) {
        const forms = [secret.slice(6), btoa(secret), Buffer.from(secret).toString("hex")];
        assert.ok(!forms.some((form) => bytes.includes(form)), `${name} is in ${place}`);
      }
    }
  });

  test("a target's path and query appear in no answer, no log and no file", async (t) => {
    const app = await deploy({}, t);
    const token = newKey();
    const echoing = await app.receiver(({ path }) => ({ status: 410, body: `No route ${path}` }));
    const url = `${echoing.url}/${token}?token=${token}`;
    const endpoint = await app.endpoint({ resume: { url }, subscribers: [{ id: "all", url }] });
    const dropping = await app.receiver((_, response) => void response.destroy());
    const unreachable = { url: `${dropping.url}/${token}` };
    const waiters = [await endpoint.waitFor(1), await endpoint.waitFor(1, { resume: unreachable })];
    const id = await endpoint.deliver(payment(1));
    for (const waiter of waiters) await app.callbackOf(waiter, ({ lastError }) => lastError);

    const paths = ["/endpoints", "/callbacks", `/deliveries/${id}`, `${endpoint.path}/waiters`];
    paths.push(...waiters.map((waiter) => `/waiters/${waiter.id}/explain`));
    for (const path of paths) assert.ok(!JSON.stringify(await app.get(path)).includes(token), path);
    assert.ok(!app.worker.logs().includes(token));

    await app.worker.kill();
    const storage = bytesIn(app.worker.storage);
    assert.ok(storage.includes(echoing.url), "the search can see what is stored");
    assert.ok(!storage.includes(token));
  });
});
