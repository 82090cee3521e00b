import {
  ApplicationFailure,
  CancellationScope,
  continueAsNew,
  proxyActivities,
  sleep,
  workflowInfo,
} from "@temporalio/workflow";
import { webhooksFor } from "hookwait/temporal";
import { runScenario } from "./scenarios.mjs";

export { checkout } from "../../../examples/temporal/checkout.ts";

// A Worker that is stopping can drop a task, which then waits this long. Tests wait a minute.
const { echo } = proxyActivities({ startToCloseTimeout: "10 seconds" });
const connect = (options) => webhooksFor({ orchestrator: "temporal", ...options });

export function scenario(input) {
  return runScenario(connect, input, { step: (_name, value) => echo(value), nap: () => sleep(1) });
}

/** Two rounds of continue-as-new, of three attempts each. Gives the waiter that each attempt got. */
export async function rounds(earlier) {
  const { id } = await connect().waiter.create("stripe", { idempotencyKey: "payment" });
  const { attempt, lastFailure } = workflowInfo();
  const ids = [...(attempt > 1 ? lastFailure.details[0] : []), id];
  if (attempt < 3) throw ApplicationFailure.retryable("Again", "Flaky", ids);
  return earlier ? [earlier, ids] : continueAsNew(ids);
}

/** Gives up one wait by a scope's timeout, and waits again. */
export async function impatient() {
  const { waiter } = connect();
  const created = await waiter.create("stripe");
  const error = await CancellationScope.withTimeout(1, () => waiter.wait(created)).catch(
    (it) => it,
  );
  return [error.name, (await waiter.wait(created, { for: "0s" })).pending];
}

/** Fails its first attempt, and gives what the scenario returned on each. */
export async function retried(input) {
  const output = await scenario(input);
  const { attempt, lastFailure } = workflowInfo();
  if (attempt === 1) throw ApplicationFailure.retryable("First attempt", "Flaky", output);
  return [lastFailure.details[0], output];
}
