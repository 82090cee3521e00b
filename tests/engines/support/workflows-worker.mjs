/** The application's Worker: it holds the Workflows, and passes other requests on to hookwait. */

import { WorkflowEntrypoint } from "cloudflare:workers";
import { webhooksFor } from "hookwait/workflows";
import { runScenario } from "./scenarios.mjs";

export { Checkout } from "../../../examples/workflows/checkout.ts";

export class Scenario extends WorkflowEntrypoint {
  async run(instance, step) {
    const binding = instance.payload.overBinding && {
      baseURL: "https://hookwait",
      fetch: (url, init) => this.env.HOOKWAIT.fetch(url, init),
    };
    const names = [];
    const noting =
      (method) =>
      (name, ...rest) => {
        names.push(name);
        return step[method](name, ...rest);
      };
    const noted = {
      do: noting("do"),
      sleep: noting("sleep"),
      waitForEvent: noting("waitForEvent"),
    };
    const connect = (options) =>
      webhooksFor(instance, noted, { orchestrator: "scenario", ...binding, ...options });
    const own = {
      step: (name, value) => step.do(name, async () => value),
      nap: () => step.sleep("nap", 1),
    };
    return { result: await runScenario(connect, instance.payload, own), names };
  }
}

/** Takes a callback with no adapter. */
export class Bare extends WorkflowEntrypoint {
  async run(instance, step) {
    const { payload } = await step.waitForEvent("callback", { type: instance.payload.type });
    return { omitted: payload.eventOmitted ?? false, type: payload.output.event?.type ?? null };
  }
}

export default {
  async fetch(request, env) {
    const [, area, binding, action, id] = new URL(request.url).pathname.split("/");
    if (area !== "workflows") return env.HOOKWAIT.fetch(request);
    if (action === "create") await env[binding].create({ id, params: await request.json() });
    const instance = await env[binding].get(id);
    if (action === "pause" || action === "resume") await instance[action]();
    if (action === "terminate") await instance.terminate({ rollback: true });
    return Response.json(await instance.status());
  },
};
