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
import { type Engine, onTimer } from "./engine.ts";
import { wakingOf } from "./polling.ts";
import { shareProgress } from "./restate-progress.ts";
import { type OrchestratorOptions, type RunWebhooks, runWebhooks } from "./run.ts";
import { perform } from "./steps.ts";

/** A step with no retry options of its own is paused by Restate after about an hour of failures. */
const RETRIES = { initialRetryInterval: 500, maxRetryInterval: 60_000 };

/** Gives a Restate invocation its waiters. Call it at the top of a handler. */
export function webhooksFor(ctx: Context, options: OrchestratorOptions & ApiOptions): RunWebhooks {
  // A retry replays the same invocation, so an attempt is the whole run.
  const run = ["restate", ctx.request().id];
  const { orchestrator, polling } = wakingOf(options);
  return runWebhooks(ctx, options, (deployment) => {
    if (deployment === 0) shareProgress(ctx);
    return {
      scopes: { run, attempt: run },
      parksLosers: true,
      step: (name, call) =>
        ctx.run(name, () => perform(options, call), { serde: serde.json, ...RETRIES }),
      keyFor: () => ctx.rand.uuidv4(),
      ...(polling
        ? onTimer(polling, (name, ms) => ctx.sleep(ms, name))
        : awakeables(ctx, orchestrator)),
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
function awakeables(
  ctx: Context,
  orchestrator: string,
): Pick<Engine, "sampleTarget" | "listen" | "sleep"> {
  let latest: { id: string; promise: RestatePromise<Uint8Array> };
  let isSpent = true;
  return {
    sampleTarget: { orchestrator, awakeableId: "unused" },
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
