/** `hookwait/restate`: waiters in a Restate handler. */

import {
  CancelledError,
  type Context,
  RestatePromise,
  serde,
  TerminalError,
} from "@restatedev/restate-sdk";
import type { ApiOptions } from "../core/api.ts";
import { ApiError } from "../core/errors.ts";
import type { Engine } from "./engine.ts";
import { shareProgress } from "./restate-progress.ts";
import { type OrchestratorOptions, type RunWebhooks, runWebhooks } from "./run.ts";
import { perform } from "./steps.ts";

/** Gives a Restate invocation its waiters. Call it at the top of a handler. */
export function webhooksFor(ctx: Context, options: OrchestratorOptions & ApiOptions): RunWebhooks {
  // A retry replays the same invocation, so an attempt is the whole run.
  const run = ["restate", ctx.request().id];
  return runWebhooks(ctx, options, (deployment) => {
    if (deployment === 0) shareProgress(ctx);
    return {
      scopes: { run, attempt: run },
      parksLosers: true,
      step: (name, call) => ctx.run(name, () => perform(options, call), { serde: serde.json }),
      keyFor: () => ctx.rand.uuidv4(),
      sampleTarget: { orchestrator: options.orchestrator, awakeableId: "unused" },
      ...awakeables(ctx, options.orchestrator),
      isCancellation: (error) => error instanceof CancelledError,
      terminal: (error) =>
        new TerminalError(error.message, {
          errorCode: error instanceof ApiError ? error.status : 500,
          metadata: {
            name: error.name,
            ...(error instanceof ApiError && { code: `${error.code}` }),
          },
        }),
    };
  });
}

/** An awakeable wakes a run once, and is then replaced. */
function awakeables(ctx: Context, orchestrator: string): Pick<Engine, "listen" | "sleep"> {
  let latest: { id: string; promise: RestatePromise<Uint8Array> };
  let isSpent = true;
  return {
    listen() {
      if (isSpent) latest = ctx.awakeable(serde.binary);
      isSpent = false;
      return { orchestrator, awakeableId: latest.id };
    },
    async sleep(name, ms) {
      const used = latest;
      const body = await RestatePromise.race([used.promise, ctx.sleep(ms, name)]);
      if (body && used === latest) isSpent = true;
      return undefined;
    },
  };
}
