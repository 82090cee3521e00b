/** The activities behind `hookwait/temporal`. They run outside the workflow's sandbox. */

import type { Context } from "@temporalio/activity";
import { ApplicationFailure } from "@temporalio/workflow";
import type { ApiOptions } from "../core/api.ts";
import type { Question } from "../core/question.ts";
import { WaiterApi } from "../core/waiter-api.ts";
import { see } from "./look.ts";
import { type Outcome, outcomeOf } from "./outcome.ts";
import { type Call, perform } from "./steps.ts";

/** How long an activity may be silent before Temporal gives it to another Worker. */
export const HEARTBEAT_TIMEOUT_MS = 20_000;

/** The activities through which workflow code reaches hookwait. */
export interface HookwaitActivities {
  /** Where a key's scope ends in `retried`, the id of that run's first attempt takes its place. */
  hookwait(call: Call, retried?: string): Promise<Outcome>;
  /** Fails while no question has an answer. Its retries are a poll that adds nothing to history. */
  hookwaitSettled(questions: Question[] | string): Promise<void>;
}

/** Add these to the Worker's activities. The API key stays there, out of workflow history. */
export function createActivities(options: ApiOptions = {}): HookwaitActivities {
  return {
    hookwait: (call, retried) =>
      withHeartbeat(async (context) => {
        if (call.op !== "create" || !retried || call.scope.at(-1) !== retried) {
          return perform(options, call);
        }
        const scope = call.scope.with(-1, await firstAttempt(context, retried));
        return perform(options, { ...call, scope });
      }),
    hookwaitSettled: (questions) =>
      withHeartbeat(async () => {
        const api = new WaiterApi(options);
        // 0.1.0 passed a waiter's id.
        for (const question of typeof questions === "string" ? [{ id: questions }] : questions) {
          const outcome = await outcomeOf(see(api, question));
          if ("refusal" in outcome || outcome.answer.readyAt !== undefined) return;
        }
        throw ApplicationFailure.create({ message: "Still waiting", category: "BENIGN" });
      }),
  };
}

/** Without heartbeats, a task that went to a Worker as it stopped would be missed for minutes. */
async function withHeartbeat<T>(work: (context: Context) => Promise<T>): Promise<T> {
  // This file is also bundled into the sandbox, which must not hold that package.
  const activity = await import(/* webpackIgnore: true */ "@temporalio/activity");
  const context = activity.Context.current();
  const timer = setInterval(() => context.heartbeat(), HEARTBEAT_TIMEOUT_MS / 10);
  return work(context).finally(() => clearInterval(timer));
}

/** A workflow knows only the run just before it, so the way back is through their histories. */
async function firstAttempt({ client, info }: Context, retried: string): Promise<string> {
  for (let runId = retried; ; ) {
    const { history } = await client.workflowService.getWorkflowExecutionHistory({
      namespace: client.options.namespace,
      execution: { workflowId: info.workflowExecution?.workflowId, runId },
      maximumPageSize: 1,
    });
    const start = history?.events?.[0]?.workflowExecutionStartedEventAttributes;
    if ((start?.attempt ?? 1) <= 1) return start?.originalExecutionRunId || runId;
    runId = start?.continuedExecutionRunId as string;
  }
}
