/** `hookwait/workflows`: waiters in a Cloudflare Workflow. */

import type { ApiOptions } from "../core/api.ts";
import { callersOf, type Engine, onTimer } from "./engine.ts";
import type { Outcome } from "./outcome.ts";
import { wakingOf } from "./polling.ts";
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
  sleep(name: string, ms: number): Promise<void>;
  waitForEvent(name: string, options: { type: string; timeout: number }): Promise<unknown>;
}

/** Gives a Workflow instance its waiters. Call it in `run`, outside any step. */
export function webhooksFor(
  event: InstanceEvent,
  step: InstanceStep,
  options: OrchestratorOptions & ApiOptions,
): RunWebhooks {
  const { instanceId, workflowName = options.orchestrator ?? "" } = event;
  // An instance's id can be used again once its record has expired; its start time cannot.
  const run = ["workflows", workflowName, instanceId, event.timestamp.toISOString()];
  const { orchestrator, polling } = wakingOf(options);
  const undo: Rollback = {
    // An instance that has only failed can be restarted, and then needs its waiter.
    async rollback({ error, output }) {
      if (String(error).includes("Instance terminated"))
        await undoCreate(options, output as Outcome | undefined);
    },
  };
  return runWebhooks(step, options, (deployment) => ({
    scopes: { run, attempt: run },
    replaysByName: true,
    step(name, call) {
      const work = () => perform(options, call) as Promise<never>;
      const rollback = call.op === "create" && call.isOwn ? [undo] : [];
      return step.do(name, STEP_CONFIG, work, ...rollback) as Promise<Outcome>;
    },
    // A replay draws another, which its recorded step never uses. A restart must get a new one.
    keyFor: () => crypto.randomUUID(),
    ...(polling
      ? onTimer(polling, (name, ms) => step.sleep(name, ms))
      : events(step, { orchestrator, instanceId }, deployment)),
  }));
}

/** Wakes the instance by an event. */
function events(
  step: InstanceStep,
  instance: { orchestrator: string; instanceId: string },
  deployment: number,
): Pick<Engine, "sampleTarget" | "listen" | "sleep" | "legacy"> {
  const waitFor = (name: string, type: string, timeout: number): Promise<unknown> =>
    step.waitForEvent(name, { type, timeout }).catch(ignoreTimeout);
  // The waiter key may send only event types that start as a waiter's id does.
  const eventType = `waitpoint_any_${deployment}`;
  const target = { ...instance, eventType };
  return {
    sampleTarget: target,
    listen: () => target,
    sleep: async (name, ms) =>
      callersOf(((await waitFor(name, eventType, ms)) as { payload?: unknown })?.payload),
    legacy: {
      listen: (waiterId) => ({
        target: { ...instance, eventType: waiterId },
        sleep: (name, ms) => waitFor(name, waiterId, ms),
      }),
    },
  };
}

/** A timeout has no class to know it by. Pausing an instance also throws, and must get through. */
function ignoreTimeout(error: unknown): void {
  if (String(error).includes("Aborting engine")) throw error;
}
