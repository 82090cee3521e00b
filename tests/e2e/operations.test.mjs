import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import { deploy, newKey, newSecret, ORDER_PATH, payment, times } from "./support/deployment.mjs";
import { eventually } from "./support/index.mjs";

const WAITER_KEY = newKey();

const app = await deploy({ vars: { HOOKWAIT_WAITER_KEY: WAITER_KEY } });
const { worker } = app;
// A path's first segment is the status to answer with.
const receiver = await app.receiver(({ path }) => Number(path.split("/")[1]));

const answering = (status, path = "") => ({ resume: { url: `${receiver.url}/${status}${path}` } });
const readRepoFile = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

function scrape(from, query = "", key = from.apiKey) {
  return fetch(`${from.url}/metrics${query}`, { headers: { authorization: `Bearer ${key}` } });
}

/** One endpoint's samples, as `{ waiters_live: 1, "deliveries_total:routed": 2 }`. */
async function samplesOf(shop, from = worker) {
  const text = await (await scrape(from)).text();
  const sample = new RegExp(
    `^hookwait_(\\w+)\\{endpoint="${shop.declaredId}"(?:,\\w+="(\\w+)")?\\} (\\S+)$`,
    "gm",
  );
  return Object.fromEntries(
    [...text.matchAll(sample)].map(([, name, label, value]) => [
      label ? `${name}:${label}` : name,
      Number(value),
    ]),
  );
}

function logLines(from) {
  const lines = from.logs().split("\n").slice(0, -1);
  return lines.filter((line) => line.startsWith("{")).map((line) => JSON.parse(line));
}

const logged = (from, fits) => eventually(() => logLines(from).find(fits));

describe("health", () => {
  test("answers without a key, with the version", async () => {
    const response = await fetch(`${worker.url}/health`);
    assert.equal(response.status, 200);
    const { version } = JSON.parse(readRepoFile("package.json"));
    assert.deepEqual(await response.json(), { status: "ok", version });
  });

  test("answers 503 naming a bad setting but not its value, and logs it", async (t) => {
    const { worker: broken } = await deploy(
      { vars: { HOOKWAIT_MASTER_KEY: "too-short-a-key" } },
      t,
    );
    const response = await fetch(`${broken.url}/health`);
    const { code, error } = await response.json();
    assert.deepEqual([response.status, code], [503, "not_configured"]);
    assert.match(error, /HOOKWAIT_MASTER_KEY/);
    await logged(broken, ({ event }) => event === "not_configured");
    assert.doesNotMatch(error + broken.logs(), /too-short-a-key/);
  });
});

describe("metrics", { concurrency: true }, () => {
  test("need the API key", async () => {
    assert.equal((await fetch(`${worker.url}/metrics`)).status, 401);
    assert.equal((await scrape(worker, "", "wrong")).status, 401);
    assert.equal((await scrape(worker, "", WAITER_KEY)).status, 401);
  });

  test("are in Prometheus's text format, each family in one group and documented", async () => {
    await Promise.all([app.endpoint(), app.endpoint()]);
    const response = await scrape(worker);
    assert.match(response.headers.get("content-type"), /^text\/plain; version=0\.0\.4/);
    const text = await response.text();
    assert.ok(text.endsWith("\n"));
    const families = [];
    for (const line of text
      .trimEnd()
      .split("\n")
      .filter((each) => !each.startsWith("# HELP "))) {
      const declared = /^# TYPE (\w+) (?:counter|gauge|histogram)$/.exec(line);
      const name = `${families.at(-1)}(_bucket|_sum|_count)?`;
      if (declared) families.push(declared[1]);
      else assert.match(line, new RegExp(`^${name}(\\{(,?\\w+="[^"]+")+\\})? [\\d.]+$`));
    }
    const documented = new Set(readRepoFile("docs/operations.md").match(/hookwait_\w+/g));
    assert.deepEqual(families.sort(), [...documented].sort());
  });

  test("count deliveries by outcome and refusals by reason, as the stats route does", async () => {
    const shop = await app.endpoint();
    const repeated = payment("nobody waits");
    for (let copy = 0; copy < 4; copy++) await shop.deliver(repeated);
    await Promise.all([shop.waitFor("A"), shop.waitFor("B"), shop.waitFor("C")]);
    for (const order of ["X", "Y", "A"]) await shop.deliver(payment(order));
    await shop.send(payment("B"), { secret: newSecret() });

    const samples = await eventually(async () => {
      const found = await samplesOf(shop);
      return found["refusals_total:signature_mismatch"] && found;
    });
    assert.partialDeepStrictEqual(samples, {
      "deliveries_total:routed": 1,
      "deliveries_total:unmatched": 2,
      "deliveries_total:filtered": 1,
      "deliveries_total:duplicate": 3,
      "refusals_total:signature_mismatch": 1,
      waiters_live: 2,
    });
    const { totals, hours } = await app.get(`${shop.path}/stats`);
    assert.deepEqual(totals, {
      routed: 1,
      unmatched: 2,
      filtered: 1,
      duplicate: 3,
      refused: { signature_mismatch: 1 },
    });
    assert.equal(hours.length, 24);
    assert.equal(hours.at(-1).duplicate + hours.at(-2).duplicate, 3);
  });

  test("show pending and failed callbacks, and the age of the oldest", async () => {
    const shop = await app.endpoint();
    const idle = {
      callbacks_pending: 0,
      callbacks_failed: 0,
      oldest_pending_callback_age_seconds: 0,
    };
    assert.partialDeepStrictEqual(await samplesOf(shop), idle);
    for (const status of [200, 410, 503, 503]) await shop.waitFor("A", answering(status));
    await shop.deliver(payment("A"));

    await eventually(async () => {
      const samples = await samplesOf(shop);
      assert.partialDeepStrictEqual(samples, { callbacks_pending: 2, callbacks_failed: 1 });
      return samples.oldest_pending_callback_age_seconds >= 1;
    });
  });

  test("show storage growing with deliveries, but not with forged requests", async () => {
    const shop = await app.endpoint();
    const large = () => payment("A", { note: "x".repeat(200_000) });
    const empty = await samplesOf(shop);
    await times(20, () => shop.send(large(), { secret: newSecret() }));
    await eventually(
      async () => (await samplesOf(shop))["refusals_total:signature_mismatch"] === 20,
    );
    assert.ok((await samplesOf(shop)).storage_used_bytes - empty.storage_used_bytes < 20_000);
    await shop.deliver(large());
    assert.ok((await samplesOf(shop)).storage_used_bytes - empty.storage_used_bytes > 190_000);
    assert.equal(empty.storage_limit_bytes, 10_000_000_000);
  });

  test("can be narrowed to some endpoints", async () => {
    const [wanted] = await Promise.all([app.endpoint(), app.endpoint()]);
    const text = await (await scrape(worker, `?filter[endpoint]=${wanted.declaredId}`)).text();
    assert.deepEqual(
      new Set(text.match(/endpoint="[^"]*"/g)),
      new Set([`endpoint="${wanted.declaredId}"`]),
    );
  });

  test("keep counting across an erasure and a crash", async (t) => {
    const crashing = await deploy({}, t);
    const shop = await crashing.endpoint();
    await crashing.delete(`/deliveries/${await shop.deliver(payment("A"))}`);
    await shop.deliver(payment("B"));
    await crashing.worker.restart();
    await shop.deliver(payment("C"));
    assert.equal((await samplesOf(shop, crashing.worker))["deliveries_total:filtered"], 3);
  });
});

describe("logs", () => {
  test("report refusals and failing callbacks, without payloads or secrets", async () => {
    const shop = await app.endpoint();
    const context = { note: "private-context" };
    for (const status of [410, 503]) {
      await shop.waitFor("private-order", {
        ...answering(status, "/private-path?private-query"),
        context,
      });
    }
    await shop.deliver(payment("private-order", { email: "private-email" }));
    await shop.send(payment("private-forgery"), { secret: newSecret() });
    await worker.api("POST", `${shop.path}/waiters`, {
      match: { [ORDER_PATH]: ["private-input"] },
    });

    for (const wanted of ["refusals", "callbacks_retrying", "callbacks_failed"]) {
      const line = await logged(
        worker,
        ({ event, endpoint }) => event === wanted && endpoint === shop.declaredId,
      );
      assert.match(line.level, /^(warn|error)$/);
    }
    const keys = Object.entries(worker.vars).filter(([name]) => name.startsWith("HOOKWAIT_"));
    for (const secret of [
      "private-",
      shop.secret,
      shop.url.split("/").at(-1),
      ...keys.map(([, key]) => key),
    ]) {
      assert.ok(!worker.logs().includes(secret), `The logs hold ${secret}`);
    }
  });

  test("do not grow by a line per callback in a fan-out", async () => {
    const shop = await app.endpoint();
    const waiters = await times(100, () => shop.waitFor("A", answering(410)));
    await shop.deliver(payment("A"));
    await eventually(async () => (await samplesOf(shop)).callbacks_failed === waiters.length);
    await logged(worker, ({ endpoint }) => endpoint === shop.declaredId);
    const lines = logLines(worker).filter(({ endpoint }) => endpoint === shop.declaredId);
    assert.ok(lines.length < waiters.length / 2, `${lines.length} lines`);
  });
});

test("after an outage, redelivery sends what failed, with the same id and body", async () => {
  let status = 410;
  const flaky = await app.receiver(() => status);
  const shop = await app.endpoint();
  const waiter = await shop.waitFor("A", { resume: { url: flaky.url } });
  await shop.deliver(payment("A"));
  await app.callbackOf(waiter, (callback) => callback.status === "failed");

  status = 200;
  const answer = await app.post(`/callbacks/redeliver?filter[destination]=${flaky.url}`);
  assert.equal(answer.redelivered, 1);
  await app.callbackOf(waiter, (callback) => callback.status === "accepted");
  const [first, second] = flaky.requests.map(({ headers, text }) => [headers["webhook-id"], text]);
  assert.deepEqual(second, first);
  assert.partialDeepStrictEqual(await samplesOf(shop), {
    callbacks_pending: 0,
    callbacks_failed: 0,
  });
});
