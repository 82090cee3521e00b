/** How long other requests to an endpoint wait while it does something large. */

import { newOrders, signedEvents } from "./events.mjs";
import { sendUntil } from "./load.mjs";
import { profiled } from "./profile.mjs";
import { duration } from "./report.mjs";
import { logRun, median } from "./statistics.mjs";

const TARGET_MS = 250;

const longest = (times) => times.reduce((most, ms) => Math.max(most, ms));

/** Sends an endpoint one small request after another: by default, a delivery that nothing wants. */
export class Bystander {
  constructor(hookwait, next = () => signedEvents(hookwait.ingestUrl, newOrders(1))[0]) {
    this.hookwait = hookwait;
    this.next = next;
  }

  /** Gives the longest wait during `work`, the most CPU time in any wait, and how long `work` took. */
  async during(name, work) {
    const done = new AbortController();
    const started = performance.now();
    const [answers] = await profiled(name, this.hookwait, () =>
      Promise.all([
        sendUntil(this.hookwait, this.next, done.signal),
        work().finally(() => done.abort()),
      ]),
    );
    const waits = answers.map(({ sentAt, at }) => at - sentAt);
    const figures = {
      longestMs: longest(waits),
      cpuMs: longest(answers.map(({ cpuMs }) => cpuMs)),
      medianMs: median(waits),
      tookMs: performance.now() - started,
    };
    logRun(name, { ...figures, requests: waits.length });
    return figures;
  }
}

/** `figures` is from `during`. `work` names what it timed, if that is worth showing. */
export function waitResult(label, { longestMs, cpuMs, tookMs }, work) {
  const cpu = Number.isNaN(cpuMs) ? "" : ` (${duration(cpuMs)} of CPU)`;
  return {
    work: label,
    measured: `**${duration(longestMs)}**${cpu}${work ? `. ${work} took ${duration(tookMs)}` : ""}`,
    target: `at most ${duration(TARGET_MS)}`,
    isMet: longestMs <= TARGET_MS,
  };
}
