/**
 * How to call each operation. A function makes whatever its call uses up, and gives the values in
 * its path, and any `url`, `query`, `body`, `headers` and expected `status`.
 */

import { hash, randomUUID } from "node:crypto";
import { newOrders, SECRET } from "../../events.mjs";
import { sample } from "./samples.mjs";
import {
  deliver,
  endedStream,
  endedWaiters,
  IDLE_RELAY,
  liveWaiters,
  TENANT,
  waitingFor,
} from "./scenes.mjs";

const fingerprint = (key) => hash("sha256", `hookwait fingerprint ${key}`).slice(0, 16);
const plain = () => ({});
const dryRun = () => ({ query: { dryRun: true } });
const oldestWaiter = ({ history }) => ({ waiter: history.oldest.ids[0] });
const oldestDelivery = ({ history }) => ({ delivery: history.oldest.deliveries[0] });
const newKey = () => ({ body: { name: randomUUID(), role: "read" } });
const lookingBack = ({ history }) => ({
  body: waitingFor(history.oldest.refs[0], { lookback: "1h" }),
});
const newWaiter =
  (call) =>
  async ({ hookwait }) => ({ waiter: (await liveWaiters(hookwait, 1)).ids[0], ...call });

/** Makes an endpoint afresh, for a call that would spoil the one that holds the records. */
const spare =
  (definition, next) =>
  async ({ hookwait }) => {
    const path = "/endpoints/spare";
    const { data } = await hookwait.api("GET", "/overview?filter[name]=spare");
    if (data.length > 0) await hookwait.api("DELETE", path);
    const { url } = await hookwait.api("PUT", path, definition);
    return { endpoint: "spare", ...(await next?.({ hookwait, path, url })) };
  };
const GITHUB = { source: "github", secret: SECRET };

const approval = (call) =>
  spare({ source: "approval" }, async ({ hookwait, path }) => {
    const body = { approval: { title: "Refund order 81?", choices: ["Yes", "No"] } };
    return { url: (await hookwait.api("POST", `${path}/waiters`, body)).url, ...call };
  });

async function audited({ hookwait }) {
  const [{ json }] = await deliver(hookwait, [{ ...sample(0, "audited"), audit: true }]);
  return { delivery: json.deliveryId };
}

export const OPERATIONS = {
  getRoot: () => ({ status: 302 }),
  getHealth: plain,
  getDescription: plain,
  getApiDescription: plain,
  getDashboard: plain,
  getDashboardStyles: plain,
  getDashboardScript: plain,
  getMetrics: plain,
  getApiMetrics: plain,
  getOverview: plain,

  listEndpoints: plain,
  getEndpoint: plain,
  getStats: plain,
  putEndpoint: spare(GITHUB, () => ({ body: { ...GITHUB, metadata: { team: "billing" } } })),
  patchEndpoint: () => ({ body: { externalRef: randomUUID() } }),
  deleteEndpoint: spare(GITHUB),
  disableEndpoint: spare(GITHUB),
  enableEndpoint: plain,
  setSecret: () => ({ body: { secret: SECRET } }),
  rotateSecret: spare(GITHUB, () => ({ body: {} })),
  confirmSecret: spare({ source: "notion" }, async ({ url }) => {
    const body = JSON.stringify({ verification_token: `secret_${randomUUID()}` });
    await (await fetch(url, { method: "POST", body })).text();
  }),
  signTestEvent: () => ({ body: { secret: SECRET, body: JSON.stringify(sample(0, "test")) } }),

  ingestHandshake: ({ hookwait }) => ({ url: hookwait.ingestUrl }),
  ingest: ({ hookwait }) =>
    hookwait.api("POST", `${hookwait.endpoint}/sign`, {
      secret: SECRET,
      body: JSON.stringify(sample(0, "unwanted")),
    }),
  getApprovalPage: approval(),
  answerApproval: approval({
    headers: { "content-type": "application/x-www-form-urlencoded" },
    body: "choice=Yes",
    status: 303,
  }),

  createWaiter: () => ({ body: waitingFor(newOrders(1)[0], { idempotencyKey: randomUUID() }) }),
  createGroup: async ({ hookwait }) => ({
    body: { waiters: (await liveWaiters(hookwait, 3)).ids, waitFor: "any" },
  }),
  listWaiters: plain,
  listAllWaiters: plain,
  getWaiter: oldestWaiter,
  explainWaiter: ({ history }) => ({ waiter: history.live.ids[0] }),
  async listStreamEvents({ hookwait }) {
    return { waiter: (await endedStream(hookwait, 3)).id };
  },
  attachTarget: newWaiter({ body: { resume: { relay: IDLE_RELAY } } }),
  cancelWaiter: newWaiter(),
  resolveWaiter: newWaiter({ body: { event: { by: "hand" } } }),
  redeliverWaiter: oldestWaiter,
  eraseWaiter: async ({ hookwait }) => ({ waiter: (await endedWaiters(hookwait, 1)).ids[0] }),
  async cancelWaiters({ hookwait }) {
    await liveWaiters(hookwait, 3, { tags: "doomed" });
    return { body: { tag: "doomed" } };
  },
  rematchWaiters: () => ({
    body: { rename: { "event.ref": "event.id" }, since: "1h", dryRun: true },
  }),

  listDeliveries: plain,
  getDelivery: oldestDelivery,
  previewErasure: oldestDelivery,
  redeliverDelivery: audited,
  replayDelivery: oldestDelivery,
  eraseDelivery: async (scene) => ({ ...(await audited(scene)), query: { cancelCallbacks: true } }),
  search: ({ history }) => ({ query: { q: history.oldest.refs[0] }, mustFind: true }),
  eraseMatching: async ({ hookwait }) => ({
    body: { value: (await endedWaiters(hookwait, 1)).refs[0] },
  }),

  listCallbacks: plain,
  cancelCallbacks: dryRun,
  redeliverCallbacks: dryRun,

  listOrchestrators: plain,
  probeOrchestrator: () => ({ orchestrator: "app" }),

  listKeys: plain,
  getCurrentKey: plain,
  createKey: newKey,
  deleteKey: async ({ hookwait }) => ({
    key: (await hookwait.api("POST", "/keys", newKey().body)).id,
  }),
  reseal: ({ hookwait }) => ({ query: { key: fingerprint(hookwait.vars.HOOKWAIT_MASTER_KEY) } }),
};

/** Other uses of an operation, which do different work. */
export const variants = {
  createWaiter: { "with `lookback`": lookingBack },
  search: {
    "for a word in many events": () => ({ query: { q: "octocat" }, mustFind: true }),
    "for a phrase in none": () => ({ query: { q: "Größe: keine" } }),
  },
  eraseMatching: {
    "by a filter": () => ({ body: { filter: "event.sender.id < 0", dryRun: true } }),
  },
};

/** A value for each filter that finds something: where it can, only the oldest record. */
export function filterValues({ hookwait, history, destination }, operationId) {
  const status = { listDeliveries: "unmatched", listWaiters: "waiting", listAllWaiters: "resumed" };
  return {
    endpoint: hookwait.endpoint.split("/").at(-1),
    tenantId: TENANT,
    status: status[operationId] ?? "pending",
    destination:
      operationId === "listCallbacks" ? new URL(destination.url).origin : `relay:${IDLE_RELAY}`,
    tag: "rare",
    where: `event.ref == '${history.oldest.refs[0]}'`,
    period: "1h",
    from: new Date(Date.now() - 3_600_000).toISOString(),
    to: new Date().toISOString(),
    name: "shop",
    health: "trouble",
  };
}
