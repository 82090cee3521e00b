/** `hookwait/workflows`: waiters in a Cloudflare Workflow. */

import type { ApiOptions } from "../core/api.ts";
import { type OrchestratorOptions, type RunWebhooks, runWebhooks } from "./run.ts";
import { type Outcome, perform } from "./steps.ts";

/** About two and a half days in all. The default gives up after five minutes. */
const STEP_CONFIG = { retries: { limit: 300, delay: 5_000, backoff: "linear" } } as const;

/** The parts of `WorkflowEvent` that the adapter uses, so that no types package is needed. */
export interface InstanceEvent {
  instanceId: string;
  workflowName?: string;
  timestamp: Date;
}

/** The parts of `WorkflowStep` that the adapter uses. */
export interface InstanceStep {
  do(name: string, config: typeof STEP_CONFIG, callback: () => Promise<never>): Promise<unknown>;
  waitForEvent(name: string, options: { type: string; timeout: number }): Promise<unknown>;
}

/** Gives a Workflow instance its waiters. Call it in `run`, outside any step. */
export function webhooksFor(
  event: InstanceEvent,
  step: InstanceStep,
  options: OrchestratorOptions & ApiOptions,
): RunWebhooks {
  const { instanceId, workflowName = options.orchestrator } = event;
  // An instance's id can be used again once its record has expired; its start time cannot.
  const run = ["workflows", workflowName, instanceId, event.timestamp.toISOString()];
  const record = <T>(name: string, work: () => Promise<T>): Promise<T> =>
    step.do(name, STEP_CONFIG, work as () => Promise<never>) as Promise<T>;
  return runWebhooks(
    {
      execution: step,
      scopes: { run, attempt: run },
      replaysByName: true,
      step: (name, call) => record<Outcome>(name, () => perform(options, call)),
      uuid: (name) => record(name, async () => crypto.randomUUID()),
      // A type per waiter, because a duplicate event stays queued for the next wait of its type.
      listen: (type) => ({
        target: { orchestrator: options.orchestrator, instanceId, eventType: type },
        sleep: (name, timeout) => step.waitForEvent(name, { type, timeout }).catch(ignoreTimeout),
      }),
    },
    options,
  );
}

/** A timeout has no class to know it by. Pausing an instance also throws, and must get through. */
function ignoreTimeout(error: unknown): void {
  if (String(error).includes("Aborting engine")) throw error;
}
