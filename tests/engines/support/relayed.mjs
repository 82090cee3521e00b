import assert from "node:assert/strict";
import { test } from "node:test";
import { newProject } from "../../cli/support/project.mjs";
import { accepted, callbackOf, orderIds } from "./orders.mjs";

/**
 * Resumes a run on an engine whose address hookwait does not have. Its orchestrator `private` names
 * only the relay `office`, and `hookwait listen` forwards to `engine.url`. An adapter with no
 * orchestrator has the options `engine.behindRelay` in its place.
 */
export function relayed(rig, hookwait, engine) {
  test("a run that only a listener can reach is resumed once one connects", async (t) => {
    const [orderId] = orderIds(1);
    const adapter = engine.behindRelay ?? { orchestrator: "private" };
    const run = engine.scenario({ scenario: "one", orderId, adapter });
    const { id } = await rig.suspended(orderId);
    await rig.pay(orderId);
    await callbackOf(rig, id, ({ lastError }) => /Nobody is listening/.test(lastError));

    const { key } = await rig.api("POST", "/keys", {
      name: "office",
      role: "listen",
      relay: "office",
    });
    const { start } = newProject(t, { env: { HOOKWAIT_URL: hookwait.url, HOOKWAIT_API_KEY: key } });
    const listener = start(["listen", "office", "--forward-to", engine.url]);
    assert.equal(await run, `pi_${orderId}`);
    await callbackOf(rig, id, accepted);
    await listener.prints(new RegExp(`--> +\\S+ +${id}`));
    await listener.prints(new RegExp(`<-- +20\\d +POST ${engine.url}/`));
  });
}
