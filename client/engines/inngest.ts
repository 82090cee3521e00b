/** `hookwait/inngest`: waiters in an Inngest function. */

import { type GetStepTools, type Inngest, NonRetriableError } from "inngest";
import type { ApiOptions } from "../core/api.ts";
import { type OrchestratorOptions, type RunWebhooks, runWebhooks } from "./run.ts";
import { type Outcome, outlastOutage, perform } from "./steps.ts";

/** The parts of an Inngest handler's argument that the adapter uses. */
export interface FunctionContext {
  runId: string;
  step: Pick<GetStepTools<Inngest>, "run" | "sleep" | "waitForSignal">;
}

/** Gives an Inngest run its waiters. Call it in a function's handler, outside any step. */
export function webhooksFor(
  { runId, step }: FunctionContext,
  options: OrchestratorOptions & ApiOptions,
): RunWebhooks {
  // Inngest retries steps, never the run, so an attempt is the whole run.
  const run = ["inngest", runId];
  return runWebhooks(
    {
      execution: step,
      scopes: { run, attempt: run },
      replaysByName: true,
      step: (name, call) =>
        outlastOutage(
          () => step.run(name, () => perform(options, call)) as Promise<Outcome>,
          (seconds) => step.sleep(`${name} backoff`, `${seconds}s`),
        ),
      uuid: (name) => step.run(name, () => crypto.randomUUID()),
      listen(waiterId) {
        // A signal resumes one run, and several may wait on this waiter.
        const signal = `hookwait/${runId}/${waiterId}`;
        return {
          target: { orchestrator: options.orchestrator, signal },
          sleep: (name, ms) =>
            step.waitForSignal(name, {
              signal,
              timeout: `${Math.ceil(ms / 1_000)}s`,
              onConflict: "replace",
            }),
        };
      },
      terminal: (error) => new NonRetriableError(error.message),
    },
    options,
  );
}
