import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { assertError, deploy, newKey, newSecret, payment, times } from "./support/deployment.mjs";
import {
  API_PREFIX,
  assertDocumented,
  assertFits,
  document,
  operations,
  resolve,
} from "./support/openapi.mjs";
import { readResponse } from "./support/receiver.mjs";

const app = await deploy({
  vars: {
    HOOKWAIT_WAITER_KEY: newKey(),
    HOOKWAIT_MASTER_KEY_PREVIOUS: newKey(),
    ORCHESTRATORS: { app: { type: "http", relay: "unheard" } },
  },
});
const { worker } = app;
const apiOperations = operations.filter(({ path }) => path.startsWith(API_PREFIX));
const fieldsOf = ({ bodySchema }) => Object.keys(resolve(bodySchema)?.properties ?? {});
const withAnyIds = (path) => path.slice(API_PREFIX.length).replace(/\{\w+\}/g, "x");

/** Each operation, parameter and body field that has been part of a request that succeeded. */
const exercised = new Set();

async function call(method, path, body) {
  const url = new URL(path, worker.url);
  const request = { method, body: JSON.stringify(body), redirect: "manual" };
  const headers = { authorization: `Bearer ${worker.apiKey}` };
  const response = await readResponse(await fetch(url, { ...request, headers }));
  assert.ok(response.status < 400, `${method} ${path}: ${response.text}`);
  const { operationId } = assertDocumented({ method, url, body }, response);
  exercised.add(operationId);
  for (const name of url.searchParams.keys()) exercised.add(`${operationId}?${name}`);
  for (const name of Object.keys(body ?? {})) exercised.add(`${operationId}.${name}`);
  return response.body;
}

const api = (method, path, body) => call(method, API_PREFIX + path, body);

async function pageBothWays(path) {
  const first = await api("GET", `${path}&page[size]=1`);
  const second = await api("GET", `${path}&page[size]=1&page[after]=${first.pagination.next}`);
  await api("GET", `${path}&page[size]=1&page[before]=${second.pagination.previous}`);
}

async function exerciseEndpoint(receiver) {
  const secret = newSecret();
  const endpoint = await api("PUT", "/endpoints/shop", {
    source: "stripe",
    secret,
    metadata: { team: "billing" },
    tenantId: "t1",
    externalRef: "acct_1",
    dedupeWindow: "1h",
    resume: { url: receiver.url },
    subscribers: [{ id: "ledger", filter: "event.id != null", url: receiver.url, omitEvent: true }],
  });
  await api("PATCH", "/endpoints/shop", {
    source: "stripe",
    metadata: null,
    tenantId: "t1",
    externalRef: null,
    dedupeWindow: "2h",
    resume: { url: receiver.url },
    subscribers: [{ id: "ledger" }],
  });
  const partition = { by: "event.order", count: 2 };
  await api("PUT", "/endpoints/wide", { source: "stripe", partition, locationHint: "weur" });
  await api("GET", "/endpoints/wide/stats");
  await api("DELETE", "/endpoints/wide");
  await api("GET", "/endpoints/shop");
  await api("POST", "/endpoints/shop/disable");
  await api("POST", "/endpoints/shop/enable");
  const body = JSON.stringify(payment("other"));
  const headers = { "x-trace": "1" };
  await api("POST", "/endpoints/shop/sign", { secret, body, headers, url: endpoint.url });
  return app.endpoint({ secret, subscribers: [{ id: "ledger", url: receiver.url }] });
}

async function exerciseKeys() {
  await api("POST", "/keys", { name: "support", role: "read", tenantId: "t1" });
  await api("POST", "/keys", { name: "checkout", role: "run", endpoints: ["shop"] });
  const laptop = { name: "laptop", role: "listen", relay: "laptop" };
  const { id } = await api("POST", "/keys", laptop);
  const { pagination } = await api("GET", "/keys?page[size]=1");
  await api("GET", `/keys?page[after]=${pagination.next}`);
  await api("GET", "/keys/current");
  await api("DELETE", `/keys/${id}`);
}

async function exerciseWaiters(endpoint, receiver) {
  const create = (idempotencyKey) =>
    api("POST", `${endpoint.path}/waiters`, {
      match: { "event.data.object.metadata.orderId": idempotencyKey },
      filter: "event.data.object.amount > 1",
      timeout: "1h",
      tags: ["checkout"],
      idempotencyKey,
      idempotencyKeyTTL: "1d",
      resume: { url: receiver.url },
      checkResume: { url: receiver.url },
      context: { run: 1 },
      lookback: "1m",
    });
  const [paid, abandoned] = [await create("paid"), await create("abandoned")];
  await api("POST", `/waiters/${paid.id}/wait?wait=0s`, {
    resume: { url: receiver.url },
    replaces: { url: receiver.url },
  });
  const group = await api("POST", "/groups", {
    waiters: [paid.id, abandoned.id],
    waitFor: "any",
    rest: "keep",
    resume: { url: receiver.url },
    context: { run: 1 },
    tags: ["checkout"],
    idempotencyKey: "either",
  });
  await api("GET", `/waiters/${group.id}/explain`);
  const after = await endpoint.deliver(payment("paid"));
  await api("GET", `/waiters/${group.id}?wait=1s&ended=0`);
  await api("POST", `${endpoint.path}/waiters`, {
    match: { "event.id": 1 },
    after,
    pick: "latest",
  });
  await api("GET", `/waiters/${paid.id}?wait=1s&peek=true`);
  await api("GET", `/waiters/${abandoned.id}/explain`);
  await pageBothWays(
    `${endpoint.path}/waiters?filter[status]=waiting,resumed&filter[tag]=checkout`,
  );
  await api("POST", `/waiters/${abandoned.id}/cancel`);
  await api("POST", `/waiters/${paid.id}/redeliver`);
  await app.callbackOf(abandoned, ({ status }) => status === "accepted");
  await api("DELETE", `/waiters/${abandoned.id}`);
}

async function exerciseRepairs(endpoint, receiver) {
  const create = () =>
    api("POST", `${endpoint.path}/waiters`, {
      match: { "event.order_id": "ord_1" },
      tags: ["mistyped"],
      resume: { url: receiver.url },
    });
  const [stored, written] = [await create(), await create()];
  const deliveryId = await endpoint.deliver(payment("ord_1"));
  await api("GET", `/waiters/${stored.id}/explain`);
  await api("POST", `/waiters/${stored.id}/resolve`, { deliveryId });
  await api("POST", `/waiters/${written.id}/resolve`, { event: { paid: true } });
  const selection = { tag: "mistyped", dryRun: false };
  const rename = { "event.order_id": "event.data.object.metadata.orderId" };
  await api("POST", `${endpoint.path}/rematch`, { ...selection, rename, since: "1h" });
  await api("POST", `${endpoint.path}/waiters/cancel`, selection);
}

/** One batch stores more deliveries than one request goes through. */
async function exerciseLongRepairs() {
  const { path, url, secret } = await app.endpoint({ source: "tailscale" });
  const { id } = await api("POST", `${path}/waiters`, { match: { "event.order_id": "a1" } });
  const body = JSON.stringify(Array.from({ length: 9_000 }, (_, n) => ({ order: `a1${n || ""}` })));
  const signed = await api("POST", `${path}/sign`, { secret, body, url });
  assert.equal((await fetch(url, { method: "POST", ...signed })).status, 200);
  const lastPage = async (method, route, fields) => {
    let page = await api(method, route, fields);
    do page = await api(method, `${route}?page[after]=${page.pagination.next}`, fields);
    while (page.pagination);
    return page;
  };
  const { rename } = (await lastPage("GET", `/waiters/${id}/explain`)).causes[0].cures[0];
  const preview = await lastPage("POST", `${path}/rematch`, { rename, dryRun: true });
  assert.deepEqual(preview, { waiters: 1, resumed: 1 });
  // A cancel needs 10,000 waiters to give a cursor, so this one is made here.
  const rest = Buffer.from('{"start":0,"end":9}').toString("base64url");
  await api("POST", `${path}/waiters/cancel?page[after]=${rest}`, { tag: "none" });
}

async function exerciseStreams(endpoint, receiver) {
  const { id } = await api("POST", `${endpoint.path}/waiters`, {
    match: { "event.data.object.metadata.orderId": "followed" },
    until: "event.type == 'done'",
    maxEvents: 2,
    resume: { url: receiver.url },
  });
  await times(2, () => endpoint.deliver(payment("followed")));
  await api("GET", `/waiters/${id}/events?after=0&wait=1s&peek=true`);
}

async function exerciseDeliveries(endpoint) {
  const [id] = await times(2, () => endpoint.deliver(payment("other")));
  const during = "filter[from]=2020-01-01T00:00:00Z&filter[to]=2999-01-01T00:00:00Z";
  await app.deliveryWithStatus(id, "succeeded");
  await pageBothWays(`/deliveries?filter[endpoint]=${endpoint.id}&${during}`);
  await api("GET", "/deliveries?filter[status]=succeeded&filter[period]=1h");
  await api("GET", `/deliveries/${id}`);
  const replay = await api("POST", `/deliveries/${id}/replay?targetId=ledger`);
  await app.deliveryWithStatus(replay.deliveryId, "succeeded");
  // The cursor to the first callback on.
  await api("POST", `/deliveries/${id}/redeliver?page[after]=MA`);
  await api("GET", `/deliveries/${replay.deliveryId}/erasure`);
  await api("DELETE", `/deliveries/${replay.deliveryId}?cancelCallbacks=true`);
  await api("GET", `${endpoint.path}/stats`);
}

async function exerciseSearch({ id: endpoint }) {
  await pageBothWays(`/search?q=EVT_&filter[endpoint]=${endpoint}`);
  await api("GET", "/search?q=evt_&filter[tenantId]=nobody");
  await api("GET", "/deliveries?filter[where]=event.id != null");
  // The cursor to the first endpoint on.
  await api("POST", "/erasures?page[after]=IiI", { value: 7, endpoint, tenantId: "nobody" });
  await api("POST", "/erasures", { filter: "event.id != null", dryRun: true });
}

async function exerciseCallbacks({ id: endpoint }, { url: destination }) {
  const { pagination } = await api("GET", "/endpoints?page[size]=1");
  const query = `filter[endpoint]=${endpoint}&filter[destination]=${destination}`;
  await pageBothWays(`/callbacks?${query}&filter[status]=pending,accepted`);
  await api(
    "POST",
    `/callbacks/redeliver?${query}&filter[status]=failed&page[after]=${pagination.next}`,
  );
  for (const change of ["redeliver", "cancel"]) {
    await api("POST", `/callbacks/${change}?dryRun=true`, { dryRun: true, endpoint });
  }
  await api("POST", "/callbacks/redeliver", { status: "failed", endpoint, destination });
  await api(
    "POST",
    `/callbacks/cancel?${query}&filter[status]=failed&page[after]=${pagination.next}`,
  );
  await api("POST", "/callbacks/cancel", { status: "failed", endpoint, destination });
}

async function exerciseTenants() {
  const tenantId = "t2";
  const ofTenant = `filter[tenantId]=${tenantId}`;
  for (const id of ["eu", "us"]) {
    await api("PUT", `/endpoints/${id}`, { source: "stripe", tenantId });
    await api("POST", `/endpoints/${id}/waiters`, { match: { "event.id": 1 }, tags: ["idle"] });
  }
  await pageBothWays(
    `/waiters?${ofTenant}&filter[endpoint]=eu,us&filter[status]=waiting&filter[tag]=idle`,
  );
  const overview = `/overview?${ofTenant}&filter[health]=trouble&filter[name]=stripe&page[size]=1`;
  const first = await api("GET", overview);
  const second = await api("GET", `${overview}&page[after]=${first.pagination.next}`);
  const shown = [first, second].map(({ data: [row] }) => row.endpoint.declaredId);
  assert.deepEqual(shown, ["eu", "us"]);
  for (const list of ["/endpoints", "/endpoints/eu/waiters", "/deliveries", "/callbacks"]) {
    await api("GET", `${list}?${ofTenant}`);
  }
  for (const change of ["redeliver", "cancel"]) {
    await api("POST", `/callbacks/${change}?${ofTenant}`);
    await api("POST", `/callbacks/${change}`, { tenantId });
  }
  for (const prefix of ["", API_PREFIX]) await call("GET", `${prefix}/metrics?${ofTenant}`);
}

async function exerciseSecrets() {
  const overlap = { previousSecretTtlSeconds: 60 };
  await api("PUT", "/endpoints/github", { source: "github" });
  await api("PUT", "/endpoints/github/secret", { secret: newKey(), ...overlap });
  await api("POST", "/endpoints/github/rotate-secret", overlap);
  const notion = await api("PUT", "/endpoints/notion", { source: "notion" });
  const offer = JSON.stringify({ verification_token: `secret_${newKey()}` });
  await fetch(notion.url, { method: "POST", body: offer });
  await api("POST", "/endpoints/notion/confirm-secret");
}

async function exerciseIngest() {
  const source = { scheme: "shared-secret", placement: "bearer" };
  const bearer = await api("PUT", "/endpoints/bearer", { source, secret: worker.apiKey });
  await call("POST", bearer.url, { id: 1 });
  const whatsapp = await api("PUT", "/endpoints/whatsapp", {
    source: { preset: "whatsapp", verifyToken: "token" },
    secret: newKey(),
  });
  await call("GET", `${whatsapp.url}?hub.mode=subscribe&hub.verify_token=token&hub.challenge=1`);
}

async function exerciseApproval() {
  await api("PUT", "/endpoints/gate", { source: "approval" });
  const approval = { title: "Ship?", description: "It is ready.", choices: ["yes"], comment: true };
  const { id, url } = await api("POST", "/endpoints/gate/waiters", { approval });
  await api("GET", `/waiters/${id}/explain`);
  await call("GET", url);
  const form = { method: "POST", body: new URLSearchParams("choice=yes&comment=Go") };
  const answered = await readResponse(await fetch(url, { ...form, redirect: "manual" }));
  exercised.add(assertDocumented({ method: "POST", url: new URL(url) }, answered).operationId);
  const { result } = await api("GET", `/waiters/${id}`);
  assertFits({ $ref: "#/components/schemas/Decision" }, result.output.event, "The decision");
}

async function exerciseService() {
  await api("GET", "/orchestrators");
  await api("POST", "/orchestrators/app/probe");
  const { pagination } = await api("GET", "/endpoints?page[size]=1");
  await api("GET", `/endpoints?page[after]=${pagination.next}`);
  const { key } = await api("POST", `/keys/reseal?page[after]=${pagination.next}`);
  await api("POST", `/keys/reseal?key=${key}`);
  for (const prefix of ["", API_PREFIX]) {
    await call("GET", `${prefix}/metrics?filter[endpoint]=shop`);
    await call("GET", `${prefix}/openapi.json`);
  }
  for (const path of ["/", "/health", "/dashboard", "/dashboard/app.js", "/dashboard/app.css"]) {
    await call("GET", path);
  }
  await api("DELETE", "/endpoints/shop");
}

test("every documented operation, parameter and field works as documented", async () => {
  const receiver = await app.receiver();
  const endpoint = await exerciseEndpoint(receiver);
  await exerciseWaiters(endpoint, receiver);
  await exerciseRepairs(endpoint, receiver);
  await exerciseLongRepairs();
  await exerciseStreams(endpoint, receiver);
  await exerciseDeliveries(endpoint);
  await exerciseSearch(endpoint);
  await exerciseCallbacks(endpoint, receiver);
  await exerciseTenants();
  await exerciseSecrets();
  await exerciseIngest();
  await exerciseApproval();
  await exerciseKeys();
  await exerciseService();
  for (const request of receiver.requests) app.verified(request);

  const documented = operations.flatMap((operation) => [
    operation.operationId,
    ...operation.queryNames.map((name) => `${operation.operationId}?${name}`),
    ...fieldsOf(operation).map((name) => `${operation.operationId}.${name}`),
  ]);
  assert.deepEqual(
    documented.filter((each) => !exercised.has(each)),
    [],
  );
});

test("the route table holds the documented routes and no others", () => {
  const table = readFileSync(new URL("../../src/edge/api/table.rs", import.meta.url), "utf8");
  const name = (method, path) => `${method} ${path.replace(/\{\w+\}/g, "{}")}`;
  const served = [...table.matchAll(/\(\s*"([A-Z]+)",\s*"(\/[^"]*)"/g)].map(([, method, path]) =>
    name(method, API_PREFIX + path),
  );
  const documented = apiOperations.map(({ method, path }) => name(method, path));
  assert.deepEqual(served.sort(), documented.sort());
});

test("the Worker serves the description without a key", async () => {
  assert.deepEqual(await (await fetch(`${worker.url}/openapi.json`)).json(), document);
});

test("an undocumented method or path is refused in the error shape", async () => {
  for (const path of new Set(apiOperations.map((operation) => operation.path))) {
    const allowed = apiOperations.filter((each) => each.path === path).map((each) => each.method);
    for (const method of ["GET", "PUT", "POST", "PATCH", "DELETE", "PURGE"]) {
      if (allowed.includes(method)) continue;
      assertError(await worker.api(method, withAnyIds(path)), 405, "method_not_allowed");
    }
  }
  assertError(await worker.api("GET", "/nothing"), 404, "not_found");
  assertError(await readResponse(await fetch(`${worker.url}/nothing`)), 404, "not_found");
});

test("an id is one whole segment of a path, and a slash at the end is ignored", async () => {
  for (const path of [
    "/endpoints//stats",
    "/endpoints/x/y/stats",
    "/waiters//explain",
    "/endpointsx",
  ]) {
    assertError(await worker.api("GET", path), 404, "not_found", "No such route");
  }
  const escaped = await worker.api("GET", "/endpoints/no%3Aone/stats/");
  assertError(escaped, 404, "webhook_endpoint_not_found", "no:one");
});

test("refusing an unknown parameter, each operation lists just the documented ones", async () => {
  for (const { method, path, queryNames } of apiOperations) {
    const response = await app.api(method, `${withAnyIds(path)}?colour=red`);
    assertError(response, 400, "invalid_request", "colour");
    const [, known] = response.body.error.match(/takes (.*)/);
    const names = known === "none" ? [] : known.split(", ");
    assert.deepEqual(names.sort(), queryNames.toSorted(), `${method} ${path}`);
  }
});

test("refusing an unknown field, each operation lists just the documented ones", async () => {
  await app.endpoint({}, "x");
  for (const operation of apiOperations.filter(({ method }) => method !== "GET")) {
    const { method, path } = operation;
    const response = await app.api(method, withAnyIds(path), { colour: "red" });
    assertError(response, 400, "invalid_request", "colour");
    const names = [...response.body.error.matchAll(/`(\w+)`/g)].map(([, name]) => name);
    assert.deepEqual(names.sort(), ["colour", ...fieldsOf(operation)].sort(), `${method} ${path}`);
  }
  await app.delete("/endpoints/x");
});

test("each key opens the operations that document it and no others", async () => {
  const readKey = (await api("POST", "/keys", { name: "support", role: "read" })).key;
  for (const { method, path, security = document.security } of apiOperations) {
    const opens = async (key) =>
      (await app.api(method, withAnyIds(path), undefined, { key })).status !== 401;
    const isForRuns = security.some((scheme) => "waiterKey" in scheme);
    assert.equal(await opens(worker.vars.HOOKWAIT_WAITER_KEY), isForRuns, `${method} ${path}`);
    const isForReaders = security.some((scheme) => "readKey" in scheme);
    assert.equal(await opens(readKey), isForReaders, `${method} ${path}`);
    assert.equal(await opens(null), false, `${method} ${path}`);
    assert.equal(await opens(newKey()), false, `${method} ${path}`);
  }
});

test("the check itself notices an added, a missing and a retyped field", async () => {
  const schema = { $ref: "#/components/schemas/CreatedWaiter" };
  const waiter = await (await app.endpoint()).create();
  assertFits(schema, waiter, "A real waiter");
  for (const change of [{ extra: 1 }, { isCached: undefined }, { expiresAt: "soon" }]) {
    assert.throws(() => assertFits(schema, { ...waiter, ...change }, "It"), /departs/);
  }
});
