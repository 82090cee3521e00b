import { randomUUID } from "node:crypto";
import { startReceiver } from "../../e2e/support/index.mjs";

const SIGNAL_BYTES = 256 * 1_024;
const STEP_OUTPUT_BYTES = 4 * 1_024 * 1_024;

/**
 * A stand-in for Inngest's server, which drives a real `serve` handler as the executor does: the
 * function is called anew, with its finished steps, to find each next one. Steps that are found
 * together run in lockstep: the function is not called again until all have ended, unless the one
 * that ends has `parallelMode: "race"`. A signal needs one of `tokens`, and gets 404 unless a run is
 * waiting for it. Steps get no retries, and sleeps end at once.
 */
export async function startInngest(handler, tokens) {
  const journals = new Map();
  const signals = new Map();
  const waits = [];
  const api = await startReceiver(({ path, headers, text, body }) => {
    if (!tokens.some((token) => headers.authorization === `Bearer ${token}`)) return 401;
    if (Buffer.byteLength(text) > SIGNAL_BYTES) return 413;
    if (path !== "/v1/signals" || !signals.has(body.signal)) return 404;
    signals.get(body.signal)(body);
    return { body: '{"data":{"run_id":"unused"}}' };
  });

  function waitForSignal({ signal, timeout }) {
    const timeoutMs = milliseconds(timeout);
    waits.push({ signal, timeoutMs });
    return new Promise((resolve) => {
      const end = (data) => {
        clearTimeout(timer);
        if (signals.get(signal) === end) signals.delete(signal);
        resolve({ data });
      };
      const timer = setTimeout(end, timeoutMs, null).unref();
      signals.set(signal, end);
    });
  }

  async function execute(op, call) {
    if (op.op === "Sleep") return { data: null };
    if (op.op === "WaitForSignal") return waitForSignal(op.opts);
    const response = await call(op.id);
    // The function returned before it reached the step, as it may with the loser of a race.
    if (response.status === 200) return { data: null };
    const [{ data, error }] = await response.json();
    if (error) return { error };
    const tooLarge = Buffer.byteLength(JSON.stringify(data)) > STEP_OUTPUT_BYTES;
    if (tooLarge) throw new Error("The step's output is too large");
    return { data };
  }

  async function run(functionId, data) {
    const steps = {};
    const running = new Map();
    let batch = new Set();
    journals.set(data.runId, steps);
    const call = caller(handler, functionId, { name: "order/placed", data }, steps);
    for (;;) {
      const response = await call("step");
      const body = await response.json();
      if (response.status === 200 && running.size === 0) return body;
      if (response.status !== 206) {
        const final = response.headers.get("x-inngest-no-retry") === "true";
        throw new Error(final ? body.message : "Inngest would retry the function");
      }
      for (const op of body.filter(({ id }) => !running.has(id))) {
        running.set(
          op.id,
          execute(op, call).then((result) => [op, result]),
        );
      }
      if (body.length > 1) batch = new Set(body.map(({ id }) => id));
      for (;;) {
        const [{ id, opts }, result] = await Promise.race(running.values());
        running.delete(id);
        batch.delete(id);
        steps[id] = result;
        if (batch.size === 0 || opts?.parallelMode === "race") break;
      }
    }
  }

  const stepsOf = (runId) => Object.keys(journals.get(runId));
  return { url: api.url, run, waits, stepsOf, close: api.close };
}

function caller(handler, functionId, event, steps) {
  const runId = randomUUID();
  return (stepId) => {
    const stack = { stack: Object.keys(steps), current: Object.keys(steps).length };
    const ctx = { run_id: runId, max_attempts: 1, disable_immediate_execution: true, stack };
    const body = JSON.stringify({ version: 2, event, events: [event], steps, ctx });
    const headers = { host: "127.0.0.1", "content-type": "application/json" };
    const url = `http://127.0.0.1/api/inngest?fnId=${functionId}&stepId=${stepId}`;
    return handler(new Request(url, { method: "POST", headers, body }));
  };
}

/** The SDK writes a duration as "1h2m". */
function milliseconds(duration) {
  const seconds = { w: 604_800, d: 86_400, h: 3_600, m: 60, s: 1 };
  const terms = [...duration.matchAll(/(\d+)([wdhms])/g)];
  return terms.reduce((sum, [, count, unit]) => sum + count * seconds[unit] * 1_000, 0);
}
