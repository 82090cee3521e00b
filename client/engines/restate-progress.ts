/**
 * Lets a Restate handler await several things at once, with native promises.
 *
 * Restate's SDK drives each awaited `RestatePromise` by a loop of its own, and two such loops fail
 * or end in another order on replay. A wait that is open beside the handler's own work would be the
 * second. Here one loop drives all that is awaited, so things end in the order of the journal.
 */

import type { Context } from "@restatedev/restate-sdk";

/** What the SDK's loop asks of a promise. The SDK does not export these types. */
interface Driven {
  tryComplete(): Promise<unknown>;
  /** What it still waits for, or null. */
  unresolvedFuture(): object | null;
  tryCancel(): void;
}

interface Executor {
  doProgress(promise: Driven): Promise<void>;
  externalProgressChannel: { signal(): void };
}

/** From now on, everything that is awaited through `ctx` shares one loop. */
export function shareProgress(ctx: Context): void {
  const executor = (ctx as { promisesExecutor?: Executor }).promisesExecutor;
  if (!executor?.doProgress || !executor.externalProgressChannel) {
    throw new Error("This release of hookwait does not work with this @restatedev/restate-sdk");
  }
  const drive = executor.doProgress.bind(executor);
  let awaited: Set<Driven> | undefined;

  const firstOf = (promises: Set<Driven>): Driven => ({
    tryComplete: () => Promise.all([...promises].map((promise) => promise.tryComplete())),
    unresolvedFuture() {
      const futures = [...promises].flatMap((promise) => {
        const future = promise.unresolvedFuture();
        if (!future) promises.delete(promise);
        return future ?? [];
      });
      if (futures.length > 0) return { Unknown: futures };
      awaited = undefined;
      return null;
    },
    tryCancel() {
      awaited = undefined;
      for (const promise of promises) promise.tryCancel();
    },
  });

  executor.doProgress = async (promise) => {
    if (awaited) {
      awaited.add(promise);
      // The loop may be waiting for input, with no knowledge of this one.
      executor.externalProgressChannel.signal();
    } else {
      awaited = new Set([promise]);
      await drive(firstOf(awaited));
    }
  };
}
