/** `hookwait/temporal`: waiters in a Temporal workflow, and the activities behind them. */

import {
  ApplicationFailure,
  condition,
  defineSignal,
  proxyActivities,
  setHandler,
  uuid4,
  workflowInfo,
} from "@temporalio/workflow";
import type { ApiOptions } from "../core/api.ts";
import type { Listener } from "./engine.ts";
import { type OrchestratorOptions, type RunWebhooks, runWebhooks } from "./run.ts";
import { type Call, type Outcome, perform } from "./steps.ts";

/** The activities through which workflow code reaches hookwait. */
export interface HookwaitActivities {
  hookwait(call: Call): Promise<Outcome>;
  /** Fails while the waiter is live. Its retries are a poll that adds nothing to history. */
  hookwaitSettled(id: string): Promise<void>;
}

/** Add these to the Worker's activities. The API key stays there, out of workflow history. */
export function createActivities(options: ApiOptions = {}): HookwaitActivities {
  return {
    hookwait: (call) => perform(options, call),
    async hookwaitSettled(id) {
      const outcome = await perform(options, { op: "read", id, offset: 0 });
      if ("answer" in outcome && "remainingMs" in outcome.answer) {
        throw ApplicationFailure.create({ message: `${id} is still waiting`, category: "BENIGN" });
      }
    },
  };
}

const wake = defineSignal<[{ waiterId?: string } | undefined]>("hookwait");

/** Waiters whose signal no wait has used yet. Temporal gives each run its own copy of a module. */
const woken = new Set<string | undefined>();

/** Gives a Temporal workflow its waiters. Call it in workflow code. */
export function webhooksFor(options: OrchestratorOptions): RunWebhooks {
  const { namespace, workflowId, runId, firstExecutionRunId, cronSchedule } = workflowInfo();
  const activities = proxyActivities<HookwaitActivities>({
    startToCloseTimeout: "5 minutes",
    retry: { maximumInterval: "1 minute" },
  });
  setHandler(wake, (body) => void woken.add(body?.waiterId));
  const workflow = ["temporal", namespace, workflowId];
  return runWebhooks(
    {
      execution: woken,
      scopes: {
        // Retries share their chain's first run id. So do a cron's runs, which are separate work.
        run: [...workflow, cronSchedule ? runId : firstExecutionRunId],
        attempt: [...workflow, runId, "attempt"],
      },
      step: (_name, call) => activities.hookwait(call),
      uuid: uuid4,
      // Temporal's HTTP API cannot address a workflow whose id holds a slash, however it is escaped.
      listen: (waiterId) =>
        workflowId.includes("/")
          ? { sleep: () => activities.hookwaitSettled(waiterId) }
          : signalListener(options.orchestrator, workflowId, waiterId),
      terminal: ({ message, name }) => ApplicationFailure.nonRetryable(message, name),
    },
    options,
  );
}

function signalListener(orchestrator: string, workflowId: string, waiterId: string): Listener {
  return {
    // No run id, so that the signal still arrives after a reset or a retry.
    target: { orchestrator, workflowId, signal: wake.name },
    async sleep(_name, ms) {
      await condition(() => woken.has(waiterId), ms);
      woken.delete(waiterId);
    },
  };
}
