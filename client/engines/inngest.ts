/** `hookwait/inngest`: waiters in an Inngest function. */

import { type GetStepTools, type Inngest, NonRetriableError } from "inngest";
import type { ApiOptions } from "../core/api.ts";
import { callersOf, type Engine, onTimer } from "./engine.ts";
import type { Outcome } from "./outcome.ts";
import { wakingOf } from "./polling.ts";
import { type OrchestratorOptions, type RunWebhooks, runWebhooks } from "./run.ts";
import { outlastOutage, perform } from "./steps.ts";

/** The parts of an Inngest handler's argument that the adapter uses. */
export interface FunctionContext {
  runId: string;
  step: Pick<GetStepTools<Inngest>, "run" | "sleep" | "waitForSignal" | "sendSignal">;
}

type Step = FunctionContext["step"];
type Tool = (options: string | object, ...rest: unknown[]) => unknown;

/** The tools whose first argument is a step's id or options: those of `step`, and of `step.ai`. */
const TOOLS = [
  ...["run", "sleep", "sleepUntil", "invoke", "sendEvent", "sendSignal"],
  ...["waitForEvent", "waitForSignal", "infer", "wrap"],
];

/** Gives an Inngest run its waiters. Call it at the top of a function's handler. */
export function webhooksFor(
  { runId, step }: FunctionContext,
  options: OrchestratorOptions & ApiOptions,
): RunWebhooks {
  // Inngest retries steps, never the run, so an attempt is the whole run.
  const run = ["inngest", runId];
  const { orchestrator, polling } = wakingOf(options);
  return runWebhooks(step, options, (deployment) => {
    if (deployment === 0) keepBranchesApart(step);
    const signal = `hookwait/${runId}/${deployment}`;
    return {
      scopes: { run, attempt: run },
      replaysByName: true,
      parksLosers: true,
      step: (name, call) =>
        outlastOutage(
          () => step.run(name, () => perform(options, call)) as Promise<Outcome>,
          (seconds) => step.sleep(`${name} backoff`, `${seconds}s`),
        ),
      keyFor: (name) => `inngest ${runId} ${name}`,
      terminal: (error) => new NonRetriableError(error.message),
      // Unlike `step.sleep`, a wait for a signal can be cut short by one that must end sooner.
      ...(polling
        ? onTimer(polling, sleeper(step, signal))
        : signals(step, { orchestrator, signal }, runId)),
    };
  });
}

/** Wakes the run by a signal. */
function signals(
  step: Step,
  target: { orchestrator: string; signal: string },
  runId: string,
): Pick<Engine, "sampleTarget" | "listen" | "sleep" | "legacy"> {
  return {
    sampleTarget: target,
    listen: () => target,
    sleep: sleeper(step, target.signal),
    legacy: {
      listen(waiterId) {
        const signal = `hookwait/${runId}/${waiterId}`;
        return {
          target: { ...target, signal },
          sleep: (name, ms) => waitForSignal(step, name, signal, ms),
        };
      },
    },
  };
}

/**
 * By default Inngest calls a function again only when all of its open steps have ended, so one
 * branch's wait would hold up every other branch. That goes for the function's own steps too.
 */
function keepBranchesApart(step: Step): void {
  const owners = [step, (step as { ai?: object }).ai ?? {}] as Record<string, Tool | undefined>[];
  for (const tools of owners) {
    for (const name of TOOLS) {
      const tool = tools[name];
      if (!tool) continue;
      const racing: Tool = (given, ...rest) =>
        tool(
          { parallelMode: "race", ...(typeof given === "string" ? { id: given } : given) },
          ...rest,
        );
      tools[name] = Object.assign(racing, tool);
    }
  }
}

/** Sleeps on `signal`. A run cannot finish while a sleep is open, so a new one takes over from it. */
function sleeper(
  step: Step,
  signal: string,
): (name: string, ms: number) => Promise<string[] | undefined> {
  let open: Promise<unknown> | undefined;
  let latest: { name: string; ends: Promise<string[] | undefined> };

  async function sleep(name: string, ms: number): Promise<string[] | undefined> {
    if (open) {
      await Promise.all([open, step.sendSignal(`${name} takes over`, { signal, data: {} })]);
      if (latest.name !== name) return latest.ends;
    }
    open = waitForSignal(step, name, signal, ms);
    const callers = callersOf(((await open) as { data?: unknown } | null)?.data);
    open = undefined;
    // One that was taken over lasts as long as its successor, unless a waiter called it first.
    return callers ?? (latest.name === name ? undefined : latest.ends);
  }

  return (name, ms) => {
    latest = { name, ends: sleep(name, ms) };
    return latest.ends;
  };
}

function waitForSignal(step: Step, name: string, signal: string, ms: number): Promise<unknown> {
  const timeout = `${Math.ceil(ms / 1_000)}s`;
  return step.waitForSignal(name, { signal, timeout, onConflict: "replace" });
}
