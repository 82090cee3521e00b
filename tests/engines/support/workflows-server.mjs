import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { eventually } from "../../e2e/support/index.mjs";
import { WRANGLER_CONFIG } from "../../e2e/support/wrangler-config.mjs";
import { startRig } from "./rig.mjs";

Object.assign(process.env, {
  WRANGLER_SEND_METRICS: "false",
  CLOUDFLARE_CF_FETCH_ENABLED: "false",
  WRANGLER_BUILD_CONDITIONS: "hookwait-source,workerd,worker,browser",
});
const { createTestHarness } = await import("wrangler");

const secret = () => randomBytes(24).toString("hex");

/**
 * Runs hookwait beside the Worker `main` on wrangler's local engine, inside a rig. `classes` gives
 * each Workflow's class by its orchestrator's name, which in capitals is its binding.
 */
export async function startWorkflows(main, classes, vars = {}) {
  const hookwait = { apiKey: secret() };
  const rig = await startRig(hookwait);
  const workflows = Object.entries(classes).map(([name, class_name]) => ({
    binding: name.toUpperCase(),
    name,
    class_name,
  }));
  const shopConfig = {
    name: "shop",
    main,
    compatibility_date: WRANGLER_CONFIG.compatibility_date,
    workflows,
    services: [{ binding: "HOOKWAIT", service: "hookwait" }],
    vars: { ...rig.env, ...vars },
  };
  const hookwaitConfig = {
    ...WRANGLER_CONFIG,
    workflows: workflows.map((workflow) => ({ ...workflow, script_name: "shop" })),
    vars: {
      ALLOW_LOOPBACK_CALLBACKS: "true",
      HOOKWAIT_API_KEY: hookwait.apiKey,
      HOOKWAIT_MASTER_KEY: secret(),
      HOOKWAIT_ID_KEY: secret(),
      HOOKWAIT_CALLBACK_SECRET: `whsec_${secret()}`,
      ORCHESTRATORS: Object.fromEntries(
        workflows.map(({ name, binding }) => [name, { type: "workflow", binding }]),
      ),
    },
  };
  const server = createTestHarness({
    root: join(import.meta.dirname, "../../.."),
    workers: [{ config: shopConfig }, { config: hookwaitConfig }],
  });
  hookwait.url = (await server.listen()).url.origin;
  await rig.connect();

  async function control(binding, action, id, params) {
    const url = `${hookwait.url}/workflows/${binding}/${action}/${id}`;
    return (await fetch(url, { method: "POST", body: JSON.stringify(params) })).json();
  }

  function reaches(binding, id, ...statuses) {
    const check = async () => {
      const state = await control(binding, "status", id);
      return statuses.includes(state.status) && state;
    };
    return eventually(check, { timeoutMs: 180_000 });
  }

  return {
    hookwait,
    rig,
    control,
    /** What the instance returns, once it has ended. */
    async outputOf(binding, id) {
      const { output, error } = await reaches(binding, id, "complete", "errored", "terminated");
      if (error) throw new Error(error.message);
      return output;
    },
    /** Makes the instance replay. */
    async restart(binding, id) {
      await control(binding, "pause", id);
      await reaches(binding, id, "paused");
      await control(binding, "resume", id);
    },
    close: () => Promise.all([server.close(), rig.close()]),
  };
}
