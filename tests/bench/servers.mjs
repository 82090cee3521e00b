/** The two things that are measured: hookwait with one Stripe endpoint, and the floor. */

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { Webhook } from "standardwebhooks";
import { eventually } from "../e2e/support/eventually.mjs";
import { INVOICE, matchFor, orderOf, SECRET } from "./events.mjs";
import { headersOf, request } from "./http.mjs";
import { send } from "./load.mjs";
import { BUILD } from "./options.mjs";
import { Workerd } from "./workerd.mjs";

const filesOf = (build) => ["index.js", "index_bg.wasm"].map((file) => join(build, file));

export const BUILD_FILES = filesOf(BUILD);

const API_PREFIX = "/api/v1/webhooks";
const KEY = randomBytes(24).toString("hex");
export const CALLBACK_SECRET = `whsec_${randomBytes(32).toString("base64")}`;
const AUTHORIZATION = { authorization: `Bearer ${KEY}` };
const VARS = {
  HOOKWAIT_API_KEY: KEY,
  HOOKWAIT_MASTER_KEY: `master-${KEY}`,
  HOOKWAIT_ID_KEY: `id-${KEY}`,
  HOOKWAIT_CALLBACK_SECRET: CALLBACK_SECRET,
  ALLOW_LOOPBACK_CALLBACKS: "true",
  WEBHOOK_INGEST_MAX_PER_SECOND: "1000000",
  WEBHOOK_WAITER_MAX_PER_ENDPOINT: "2000000",
  WEBHOOK_WAITER_MAX_PER_ENVIRONMENT: "2000000",
};

const workerFile = (name) => join(import.meta.dirname, "workers", name);
const METER = [
  workerFile("meter.mjs"),
  join(import.meta.dirname, "../../dist/testing/worker/clock.js"),
];

class Server extends Workerd {
  #deliveryIds = new Set();

  /** Sends signed events. A duplicate would be answered with its first copy's id. */
  async deliver(requests, pace) {
    const answers = await send(this.port, requests, pace);
    for (const { json } of answers) {
      assert(json.received && json.deliveryId, `Not accepted: ${JSON.stringify(json)}`);
      assert(!this.#deliveryIds.has(json.deliveryId), "An event was taken for a duplicate");
      this.#deliveryIds.add(json.deliveryId);
    }
    return answers;
  }

  get delivered() {
    return this.#deliveryIds.size;
  }
}

export class Floor extends Server {
  constructor({ callbackUrl = "" } = {}) {
    super([workerFile("floor.mjs")], { SECRET, CALLBACK_URL: callbackUrl });
  }

  get ingestUrl() {
    return `${this.url}/ingest`;
  }
}

export class Hookwait extends Server {
  apiKey = KEY;
  #endpoints = 0;

  /** `metered` puts workers/meter.mjs around the build. */
  constructor({ vars, metered, build = BUILD } = {}) {
    super([...(metered ? METER : []), ...filesOf(build)], { ...VARS, ...vars });
  }

  /** Makes a new endpoint, and sets `endpoint` to its path. The other methods use it from then on. */
  async declare(definition) {
    this.endpoint = `/endpoints/shop-${++this.#endpoints}`;
    const body = { source: "stripe", secret: SECRET, ...definition };
    this.ingestUrl = (await this.api("PUT", this.endpoint, body)).url;
  }

  stats() {
    return this.api("GET", `${this.endpoint}/stats`);
  }

  /** A request to the API, for `send`. */
  request(method, path, body) {
    return request(method, this.url + API_PREFIX + path, AUTHORIZATION, JSON.stringify(body));
  }

  createRequest(body) {
    return this.request("POST", `${this.endpoint}/waiters`, body);
  }

  async api(method, path, body) {
    return JSON.parse(await this.call(method, path, body));
  }

  /** Gives the text of an answer, which must be a 200. */
  async call(method, path, body) {
    const init = { method, headers: AUTHORIZATION, body: JSON.stringify(body) };
    const response = await fetch(this.url + API_PREFIX + path, init);
    const text = await response.text();
    assert.equal(response.status, 200, text);
    return text;
  }

  async meter(action) {
    return (await fetch(`${this.url}/meter/${action}`)).json();
  }

  /** Takes bodies from `waiterFor`, and gives the new waiters' ids. */
  async createWaiters(bodies) {
    const requests = bodies.map((body) => this.createRequest(body));
    return (await send(this.port, requests)).map(({ json }) => {
      assert(json.status === "waiting" && !json.isCached, `Not new: ${JSON.stringify(json)}`);
      return json.id;
    });
  }

  /** Resolves once every callback is recorded as accepted. */
  async callbacksAccepted() {
    const unaccepted = () => this.api("GET", "/callbacks?status=pending,failed&page[size]=1");
    await eventually(async () => (await unaccepted()).data.length === 0);
  }
}

export async function startFloor(options) {
  const floor = new Floor(options);
  await floor.start();
  return floor;
}

export async function startHookwait({ definition, ...options } = {}) {
  const hookwait = new Hookwait(options);
  await hookwait.start();
  await hookwait.declare(definition);
  return hookwait;
}

/** The part of an endpoint's definition that sends every invoice to this destination. */
export const invoicesTo = ({ url }) => ({
  subscribers: [{ id: "ledger", filter: `event.type == '${INVOICE}'`, url }],
});

export const keyFor = (order) => `payment-${order}`;

export function waiterFor(order, resume, { shape, key = keyFor(order) } = {}) {
  return { match: matchFor(order, shape), idempotencyKey: key, resume };
}

/**
 * Checks that the callbacks are signed, and resume each of `waiterIds` once, with the event of
 * the order at the same index. Gives each waiter's callback.
 */
export function checkCallbacks(callbacks, waiterIds, orders) {
  const verifier = new Webhook(CALLBACK_SECRET);
  const byWaiter = new Map();
  for (const callback of callbacks) {
    const body = verifier.verify(callback.body.toString(), headersOf(callback));
    assert.equal(body.type, "waiter.resumed");
    for (const { waiterId } of body.waiters ?? [body]) {
      assert(!byWaiter.has(waiterId), "A waiter was called twice");
      byWaiter.set(waiterId, { at: callback.at, order: orderOf(body.output.event) });
    }
  }
  assert.equal(byWaiter.size, waiterIds.length, "The wrong number of waiters was called");
  return waiterIds.map((id, index) => {
    assert.equal(byWaiter.get(id)?.order, orders[index], "A waiter did not get its own event");
    return byWaiter.get(id);
  });
}
