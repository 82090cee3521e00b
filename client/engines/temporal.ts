/** `hookwait/temporal`: waiters in a Temporal workflow. */

import {
  ApplicationFailure,
  CancellationScope,
  condition,
  defineSignal,
  isCancellation,
  patched,
  proxyActivities,
  setHandler,
  sleep,
  uuid4,
  workflowInfo,
} from "@temporalio/workflow";
import type { Engine, Legacy } from "./engine.ts";
import { PAUSE_GROWTH, SHORTEST_PAUSE_MS, type Waking, wakingOf } from "./polling.ts";
import { type OrchestratorOptions, type RunWebhooks, runWebhooks } from "./run.ts";
import { HEARTBEAT_TIMEOUT_MS, type HookwaitActivities } from "./temporal-activities.ts";

export { createActivities, type HookwaitActivities } from "./temporal-activities.ts";

const LONGEST_RETRY_MS = 60_000;

const wake = defineSignal<[{ waiterId?: string } | undefined]>("hookwait");

/** Waiters whose signal no sleep has used yet. Temporal gives each run its own copy of a module. */
const woken = new Set<string>();
/** The same, for the waits of a run that 0.1.0 began. */
const wokenLegacy = new Set<string>();

/** Gives a Temporal workflow its waiters. Call it in workflow code. */
export function webhooksFor(options: OrchestratorOptions): RunWebhooks {
  const waking = wakingOf(options);
  return runWebhooks(woken, options, () => temporalEngine(waking));
}

function temporalEngine({ orchestrator, polling }: Waking): Engine {
  const info = workflowInfo();
  const { namespace, workflowId, runId } = info;
  const timeouts = { startToCloseTimeout: 300_000, heartbeatTimeout: HEARTBEAT_TIMEOUT_MS };
  const activities = proxyActivities<HookwaitActivities>({
    ...timeouts,
    retry: { maximumInterval: LONGEST_RETRY_MS },
  });
  // An activity's retries add nothing to history, so they do the polling, and not the run's timer.
  const { hookwaitSettled } = proxyActivities<HookwaitActivities>({
    ...timeouts,
    retry: {
      initialInterval: SHORTEST_PAUSE_MS,
      backoffCoefficient: 1 + PAUSE_GROWTH,
      maximumInterval: polling?.longestPauseMs ?? LONGEST_RETRY_MS,
    },
  });
  setHandler(wake, (body) => {
    for (const ids of [woken, wokenLegacy]) ids.add(body?.waiterId ?? "");
  });
  const workflow = ["temporal", namespace, workflowId];
  const retried = info.attempt > 1 ? info.continuedFromExecutionRunId : undefined;
  // Temporal's HTTP API cannot address a workflow whose id holds a slash, however it is escaped.
  // No run id, so that the signal still arrives after a reset or a retry.
  const target =
    polling || workflowId.includes("/")
      ? undefined
      : { orchestrator, workflowId, signal: wake.name };
  // Every wait shares the looks and sleeps, so no one caller's cancellation may end them.
  const shared = <T>(work: () => Promise<T>): Promise<T> => CancellationScope.nonCancellable(work);

  return {
    scopes: {
      // Retries and resets share it. Each round of continue-as-new, or of a cron, has its own.
      run: [...workflow, retried ?? info.originalExecutionRunId ?? runId],
      attempt: [...workflow, runId, "attempt"],
    },
    step: (_name, call) =>
      ["look", "page", "group", "cancel"].includes(call.op)
        ? shared(() => activities.hookwait(call))
        : activities.hookwait(call, retried),
    keyFor: () => uuid4(),
    sampleTarget: target,
    listen: () => target,
    sleep: (_name, ms, questions) =>
      shared(async () => {
        if (!target) return within(ms, () => hookwaitSettled(questions));
        await condition(() => woken.size > 0, ms);
        const callers = [...woken];
        woken.clear();
        return callers.length > 0 ? callers : undefined;
      }),
    interruptible(wait) {
      const scope = CancellationScope.current();
      return scope.cancellable ? Promise.race([wait, scope.cancelRequested]) : wait;
    },
    isCancellation: (error) => isCancellation(error) && rootScope().consideredCancelled,
    terminal: ({ message, name }) => ApplicationFailure.nonRetryable(message, name),
    legacy: {
      hasWaited: () => !patched("hookwait-looks"),
      listen: (id): ReturnType<Legacy["listen"]> =>
        target
          ? { target, sleep: (_name, ms) => legacySleep(id, ms) }
          : { sleep: () => hookwaitSettled(id) },
    },
  };
}

/** Gives `work` up to `ms`, and leaves neither it nor the timer running. */
async function within(ms: number, work: () => Promise<void>): Promise<undefined> {
  const scope = new CancellationScope();
  await scope.run(() => Promise.race([work(), sleep(ms)])).finally(() => scope.cancel());
}

async function legacySleep(waiterId: string, ms: number): Promise<void> {
  await condition(() => wokenLegacy.has(waiterId), ms);
  wokenLegacy.delete(waiterId);
}

function rootScope(): CancellationScope {
  let scope = CancellationScope.current();
  while (scope.parent) scope = scope.parent;
  return scope;
}
