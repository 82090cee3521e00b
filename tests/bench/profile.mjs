import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { options, ROOT } from "./options.mjs";

const DIRECTORY = join(ROOT, "target/bench");
const SAMPLE_EVERY_US = 200;
const TOP_FUNCTIONS = 30;

/** With --profile, does one more run under V8's profiler. `prepare` gives it, and is left out. */
export async function profile(name, server, prepare) {
  if (options.profile) await profiled(name, server, await prepare());
}

/** For work that can be done only once: runs it, and with --profile does so under the profiler. */
export async function profiled(name, server, run) {
  if (!options.profile) return run();
  const socket = new WebSocket(`ws://127.0.0.1:${server.inspectorPort}/hookwait`);
  await once(socket, "open", { signal: AbortSignal.timeout(10_000) });
  const call = caller(socket);
  try {
    await call("Profiler.enable");
    await call("Profiler.setSamplingInterval", { interval: SAMPLE_EVERY_US });
    await call("Profiler.start");
    const result = await run();
    save(name, (await call("Profiler.stop")).profile);
    return result;
  } finally {
    socket.close();
  }
}

function caller(socket) {
  let lastId = 0;
  let pending;
  socket.addEventListener("close", () => pending?.reject(new Error("The inspector hung up")));
  socket.addEventListener("message", ({ data }) => {
    const { id, result, error } = JSON.parse(data);
    if (id !== lastId) return;
    if (error) pending.reject(new Error(error.message));
    else pending.resolve(result);
  });
  return (method, params) => {
    pending = Promise.withResolvers();
    socket.send(JSON.stringify({ id: ++lastId, method, params }));
    return pending.promise;
  };
}

function save(name, recording) {
  const file = join(DIRECTORY, `${name}.cpuprofile`);
  mkdirSync(DIRECTORY, { recursive: true });
  writeFileSync(file, JSON.stringify(recording));
  console.error(`Saved ${file}. Self time, as a share of all samples:`);
  for (const [label, samples] of selfSamples(recording).slice(0, TOP_FUNCTIONS)) {
    const percent = (100 * samples) / recording.samples.length;
    console.error(`${percent.toFixed(1).padStart(6)}%  ${label.slice(0, 140)}`);
  }
}

/** By samples, not time: the gaps between them would be charged to whatever ran next. */
function selfSamples({ nodes, samples }) {
  const labels = new Map(
    nodes.map(({ id, callFrame: { functionName, url, lineNumber, columnNumber } }) => [
      id,
      functionName || `(anonymous) ${url}:${lineNumber + 1}:${columnNumber + 1}`,
    ]),
  );
  const groups = Map.groupBy(samples, (id) => labels.get(id));
  return [...groups].map(([label, ids]) => [label, ids.length]).sort((a, b) => b[1] - a[1]);
}
