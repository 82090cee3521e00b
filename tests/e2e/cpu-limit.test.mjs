// Production ends a call that runs out of CPU time without unwinding it, and keeps the isolate.
// Local workerd has no such limit, so the built Worker runs in Node, whose `vm` does the same.

import assert from "node:assert/strict";
import { registerHooks } from "node:module";
import { test } from "node:test";
import { runInNewContext } from "node:vm";

const WASM_MODULE = `import { readFileSync } from "node:fs";
  export default new WebAssembly.Module(readFileSync(new URL(import.meta.url)));`;
const RUNTIME_MODULE = "export class DurableObject {}";
registerHooks({
  load(url, context, next) {
    const own = (source) => ({ format: "module", source, shortCircuit: true });
    if (url === "cloudflare:workers") return own(RUNTIME_MODULE);
    return url.endsWith(".wasm") ? own(WASM_MODULE) : next(url, context);
  },
});
const build = new URL("../../build/index.js", import.meta.url);
const { default: worker, RegistryObject } = await import(build.href);

const ask = (env) => worker.fetch(new Request("http://localhost/nothing"), env, {});

/** Ends a request while Rust is reading its settings. */
function cutShort() {
  let isReached = false;
  const spin = (_, name) => {
    while (name !== "JURISDICTION") isReached = true;
  };
  const run = () => ask(new Proxy({}, { get: spin }));
  assert.throws(() => runInNewContext("run()", { run }, { timeout: 2000 }), /timed out/);
  assert.ok(isReached);
}

test("after a call is cut short, the next is served and no object's hangs", {
  timeout: 20_000,
}, async () => {
  const { status } = await ask({});
  const registry = new RegistryObject({ id: {}, storage: { sql: {} } }, {});
  const inFlight = registry.fetch({ bytes: () => new Promise(() => {}) });
  const failed = assert.rejects(inFlight, /started again/);
  cutShort();
  assert.equal((await ask({})).status, status);
  await failed;
});
