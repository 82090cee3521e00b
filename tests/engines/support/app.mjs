/** For an engine that is a library: an application in a process of its own, which a test can kill. */

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { describe, test } from "node:test";
import { eventually, freePort } from "../../e2e/support/index.mjs";
import { races, SIDE_BY_SIDE } from "./conformance.mjs";
import { callbackOf, orderIds } from "./orders.mjs";

/**
 * Starts `script`, which passes its calls to `serveCalls` of app-server.mjs. They include
 * `start(workflow, input)`, which gives a run's id, and `outcome(id)`. A restart waits for
 * `beforeKill()`, if there is one.
 */
export async function startApp(script, { cwd, env }) {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  let child;
  let log = "";
  process.on("exit", () => child.kill("SIGKILL"));

  const post = (name, args) =>
    fetch(`${url}/calls/${name}`, { method: "POST", body: JSON.stringify(args) }).then((response) =>
      response.json(),
    );

  async function launch() {
    const options = { cwd, env: { ...process.env, PORT: port, ...env } };
    child = spawn(process.execPath, ["--conditions=hookwait-source", script], options);
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (text) => {
        log += text;
      });
    }
    const died = once(child, "close").then(() => Promise.reject(new Error(`It stopped:\n${log}`)));
    await Promise.race([eventually(() => post("ping", [])), died]);
  }

  async function kill() {
    if (child.kill("SIGKILL")) await once(child, "close");
  }

  let launched = launch();
  await launched;

  /** A call that a restart cuts off is made again. */
  async function call(name, ...args) {
    const before = launched;
    await before;
    const { value, error } = await post(name, args).catch(async (cause) => {
      if (launched === before) throw new Error(`${name} got no answer:\n${log}`, { cause });
      return { value: await call(name, ...args) };
    });
    if (error) throw new Error(error);
    return value;
  }

  return {
    url,
    call,
    log: () => log,
    async run(workflow, input) {
      return call("outcome", await call("start", workflow, { runId: randomUUID(), ...input }));
    },
    /** Kills the process, does `meanwhile`, and starts another. */
    restart(meanwhile) {
      launched = launched
        .then(() => post("beforeKill", []))
        .then(kill)
        .then(meanwhile)
        .then(launch);
      return launched;
    },
    stop: kill,
  };
}

/** What an adapter must do when its application is killed. Nothing else may be running in `app`. */
export function killed(rig, app) {
  const scenario = (input) => app.run("scenario", input);

  describe("in an application that is killed", SIDE_BY_SIDE, () => {
    races(rig, { scenario, restart: () => app.restart() });
  });

  test("a payment that comes while the application is down resumes its run", async () => {
    const [orderId] = orderIds(1);
    const run = scenario({ scenario: "one", orderId });
    const { id } = await rig.suspended(orderId);
    await app.restart(async () => {
      await rig.pay(orderId);
      await callbackOf(rig, id, ({ lastError }) => lastError);
    });
    assert.equal(await run, `pi_${orderId}`);
    assert.equal((await rig.waitersFor(orderId)).length, 1);
  });
}
