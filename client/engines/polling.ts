/** Waiting with no callback: the run sleeps on its engine's timer, and looks again. */

import { milliseconds } from "../core/duration.ts";
import { invalid } from "../core/errors.ts";

/** Engines time in seconds. */
export const SHORTEST_PAUSE_MS = 1_000;
/** A result is late by at most this share of the time that the run had waited for it. */
export const PAUSE_GROWTH = 0.1;
/** With this default, a wait of any length stays far below Inngest's 1,000 steps in a run. */
const LONGEST_SHARE_OF_TIMEOUT = 0.01;

/** The option with which a run needs no inbound route. */
export interface PollOption {
  /**
   * The run asks hookwait, at growing pauses, in place of being called back. A duration such as
   * `"30s"` is the longest pause.
   */
  poll?: boolean | string | undefined;
}

/** How a run polls. */
export interface Polling {
  longestPauseMs?: number;
}

/** How a run learns that a waiter has ended. */
export type Waking =
  { orchestrator: string; polling?: undefined } | { orchestrator?: undefined; polling: Polling };

/** Undefined unless the options ask for polling. */
export function pollingOf({ poll }: PollOption): Polling | undefined {
  if (poll === undefined || poll === false) return undefined;
  if (poll === true) return {};
  const longestPauseMs = milliseconds("poll", poll);
  if (longestPauseMs < SHORTEST_PAUSE_MS) throw invalid(`poll must be "1s" or more, not "${poll}"`);
  return { longestPauseMs };
}

/** `poll` comes first, so that one flag can switch a run whose options name an engine. */
export function wakingOf(options: PollOption & { orchestrator?: string | undefined }): Waking {
  const polling = pollingOf(options);
  if (polling) return { polling };
  if (options.orchestrator) return { orchestrator: options.orchestrator };
  throw invalid(
    "webhooksFor needs `orchestrator`, this engine's name in hookwait's ORCHESTRATORS, or `poll: true`",
  );
}

/** The pause before the next look at a waiter that was first looked at `since`. */
export function pollPauseMs(
  { since, now, expiresAt }: { since: number; now: number; expiresAt: number },
  { longestPauseMs = (expiresAt - since) * LONGEST_SHARE_OF_TIMEOUT }: Polling = {},
): number {
  // A timeout is known in advance, so it need not be late.
  const leftMs = expiresAt > now ? expiresAt - now : Infinity;
  const grownMs = (now - (expiresAt > now ? since : Math.max(since, expiresAt))) * PAUSE_GROWTH;
  return Math.ceil(Math.max(SHORTEST_PAUSE_MS, Math.min(grownMs, longestPauseMs, leftMs)));
}
