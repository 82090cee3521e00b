/** What the Worker sends to each kind of orchestrator, and what it makes of the answers. */

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, describe, test } from "node:test";
import { Webhook } from "standardwebhooks";
import { Api } from "../../client/core/api.ts";
import { eventually, startReceiver, startWorker } from "../e2e/support/index.mjs";
import { startRig } from "./support/rig.mjs";

/** The text that holds a request's callback, which Temporal is sent in base64. */
function callbackText({ body, text }) {
  const payload = body.input?.payloads[0];
  return payload ? Buffer.from(payload.data, "base64").toString() : text;
}

/** Statuses still to be answered, by waiter id. After them comes 200. */
const scripts = new Map();
const answer = (request) => scripts.get(/waitpoint_[\w-]+/.exec(callbackText(request))[0])?.shift();
const [engines, bound, outsider] = await Promise.all([1, 2, 3].map(() => startReceiver(answer)));

const WAITER_KEY = "w".repeat(40);
const TYPES = ["http", "restate", "temporal", "inngest"];
const entry = (type, more) => ({
  type,
  url: `${engines.url}/${type}`,
  tokenSecret: `${type.toUpperCase()}_TOKEN`,
  ...more,
});
const worker = await startWorker({
  services: { APP: bound.url },
  vars: {
    HOOKWAIT_WAITER_KEY: WAITER_KEY,
    ...Object.fromEntries(TYPES.map((type) => [`${type.toUpperCase()}_TOKEN`, `secret-${type}`])),
    ORCHESTRATORS: {
      ...Object.fromEntries(TYPES.map((type) => [type, entry(type)])),
      tenant: entry("temporal", { namespace: "acme prod" }),
      small: entry("http", { maxEventBytes: 2_000 }),
      bound: { type: "http", binding: "APP" },
      mistyped: { type: "restat", url: engines.url },
    },
  },
});
const rig = await startRig(worker);
await rig.connect();

after(() => Promise.all([worker.stop(), ...[rig, engines, bound, outsider].map((s) => s.close())]));

const TARGETS = {
  http: { orchestrator: "http" },
  restate: { orchestrator: "restate", awakeableId: "sign_1abc" },
  temporal: { orchestrator: "temporal", workflowId: "order-1", signal: "paid" },
  inngest: { orchestrator: "inngest", signal: "order/1" },
};

/** The callback's body within each engine's envelope. */
const BODIES = {
  http: (body) => body,
  restate: (body) => body,
  temporal: (body) => JSON.parse(callbackText({ body })),
  inngest: (body) => body.data,
};

/** Resumes a new waiter, and gives the first request that its target gets. */
async function resume(target, { members, statuses, receiver = engines } = {}) {
  const orderId = randomUUID();
  const match = { "event.data.object.metadata.orderId": orderId };
  const { id } = await rig.api("POST", "/endpoints/stripe/waiters", { match, resume: target });
  scripts.set(id, statuses);
  await rig.pay(orderId, members);
  const next = () => receiver.next((request) => callbackText(request).includes(id));
  return { id, request: await next(), next };
}

function callbackEnds(id) {
  return eventually(async () => {
    const [callback] = (await rig.api("GET", `/waiters/${id}`)).callbacks;
    return callback.status !== "pending" && callback;
  });
}

describe("a bad target is refused at create, by name", { concurrency: true }, () => {
  for (const [target, cause] of [
    [{ orchestrator: "unknown" }, /unknown/],
    [{ orchestrator: "restate" }, /awakeableId/],
    [{ ...TARGETS.restate, awakeableId: "" }, /awakeableId/],
    [{ ...TARGETS.restate, awakeableId: ".." }, /awakeableId/],
    [{ ...TARGETS.restate, signal: "paid" }, /signal/],
    [{ ...TARGETS.temporal, signal: undefined }, /signal/],
    [{ ...TARGETS.temporal, workflowId: 7 }, /workflowId/],
    [{ ...TARGETS.temporal, workflowId: ".." }, /workflowId/],
    [{ ...TARGETS.temporal, workflowId: "orders/1" }, /workflowId/],
    [{ ...TARGETS.temporal, signal: "order/paid" }, /signal/],
    [{ ...TARGETS.temporal, namespace: "other" }, /namespace/],
    [{ orchestrator: "inngest" }, /signal/],
    [{ ...TARGETS.http, url: outsider.url }, /url/],
    [{ url: outsider.url, tokenSecret: "HTTP_TOKEN" }, /tokenSecret/],
  ]) {
    test(JSON.stringify(target).replace(outsider.url, "URL"), async () => {
      const tags = randomUUID();
      const refused = await worker.api("POST", "/endpoints/stripe/waiters", {
        resume: target,
        tags,
      });
      assert.deepEqual([refused.status, refused.body.code], [400, "invalid_request"]);
      assert.match(refused.body.error, cause);
      assert.deepEqual((await rig.api("GET", `/endpoints/stripe/waiters?tag=${tags}`)).data, []);
    });
  }

  test("an entry that does not parse is the operator's to mend, and spoils no other", async () => {
    const target = { orchestrator: "mistyped" };
    const refused = await worker.api("POST", "/endpoints/stripe/waiters", { resume: target });
    assert.equal(refused.status, 503);
    assert.match(refused.body.error, /mistyped/);
    assert.equal((await resume(TARGETS.http)).request.body.ok, true);
  });
});

describe("requests", { concurrency: true }, () => {
  for (const [type, path] of [
    ["http", "/http"],
    ["restate", "/restate/restate/awakeables/sign_1abc/resolve"],
    ["temporal", "/temporal/api/v1/namespaces/default/workflows/order-1/signal/paid"],
    ["inngest", "/inngest/v1/signals"],
  ]) {
    test(`${type} gets its own route and token, every digit, and the same bytes again`, async () => {
      const members = '"big":9007199254740993,';
      const { id, request, next } = await resume(TARGETS[type], { members, statuses: [503] });
      assert.equal(request.path, path);
      assert.equal(request.headers.authorization, `Bearer secret-${type}`);
      assert.equal(BODIES[type](request.body).waiterId, id);
      assert.ok(callbackText(request).includes(members));
      assert.equal((await next()).text, request.text);
      assert.equal((await callbackEnds(id)).status, "accepted");
    });
  }

  test("Temporal gets a request id for each callback, and the run id", async () => {
    const first = await resume(TARGETS.temporal);
    const second = await resume({ ...TARGETS.temporal, runId: "run-7" });
    assert.ok(first.request.body.requestId);
    assert.notEqual(first.request.body.requestId, second.request.body.requestId);
    assert.match(second.request.path + second.request.text, /run-7/);
  });

  test("ids stay within their segment of the path, or their string", async () => {
    const id = 'a?b=c#d %2F"é\\';
    const odd = `../${id}`;
    const segments = ({ request }) => request.path.split("/").map(decodeURIComponent);
    const temporal = await resume({ orchestrator: "tenant", workflowId: id, signal: id });
    assert.deepEqual(segments(temporal).slice(5), ["acme prod", "workflows", id, "signal", id]);
    const restate = await resume({ ...TARGETS.restate, awakeableId: odd });
    assert.deepEqual(segments(restate).slice(4), [odd, "resolve"]);
    assert.equal((await resume({ ...TARGETS.inngest, signal: odd })).request.body.signal, odd);
  });

  test("a plain URL gets no token, even at an orchestrator's own address", async () => {
    const { request } = await resume({ url: `${engines.url}/http` });
    assert.equal(request.headers.authorization, undefined);
  });

  test("a token does not follow a redirect, or appear in an error or a log", async () => {
    const redirect = { status: 307, headers: { location: outsider.url } };
    const { id } = await resume(TARGETS.restate, { statuses: [redirect, 410] });
    const callback = await callbackEnds(id);
    assert.equal(callback.status, "failed");
    assert.deepEqual(outsider.requests, []);
    assert.doesNotMatch(JSON.stringify(callback) + worker.logs(), /secret-restate/);
  });

  test("a service binding gets a signed callback", async () => {
    const { id, request } = await resume({ orchestrator: "bound" }, { receiver: bound });
    const verified = new Webhook(worker.callbackSecret).verify(request.text, request.headers);
    assert.equal(verified.waiterId, id);
    assert.equal((await callbackEnds(id)).status, "accepted");
  });
});

describe("answers", { concurrency: true }, () => {
  const ENDINGS = {
    accepted: { status: "accepted", attempts: 1 },
    retried: { status: "accepted", attempts: 2 },
    final: { status: "failed", attempts: 1 },
  };
  for (const [type, status, ending] of [
    ["http", 204, "accepted"],
    ["http", 400, "retried"],
    ["http", 404, "retried"],
    ["http", 410, "final"],
    ["restate", 202, "accepted"],
    ["restate", 401, "retried"],
    ["restate", 400, "final"],
    ["temporal", 401, "retried"],
    ["temporal", 429, "retried"],
    ["temporal", 404, "retried"],
    ["temporal", 400, "final"],
    ["inngest", 404, "retried"],
    ["inngest", 401, "retried"],
  ]) {
    test(`${status} from ${type} is ${ending}`, async () => {
      const { id } = await resume(TARGETS[type], { statuses: [status] });
      assert.partialDeepStrictEqual(await callbackEnds(id), ENDINGS[ending]);
    });
  }
});

describe("an event over the engine's cap is left out, and stays readable", () => {
  for (const [type, target, under, over] of [
    ["inngest", TARGETS.inngest, 200_000, 256 * 1_024],
    ["temporal", TARGETS.temporal, 1_000_000, 2 * 1_024 * 1_024],
    ["http", { orchestrator: "small" }, 100, 2_000],
  ]) {
    test(target.orchestrator, async () => {
      const send = (bytes) => resume(target, { members: `"filler":"${"é".repeat(bytes / 2)}",` });
      const whole = BODIES[type]((await send(under)).request.body);
      assert.equal(whole.eventOmitted, undefined);
      assert.equal(whole.output.event.data.object.filler.length, under / 2);

      const { id, request } = await send(over);
      const { ok, eventOmitted, output } = BODIES[type](request.body);
      assert.deepEqual([ok, eventOmitted, output.event], [true, true, undefined]);
      const { result } = await rig.api("GET", `/waiters/${id}`);
      assert.equal(result.output.event.data.object.filler.length, over / 2);
    });
  }
});

describe("a run that 0.1.0's client put to sleep is woken", { concurrency: true }, () => {
  const asRun = new Api({ baseURL: worker.url, accessToken: WAITER_KEY });
  for (const [type, targetFor] of [
    ["restate", () => ({ orchestrator: "restate", awakeableId: "sign_1abc" })],
    ["temporal", () => ({ orchestrator: "temporal", workflowId: "order-1", signal: "hookwait" })],
    ["inngest", (id) => ({ orchestrator: "inngest", signal: `hookwait/01JRUN/${id}` })],
    ["http", () => ({ url: `${engines.url}/trigger/waitpoint-token` })],
  ]) {
    test(`through a target of type ${type}`, async () => {
      const orderId = randomUUID();
      const match = { "event.data.object.metadata.orderId": orderId };
      const body = { match, timeout: "1h", idempotencyKey: `scoped:${btoa(orderId)}` };
      const { id } = await asRun.request("POST", "/endpoints/stripe/waiters", { body });
      const read = () => asRun.request("GET", `/waiters/${id}`);
      assert.ok(Date.parse((await read()).expiresAt) > Date.now());
      const resume = { ...targetFor(id), omitEvent: true };
      const attached = await asRun.request("POST", `/waiters/${id}/wait`, { body: { resume } });
      assert.equal(attached.result, null);

      await rig.pay(orderId);
      const callback = await engines.next((request) => callbackText(request).includes(id));
      assert.equal(BODIES[type](callback.body).waiterId, id);
      assert.equal((await read()).result.output.event.data.object.id, `pi_${orderId}`);
    });
  }
});
