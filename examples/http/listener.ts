import { type WaitResult, webhooks } from "hookwait";

/** `resume` must be safe to repeat for a waiter: a callback can come more than once. */
export async function takeCallbacks(
  resume: (context: unknown, result: WaitResult) => Promise<void>,
  signal: AbortSignal,
): Promise<void> {
  await webhooks.listen("worker", {
    signal,
    async onCallback({ waiters, result }) {
      for (const { context } of waiters) await resume(context, result);
    },
  });
}
