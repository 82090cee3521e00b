/** `hookwait/workflows`: waiters in a Cloudflare Workflow. */

import type { ApiOptions } from "../core/api.ts";
import { callersOf } from "./engine.ts";
import type { Outcome } from "./outcome.ts";
import { type OrchestratorOptions, type RunWebhooks, runWebhooks } from "./run.ts";
import { perform, undoCreate } from "./steps.ts";

/** About two and a half days in all. The default gives up after five minutes. */
const STEP_CONFIG = { retries: { limit: 300, delay: 5_000, backoff: "linear" } } as const;

/** The parts of `WorkflowEvent` that the adapter uses, so that no types package is needed. */
export interface InstanceEvent {
  instanceId: string;
  workflowName?: string;
  timestamp: Date;
}

interface Rollback {
  rollback(context: { error: Error; output: unknown }): Promise<void>;
}

/** The parts of `WorkflowStep` that the adapter uses. */
export interface InstanceStep {
  do(
    name: string,
    config: typeof STEP_CONFIG,
    callback: () => Promise<never>,
    rollback?: Rollback,
  ): Promise<unknown>;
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
  const { orchestrator } = options;
  const waitFor = (name: string, type: string, timeout: number): Promise<unknown> =>
    step.waitForEvent(name, { type, timeout }).catch(ignoreTimeout);
  const undo: Rollback = {
    // An instance that has only failed can be restarted, and then needs its waiter.
    async rollback({ error, output }) {
      if (String(error).includes("Instance terminated"))
        await undoCreate(options, output as Outcome | undefined);
    },
  };
  return runWebhooks(step, options, (deployment) => {
    // The waiter key may send only event types that start as a waiter's id does.
    const eventType = `waitpoint_any_${deployment}`;
    const target = { orchestrator, instanceId, eventType };
    return {
      scopes: { run, attempt: run },
      replaysByName: true,
      step(name, call) {
        const work = () => perform(options, call) as Promise<never>;
        const rollback = call.op === "create" && call.isOwn ? [undo] : [];
        return step.do(name, STEP_CONFIG, work, ...rollback) as Promise<Outcome>;
      },
      // A replay draws another, which its recorded step never uses. A restart must get a new one.
      keyFor: () => crypto.randomUUID(),
      sampleTarget: target,
      listen: () => target,
      sleep: async (name, ms) =>
        callersOf(((await waitFor(name, eventType, ms)) as { payload?: unknown })?.payload),
      legacy: {
        listen: (waiterId) => ({
          target: { orchestrator, instanceId, eventType: waiterId },
          sleep: (name, ms) => waitFor(name, waiterId, ms),
        }),
      },
    };
  });
}

/** A timeout has no class to know it by. Pausing an instance also throws, and must get through. */
function ignoreTimeout(error: unknown): void {
  if (String(error).includes("Aborting engine")) throw error;
}
