/** Timing one piece of work at a small size, and at 10 and 100 times that. */

import { setTimeout as sleep } from "node:timers/promises";
import { options } from "../../options.mjs";
import { isRunning } from "../../processes.mjs";
import { number } from "../../report.mjs";
import { logRun, medianOf } from "../../statistics.mjs";

export const SCALES = [1, 10, 100];

/** How many times more CPU time ten times the size may take, with room for noise. */
export const FLAT = 3;
export const LINEAR = 20;

const MOST_RUNS = options.quick ? 1 : 7;
/** No further run starts once the work and its set-up have taken this long. */
const ENOUGH_MS = 120;
const LONGEST_BUSY_MS = 10_000;

/** The server's CPU time, once it has finished what a request left it to do. */
export const serverCpu = (server) => async () => {
  const deadline = performance.now() + LONGEST_BUSY_MS;
  while (isRunning(server.pid) && performance.now() < deadline) await sleep(1);
  return server.cpuMs();
};

export class Growth {
  #cpuMs;
  #works = new Map();

  /** `cpuMs` reads the clock of whatever is measured. Only `add` works without it. */
  constructor(cpuMs) {
    this.#cpuMs = cpuMs;
  }

  /**
   * `prepare` is not timed, and gives the function that is. `size` is a count and its unit.
   * The smallest size is first run to warm up.
   */
  async time(work, size, limit, prepare) {
    const run = async () => this.#measure(await prepare());
    if (!this.#works.has(work)) await repeated(run);
    const runs = await repeated(run);
    this.add(work, size, limit, { ms: medianOf(runs, "ms"), cpuMs: medianOf(runs, "cpuMs") });
  }

  /** For work that can be done only once. */
  async timeOnce(work, size, limit, act) {
    this.add(work, size, limit, await this.#measure(act));
  }

  async #measure(act) {
    const [before, started] = [await this.#cpuMs(), performance.now()];
    await act();
    const ms = performance.now() - started;
    return { ms, cpuMs: (await this.#cpuMs()) - before };
  }

  /** For work that has timed itself. */
  add(work, [count, unit], limit, figures) {
    if (!this.#works.has(work)) this.#works.set(work, { unit, limit, points: [] });
    this.#works.get(work).points.push({ count, ...figures });
    logRun(`${work}, ${number(count)} ${unit}:`, figures);
  }

  /** Growth is judged from the middle size to the largest, where fixed costs hide the least. */
  results() {
    return [...this.#works].map(([work, { unit, limit, points }]) => {
      const each = (figure) => points.map((point) => number(point[figure])).join(" / ");
      const growth = points.at(-1).cpuMs / points.at(-2).cpuMs;
      return {
        work: `${work}: ${each("count")} ${unit}`,
        measured: `${each("cpuMs")} ms of CPU time, growing **${growth.toFixed(1)}** times. The largest takes ${number(points.at(-1).ms)} ms`,
        ...(!Number.isNaN(growth) && { target: `at most ${limit} times`, isMet: growth <= limit }),
      };
    });
  }
}

async function repeated(run) {
  const [runs, until] = [[], performance.now() + ENOUGH_MS];
  do runs.push(await run());
  while (runs.length < MOST_RUNS && performance.now() < until);
  return runs;
}
