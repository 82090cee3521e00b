/** Callbacks through a relay: the server, `hookwait listen` and a receiver, each a process of its own. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { afterRow } from "../cleanup.mjs";
import { startDestination } from "../destination.mjs";
import { newOrders, signedEvents } from "../events.mjs";
import { elapsedMs } from "../load.mjs";
import { ROOT, rounds, sized } from "../options.mjs";
import { number, timeResult } from "../report.mjs";
import { checkCallbacks, startHookwait, waiterFor } from "../servers.mjs";
import { highestOf, logRun, medianOf } from "../statistics.mjs";
import { cpuMsOf } from "../workerd.mjs";

const CALLBACKS = sized(10_000);
const LIVE_CALLBACKS = sized(2_000);
const TARGET_RATE = 1_000;
const RESUME = { relay: "laptop" };

export async function relay() {
  const destination = await startDestination();
  const hookwait = await startHookwait();

  /** Makes waiters, each for an order of its own, and gives the deliveries that resume them. */
  async function prepare(count) {
    const orders = newOrders(count);
    const ids = await hookwait.createWaiters(orders.map((order) => waiterFor(order, RESUME)));
    const arrivals = async () => {
      const callbacks = await destination.take(count);
      await hookwait.callbacksAccepted();
      checkCallbacks(callbacks, ids, orders);
      return callbacks;
    };
    return { events: signedEvents(hookwait.ingestUrl, orders), arrivals };
  }

  const runs = [];
  for (let round = 0; round < rounds(3); round++) {
    // A backlog times the relay alone. Live traffic shares the cores with ingest.
    const backlog = await prepare(CALLBACKS);
    await hookwait.deliver(backlog.events);
    const serverMs = hookwait.cpuMs();
    const listener = await startListener(hookwait, destination);
    const listenerMs = cpuMsOf(listener.pid);
    const caughtUp = await backlog.arrivals();
    const cpu = {
      serverCpuMs: (hookwait.cpuMs() - serverMs) / CALLBACKS,
      listenerCpuMs: (cpuMsOf(listener.pid) - listenerMs) / CALLBACKS,
    };

    const live = await prepare(LIVE_CALLBACKS);
    const answers = await hookwait.deliver(live.events);
    runs.push({
      firstMs: Math.max(0, caughtUp[0].at - listener.connectedAt),
      rate: perSecond(CALLBACKS, caughtUp.at(-1).at - listener.connectedAt),
      liveRate: perSecond(LIVE_CALLBACKS, elapsedMs(answers, await live.arrivals())),
      ...cpu,
    });
    logRun("relay", runs.at(-1));
    await listener.stop();
  }

  const rate = medianOf(runs, "rate");
  return [
    {
      work: `${number(CALLBACKS)} waiting 2 KB callbacks, through \`hookwait listen\``,
      measured: `**${number(rate)}** a second`,
      target: `at least ${number(TARGET_RATE)}`,
      isMet: rate >= TARGET_RATE,
    },
    timeResult("The same: from connecting to the first", highestOf(runs, "firstMs"), 2),
    {
      work: "Deliveries that each resume one waiter, relayed callback included",
      measured: `${number(medianOf(runs, "liveRate"))} a second`,
    },
  ];
}

const perSecond = (count, ms) => count / (ms / 1_000);

/** Its lines go to a pipe, so that the cost of printing them counts. */
async function startListener(hookwait, destination) {
  const args = ["listen", RESUME.relay, "--forward-to", destination.url];
  const env = { ...process.env, HOOKWAIT_URL: hookwait.url, HOOKWAIT_API_KEY: hookwait.apiKey };
  const child = spawn(process.execPath, [join(ROOT, "client/cli/main.ts"), ...args], { env });
  const closed = once(child, "close");
  afterRow(() => child.kill("SIGKILL"));
  child.stdout.resume();
  const [line] = await once(child.stderr.setEncoding("utf8"), "data");
  if (!line.startsWith("Listening")) throw new Error(line);
  return { pid: child.pid, connectedAt: performance.now(), stop: () => child.kill() && closed };
}
