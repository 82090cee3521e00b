/** The CPU time of whole processes. Only Linux says: elsewhere it is NaN. */

import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const TICK_MS = 10;
const QUIET_MS = 150;
const MOST_LOOKS = 100;

/** Of every thread of these processes and of their children, living or ended. */
export function totalCpuMs(pids) {
  if (process.platform !== "linux") return Number.NaN;
  const all = readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) ? statusOf(name) : []));
  const ours = all.filter(({ pid, parent }) => pids.includes(pid) || pids.includes(parent));
  return ours.reduce((sum, { ticks }) => sum + ticks, 0) * TICK_MS;
}

/** Waits until the processes have all but stopped working, and gives their CPU time. */
export async function cpuMsOnceQuiet(pids) {
  let now = totalCpuMs(pids);
  for (let looks = 0; looks < MOST_LOOKS; looks++) {
    const before = now;
    await sleep(QUIET_MS);
    now = totalCpuMs(pids);
    if (!(now - before > 2 * TICK_MS)) break;
  }
  return now;
}

/** Whether a process's main thread is working, or waiting for a core or the disk. */
export const isRunning = (pid) => ["R", "D"].includes(statusOf(pid).state);

function statusOf(pid) {
  try {
    // The fields of proc_pid_stat(5) that follow the program's name, which may hold spaces.
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
    const ticks = fields.slice(11, 15).reduce((sum, field) => sum + Number(field), 0);
    return { pid: Number(pid), state: fields[0], parent: Number(fields[1]), ticks };
  } catch {
    // It ended after it was listed.
    return [];
  }
}
