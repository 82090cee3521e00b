/** `hookwait/dbos`: waiters in a DBOS workflow. */

import { DBOS, Error as DbosErrors, type StepConfig } from "@dbos-inc/dbos-sdk";
import { getCurrentContextStore, runWithTopContext } from "@dbos-inc/dbos-sdk/internal/context";
import type { ApiOptions } from "../core/api.ts";
import { HookwaitError, invalid } from "../core/errors.ts";
import { listenWith } from "../core/listen.ts";
import type { RelayCall, RelayOptions } from "../core/relay.ts";
import { WaiterApi } from "../core/waiter-api.ts";
import { callersOf, type Engine } from "./engine.ts";
import type { Outcome } from "./outcome.ts";
import { pollingOf } from "./polling.ts";
import { type RunOptions, type RunWebhooks, runWebhooks } from "./run.ts";
import { type Call, perform } from "./steps.ts";
import { Turns } from "./turns.ts";

const TOPIC = "hookwait";
const PATH = "/dbos?workflow=";

/** Each pause is about a tenth of the outage so far. DBOS holds it under an hour. */
const RETRIES: StepConfig = {
  retriesAllowed: true,
  maxAttempts: Number.MAX_SAFE_INTEGER,
  backoffRate: 1.1,
  shouldRetry: (error) => error instanceof HookwaitError,
};

/** How a workflow is woken: through a relay that the app gives to `listen`, unless it polls. */
export type DbosOptions = RunOptions & {
  relay?: string | undefined;
  /** Leaves a cancelled workflow's waiters live, for `DBOS.resumeWorkflow`. */
  keepOnCancel?: boolean | undefined;
} & ({ relay: string } | { poll: true | string });

/** What the adapter gives a workflow. */
export interface DbosWebhooks extends RunWebhooks {
  /** `DBOS.runStep`, for a step that runs while another branch is in a `waiter` method. */
  runStep<T>(work: () => Promise<T>, config?: StepConfig): Promise<T>;
}

const executions = new WeakMap<object, Execution>();
/** Errors that do not say so, but came of a workflow's being cancelled. */
const cancellations = new WeakSet<Error>();

/** Gives a workflow its waiters. Call it in the workflow, outside any step. */
export function webhooksFor(options: DbosOptions & ApiOptions): DbosWebhooks {
  const context = getCurrentContextStore();
  if (!context?.workflowId || !DBOS.isInWorkflow()) {
    throw invalid("Call webhooksFor in a DBOS workflow, and not in one of its steps");
  }
  const { relay, keepOnCancel } = options;
  const polling = pollingOf(options);
  if (!relay && !polling) {
    throw invalid("webhooksFor needs `relay`, one that your app listens to, or `poll: true`");
  }
  // A missing setting fails here. No later try in this process could find it.
  new WaiterApi(options);

  const { workflowId } = context;
  const execution = executions.get(context) ?? new Execution(workflowId, context);
  executions.set(context, execution);
  // Recovery replays the same workflow, so an attempt is the whole run.
  const run = ["dbos", workflowId];
  const path = PATH + encodeURIComponent(workflowId);
  const target = relay && !polling ? { relay, path } : undefined;
  const engine: Engine = {
    scopes: { run, attempt: run },
    parksLosers: true,
    watchDemand: (isWaiting) => execution.demands.push(isWaiting),
    step: (name, call) =>
      execution
        .runStep(() => performFor(workflowId, options, call), { name, ...RETRIES })
        .catch((error) => {
          // A cancelled workflow can record nothing more, and has yet to cancel its waiters.
          if (call.op !== "cancel" || !isCancellation(error) || keepOnCancel) throw error;
          return perform(options, call);
        }),
    keyFor: (name) => `dbos ${workflowId} ${name}`,
    polling,
    sampleTarget: target,
    listen: () => target,
    sleep: (_name, ms) => execution.turns.sleep(ms),
    isCancellation: (error) => isCancellation(error) && !keepOnCancel,
  };
  return { ...runWebhooks(execution, options, () => engine), runStep: execution.runStep };
}

/**
 * Wakes the workflows that name `relay`, until `signal` aborts. Call it after `DBOS.launch()`. It
 * reads no event, so a `listen` key is enough.
 */
export function listen(relay: string, options: RelayOptions & ApiOptions = {}): Promise<void> {
  return listenWith(options, relay, wake, options);
}

async function wake({ path, headers, body }: RelayCall): Promise<void> {
  if (!path.startsWith(PATH)) {
    throw new Error("This callback is not for a DBOS workflow. Give it a relay of its own");
  }
  const workflowId = decodeURIComponent(path.slice(PATH.length));
  const { waiterId } = JSON.parse(new TextDecoder().decode(body));
  try {
    await DBOS.send(workflowId, { waiterId }, TOPIC, headers["webhook-id"]);
  } catch (error) {
    if (!(error instanceof DbosErrors.DBOSNonExistentWorkflowError)) throw error;
    DBOS.logger.warn(`hookwait has no workflow ${JSON.stringify(workflowId)} to wake`);
  }
}

/** One run of a workflow's code, from its start or from a recovery. */
class Execution {
  readonly turns: Turns;
  /** For each deployment, whether the workflow's code needs a wait there. */
  readonly demands: (() => boolean)[] = [];
  readonly #workflowId: string;
  #isBeginning = false;

  constructor(workflowId: string, context: { curWFFunctionId?: number | undefined }) {
    this.#workflowId = workflowId;
    this.turns = new Turns(async (ms) =>
      // The steps that went ahead of this sleep may have ended every wait that it was for.
      this.#isWaiting ? callersOf(await this.#own(() => DBOS.recv(TOPIC, ms / 1_000))) : undefined,
    );

    // Every step begins by counting itself here. One beside the adapter's could, in a recovery, draw
    // the number of a `recv` that has no record yet, and so be run a second time.
    let count = context.curWFFunctionId ?? 0;
    Object.defineProperty(context, "curWFFunctionId", {
      get: () => count,
      set: (next) => {
        if (!this.#isBeginning && (this.turns.isBusy || this.#isWaiting)) throw overlap();
        count = next;
      },
    });
  }

  readonly runStep: DbosWebhooks["runStep"] = async (work, config) => {
    // In a step it would wait for its own turn to end.
    if (!DBOS.isInWorkflow()) throw invalid("Call this in the workflow, not in one of its steps");
    if (this.turns.isMidTurn) throw overlap();
    return this.turns.take(() => this.#own(() => DBOS.runStep(work, config)));
  };

  get #isWaiting(): boolean {
    return this.demands.some((isWaiting) => isWaiting());
  }

  /** Makes a call to DBOS whose turn has come. */
  #own<T>(begin: () => Promise<T>): Promise<T> {
    this.#isBeginning = true;
    const ending = begin();
    this.#isBeginning = false;
    return ending.catch(async (error) => {
      // A step that ends after a cancel is told only that this execution no longer owns the workflow.
      if (error instanceof DbosErrors.DBOSWorkflowConflictError) {
        const found = await runWithTopContext({}, () => DBOS.getWorkflowStatus(this.#workflowId));
        if (found?.status === "CANCELLED") cancellations.add(error);
      }
      throw error;
    });
  }
}

/** No `HookwaitError`, so that code which handles a wait's failure does not go on as after one. */
function overlap(): Error {
  return new Error(
    "This workflow's own DBOS calls overlap a call to hookwait, so a recovery could repeat a step " +
      "or swap two. Await each in turn, or take your steps with webhooks.runStep",
  );
}

/** A workflow's id can be used again once it is deleted, or in another database. Its start cannot. */
async function performFor(workflowId: string, options: ApiOptions, call: Call): Promise<Outcome> {
  if (call.op !== "create" || !call.isOwn) return perform(options, call);
  const status = await DBOS.getWorkflowStatus(workflowId);
  return perform(options, { ...call, scope: [...call.scope, String(status?.createdAt)] });
}

function isCancellation(error: unknown): boolean {
  return (
    error instanceof DbosErrors.DBOSWorkflowCancelledError || cancellations.has(error as Error)
  );
}
