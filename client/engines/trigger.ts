/** `hookwait/trigger`: waiters in a Trigger.dev task, through wait tokens. */

import { logger, wait } from "@trigger.dev/sdk";
import type { ApiOptions } from "../core/api.ts";
import { pause } from "../core/pause.ts";
import { WaiterApi } from "../core/waiter-api.ts";
import { type RunOptions, type RunWebhooks, runWebhooks } from "./run.ts";
import { outlastOutage, perform } from "./steps.ts";

/** The parts of a Trigger.dev task's `ctx` that the adapter uses. */
export interface TaskContext {
  run: { id: string };
  attempt: { number: number };
}

/** Tasks that are in `wait.forToken`. A second wait beside it would fail the run, with no retry. */
const waitingForToken = new WeakSet<TaskContext>();

/** Gives a task its waiters. Call it in `run`, with the `ctx` of its second argument. */
export function webhooksFor(ctx: TaskContext, options: RunOptions & ApiOptions = {}): RunWebhooks {
  // A missing setting fails here. No later try in this process could find it.
  new WaiterApi(options);
  const run = ["trigger", ctx.run.id];
  return runWebhooks(
    {
      execution: ctx,
      scopes: { run, attempt: [...run, String(ctx.attempt.number)] },
      takesTurns: true,
      step: (name, call) =>
        outlastOutage(
          () => perform(options, call),
          (seconds, error) => {
            logger.warn(`${name} failed, and is tried again in ${seconds} s: ${error}`);
            return waitingForToken.has(ctx) ? pause(seconds * 1_000) : wait.for({ seconds });
          },
        ),
      uuid: () => crypto.randomUUID(),
      async listen(waiterId, round, ms) {
        const token = await wait.createToken({
          timeout: `${Math.ceil(ms / 1_000)}s`,
          // A retried attempt gets the same token, so that it takes no more of the waiter's targets.
          idempotencyKey: `hookwait/${ctx.run.id}/${waiterId}/${round}`,
          idempotencyKeyTTL: "91d",
        });
        return { target: { url: token.url }, sleep: () => waitForToken(ctx, token.id) };
      },
    },
    options,
  );
}

async function waitForToken(ctx: TaskContext, id: string): Promise<void> {
  waitingForToken.add(ctx);
  try {
    await wait.forToken(id);
  } finally {
    waitingForToken.delete(ctx);
  }
}
