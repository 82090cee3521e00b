/** The activities behind `hookwait/temporal`. They run outside the workflow's sandbox. */

import { ApplicationFailure } from "@temporalio/workflow";
import type { ApiOptions } from "../core/api.ts";
import type { Question } from "../core/question.ts";
import { WaiterApi } from "../core/waiter-api.ts";
import { see } from "./look.ts";
import { type Outcome, outcomeOf } from "./outcome.ts";
import { type Call, perform } from "./steps.ts";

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
    async hookwait(call, retried) {
      if (call.op !== "create" || !retried || call.scope.at(-1) !== retried) {
        return perform(options, call);
      }
      return perform(options, { ...call, scope: call.scope.with(-1, await firstAttempt(retried)) });
    },
    async hookwaitSettled(questions) {
      const api = new WaiterApi(options);
      // 0.1.0 passed a waiter's id.
      for (const question of typeof questions === "string" ? [{ id: questions }] : questions) {
        const outcome = await outcomeOf(see(api, question));
        if ("refusal" in outcome || outcome.answer.readyAt !== undefined) return;
      }
      throw ApplicationFailure.create({ message: "Still waiting", category: "BENIGN" });
    },
  };
}

/** A workflow knows only the run just before it, so the way back is through their histories. */
async function firstAttempt(retried: string): Promise<string> {
  // This file is also bundled into the sandbox, which must not hold that package.
  const { Context } = await import(/* webpackIgnore: true */ "@temporalio/activity");
  const { client, info } = Context.current();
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
