/** How a refusal crosses an engine's step: as a value, which no engine retries or strips. */

import { ApiError, isTransient, type Refusal, refusalError } from "../core/errors.ts";

/** What a call to the API came to. */
export type Outcome<T = unknown> = { answer: T } | { refusal: Refusal };

/**
 * Throws only what is worth retrying. Once a waiter exists the run may have taken a payment, so it
 * outlasts what an operator can mend: a key rotated too early, or a proxy in hookwait's place.
 */
export async function outcomeOf<T>(
  work: Promise<T>,
  { waiterExists = true } = {},
): Promise<Outcome<T>> {
  try {
    return { answer: await work };
  } catch (error) {
    if (!(error instanceof ApiError) || isTransient(error)) throw error;
    const { status, message, code, reason } = error;
    if (waiterExists && (code === undefined || status === 401)) throw error;
    return { refusal: { status, message, code, reason } };
  }
}

/** The answer, or the refusal thrown with its class. */
export function answerOf<T>(outcome: Outcome<T>): T {
  if ("refusal" in outcome) throw refusalError(outcome.refusal);
  return outcome.answer;
}
