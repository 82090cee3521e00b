/**
 * The I/O half of every adapter: what runs inside an engine's step. Calls and outcomes are small
 * plain data, so any engine can send and store them.
 */

import type { ApiOptions } from "../core/api.ts";
import type { Question } from "../core/question.ts";
import { digest, WaiterApi, withEvent } from "../core/waiter-api.ts";
import type { CancelResult, CreatedWaiter, Target } from "../core/wire.ts";
import { type Look, type LookRequest, look } from "./look.ts";
import { type Outcome, outcomeOf } from "./outcome.ts";
import { type Cursor, type Page, readPage, slice } from "./page.ts";

/** The call that makes a waiter. */
export interface CreateCall {
  op: "create";
  endpointId: string;
  body: string;
  key: string;
  scope: string[];
  /** A target like the run's, so that a wrong orchestrator is refused before the run acts. */
  check?: Target | undefined;
  /** Its key is not global, so the waiter is cancelled if the run is. */
  isOwn?: boolean;
}

/** The work that one step is to do. */
export type Call =
  | CreateCall
  | { op: "group"; body: string }
  | ({ op: "look" } & LookRequest)
  | { op: "page"; question: Question; from?: Cursor | undefined }
  | { op: "cancel"; id: string }
  // These two are the steps of legacy-wait.ts.
  | { op: "read"; id: string; offset: number }
  | { op: "attach"; id: string; target: Target };

/** What each kind of call gives when it succeeds. */
export interface Answers {
  /** A create that 0.1.0 recorded has no `format`. */
  create: CreatedWaiter & { format?: 2 };
  group: CreatedWaiter;
  look: Look;
  page: Page;
  cancel: CancelResult;
  /** A part of the result's JSON text, or the time that a live waiter has left. */
  read: { text: string; more: boolean } | { remainingMs: number };
  attach: { settled: boolean };
}

/** Does one step's work. It throws only what is worth retrying. */
export async function perform(options: ApiOptions, call: Call): Promise<Outcome> {
  return outcomeOf(answer(new WaiterApi(options), call), { waiterExists: call.op !== "create" });
}

async function answer(api: WaiterApi, call: Call): Promise<Answers[Call["op"]]> {
  switch (call.op) {
    case "create": {
      const added = { idempotencyKey: await scoped(call.key, call.scope), checkResume: call.check };
      return { ...(await api.create(call.endpointId, call.body, added)), format: 2 };
    }
    case "group":
      return api.group(call.body);
    case "look":
      return look(api, call);
    case "page":
      return readPage(api, call.question, call.from);
    case "cancel":
      return api.cancel(call.id);
    case "read": {
      const { result, expiresAt } = withEvent(await api.peek(call.id));
      if (!result) return { remainingMs: Math.max(0, Date.parse(expiresAt) - Date.now()) };
      const whole = JSON.stringify(result);
      const text = slice(whole, call.offset);
      const more = call.offset + text.length < whole.length;
      if (!more) await api.handOver(call.id);
      return { text, more };
    }
    case "attach":
      return { settled: (await api.attach(call.id, call.target)).result !== null };
  }
}

/** Hashed, so that the scope takes nothing from a key's 2,048 characters. */
async function scoped(key: string, scope: string[]): Promise<string> {
  return scope.length === 0 ? key : `scoped:${await digest(JSON.stringify([...scope, key]))}`;
}

/** Cancels the waiter that a create's step made, if it made one. */
export async function undoCreate(options: ApiOptions, outcome: Outcome | undefined): Promise<void> {
  if (!outcome || "refusal" in outcome) return;
  await perform(options, { op: "cancel", id: (outcome.answer as CreatedWaiter).id });
}

/** For engines whose own retries end within minutes: tries for about three days. */
export async function outlastOutage(
  attempt: () => Promise<Outcome>,
  sleep: (seconds: number, error: unknown) => Promise<void>,
): Promise<Outcome> {
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      if (failures === 80) throw error;
      await sleep(Math.min(10 * 2 ** failures, 3_600), error);
    }
  }
}
