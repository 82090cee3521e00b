/** Resuming waiters, beside the same job done with an engine's own waits and no hookwait. */

import { join } from "node:path";
import { freePort } from "../../e2e/support/index.mjs";
import { startPostgres } from "../../engines/support/postgres.mjs";
import { startServer } from "../../engines/support/process.mjs";
import { startRestate } from "../../engines/support/restate-server.mjs";
import { afterRow } from "../cleanup.mjs";
import { startDestination } from "../destination.mjs";
import { newOrders, signedEvents } from "../events.mjs";
import { post } from "../http.mjs";
import { elapsedMs, send } from "../load.mjs";
import { rounds, sized } from "../options.mjs";
import { cpuMsOnceQuiet } from "../processes.mjs";
import { number, rateResult, slowdownResult } from "../report.mjs";
import { CALLBACK_SECRET, checkCallbacks, startHookwait, waiterFor } from "../servers.mjs";
import { compare, interleave, medianOf } from "../statistics.mjs";

/** Every run stays in memory while it waits, and none has to be replayed. */
const EVENTS = sized(900);
const WARM_UPS = 4;
const PACE = { connections: 64 };
const TARGET_RATIO = 3;

export async function peers() {
  const receiver = await startDestination();
  const runs = await interleave(
    rounds(9),
    {
      hookwait: timed(await hookwaitSide(receiver), receiver),
      Restate: timed(await restateSide(receiver), receiver),
      DBOS: timed(await dbosSide(receiver), receiver),
    },
    WARM_UPS,
  );
  const rateOf = (name) => medianOf(runs[name], "rate");
  const faster = rateOf("Restate") > rateOf("DBOS") ? "Restate" : "DBOS";
  const against = (figure) => compare(runs.hookwait, runs[faster], figure);
  return [
    ...Object.keys(runs).map((name) => ({
      work: `2 KB events at ${PACE.connections} connections, until the receiver is told: ${name}`,
      measured: `${number(rateOf(name))} a second, and ${number(medianOf(runs[name], "cpuMs"))} ms of CPU time for each`,
    })),
    rateResult("The same, against the faster peer", against("rate"), faster, TARGET_RATIO),
    slowdownResult("The same: CPU time for each", against("cpuMs"), faster),
  ];
}

/** The clock stops when the receiver has been told. CPU time counts on, until the side is quiet. */
function timed(side, receiver) {
  return async () => {
    const orders = newOrders(EVENTS);
    const ids = await side.waitFor(orders);
    const requests = signedEvents(side.url, orders);
    const cpuBefore = await cpuMsOnceQuiet(side.pids);
    const answers = await side.deliver(requests);
    const callbacks = await receiver.take(EVENTS);
    const cpuMs = ((await cpuMsOnceQuiet(side.pids)) - cpuBefore) / EVENTS;
    checkCallbacks(callbacks, ids, orders);
    return { rate: (1000 * EVENTS) / elapsedMs(answers, callbacks), cpuMs };
  };
}

async function hookwaitSide({ url }) {
  const hookwait = await startHookwait();
  return {
    url: hookwait.ingestUrl,
    pids: [hookwait.pid],
    waitFor: (orders) => hookwait.createWaiters(orders.map((order) => waiterFor(order, { url }))),
    deliver: (requests) => hookwait.deliver(requests, PACE),
  };
}

/** On a small machine, one partition is faster than the default number. */
async function restateSide(receiver) {
  const server = await startRestate({
    RESTATE_LOG_FILTER: "warn",
    RESTATE_DEFAULT_NUM_PARTITIONS: "1",
  });
  const env = { ADMIN: server.admin, INGRESS: server.ingress, RESTATE_LOGGING: "WARN" };
  return appSide("restate.mjs", server, env, receiver);
}

async function dbosSide(receiver) {
  const server = await startPostgres();
  return appSide("dbos.mjs", server, { DATABASE_URL: server.url() }, receiver);
}

/** The engine's `server`, and a Node process that has the route and runs the workflows. */
async function appSide(file, server, settings, receiver) {
  afterRow(() => server.stop());
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const app = await startServer(
    process.execPath,
    [join(import.meta.dirname, "../peers", file)],
    {
      NODE_ENV: "production",
      PORT: port,
      RECEIVER_URL: receiver.url,
      CALLBACK_SECRET,
      ...settings,
    },
    async () => (await fetch(`${url}/health`)).ok,
  );
  afterRow(() => app.stop());
  return {
    url: `${url}/stripe`,
    pids: [server.pid, app.pid],
    async waitFor(orders) {
      const starts = orders.map((order) => post(`${url}/start`, {}, JSON.stringify({ order })));
      await send(port, starts, PACE);
      return orders;
    },
    deliver: (requests) => send(port, requests, PACE),
  };
}
