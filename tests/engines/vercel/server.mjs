/** Serves what `workflow build` has written, as the engine's framework integrations do. */

import { readFileSync } from "node:fs";
import { getRun, start } from "workflow/api";
import { getWorld } from "workflow/runtime";
import * as flow from "./.well-known/workflow/v1/flow.mjs";
import * as webhook from "./.well-known/workflow/v1/webhook.mjs";
import { serveCalls } from "./app-server.mjs";

const manifest = JSON.parse(readFileSync(".well-known/workflow/v1/manifest.json", "utf8"));
const workflows = Object.assign({}, ...Object.values(manifest.workflows));
const world = await getWorld();

const writers = new Set();
let isDraining = false;

/** Does work that may write to the world, unless the process is about to be killed. */
function writing(work) {
  if (isDraining) return new Promise(() => {});
  const writer = work().finally(() => writers.delete(writer));
  writers.add(writer);
  return writer;
}

await serveCalls(
  {
    start: async (name, input) => (await writing(() => start(workflows[name], [input]))).runId,
    outcome: (id) => getRun(id).returnValue,
    cancel: (id) => getRun(id).cancel(),
    // The local world writes an event to several files. A kill between them strands the run.
    async beforeKill() {
      isDraining = true;
      await Promise.allSettled(writers);
    },
    async events(runId) {
      const { data } = await world.events.list({ runId, pagination: { limit: 1_000 } });
      return data.map(({ eventType }) => eventType);
    },
  },
  (request) => writing(() => (request.url.includes("/v1/webhook/") ? webhook : flow).POST(request)),
);
// The local world's queue is in memory. This puts the runs that had not ended back on it.
await world.start();
