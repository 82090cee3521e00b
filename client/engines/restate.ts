/** `hookwait/restate`: waiters in a Restate handler. */

import { type Context, RestatePromise, serde, TerminalError } from "@restatedev/restate-sdk";
import type { ApiOptions } from "../core/api.ts";
import { ApiError } from "../core/errors.ts";
import { type OrchestratorOptions, type RunWebhooks, runWebhooks } from "./run.ts";
import { perform } from "./steps.ts";

/** Gives a Restate invocation its waiters. Call it in a handler, outside `ctx.run`. */
export function webhooksFor(ctx: Context, options: OrchestratorOptions & ApiOptions): RunWebhooks {
  // A retry replays the same invocation, so an attempt is the whole run.
  const run = ["restate", ctx.request().id];
  return runWebhooks(
    {
      execution: ctx,
      scopes: { run, attempt: run },
      // The journal is replayed in order, and interleaved calls would not repeat theirs.
      takesTurns: true,
      step: (name, call) => ctx.run(name, () => perform(options, call), { serde: serde.json }),
      uuid: () => ctx.rand.uuidv4(),
      listen() {
        const { id, promise } = ctx.awakeable(serde.binary);
        return {
          target: { orchestrator: options.orchestrator, awakeableId: id },
          sleep: (name, ms) => RestatePromise.race([promise, ctx.sleep(ms, name)]),
        };
      },
      terminal: (error) =>
        new TerminalError(error.message, {
          errorCode: error instanceof ApiError ? error.status : 500,
          metadata: {
            name: error.name,
            ...(error instanceof ApiError && { code: `${error.code}` }),
          },
        }),
    },
    options,
  );
}
