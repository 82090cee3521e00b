/** `webhooks.listen`: takes a relay's callbacks in this process, with no inbound route. */

import type { ApiOptions } from "./api.ts";
import { readCallback, type VerifiedCallback } from "./callback.ts";
import { invalid } from "./errors.ts";
import { forwardBase, forwarder } from "./forward.ts";
import { parse } from "./json.ts";
import {
  type Answerer,
  answerCalls,
  type RelayAnswer,
  type RelayCall,
  type RelayOptions,
} from "./relay.ts";
import { configuredApi } from "./waiter-api.ts";
import type { CallbackBody } from "./wire.ts";

/** Restate's call has a callback's own body, so only its path tells it from one. */
const RESTATE_PATH = /\/restate\/awakeables\/[^/?]+\/resolve(?:\?|$)/;

type Taker = (call: RelayCall, signal: AbortSignal) => Promise<void>;

/** Takes one callback. If it throws, or takes over ten seconds, the callback comes again. */
export type CallbackHandler<TEvent = unknown> = (
  callback: VerifiedCallback<TEvent>,
  /** `path` is the target's, or empty. `signal` aborts when the time is up. */
  call: { path: string; signal: AbortSignal },
) => unknown;

/** What to do with each callback: handle it here, or post it to a server that this process can reach. */
export type ListenOptions<TEvent = unknown> = RelayOptions &
  (
    | { onCallback: CallbackHandler<TEvent>; forwardTo?: undefined }
    | { forwardTo: string; onCallback?: undefined }
  );

/** Listens until `signal` aborts. It outlasts any outage, and throws if its key is refused. */
export async function listen<TEvent>(
  settings: ApiOptions,
  relay: string,
  { onCallback, forwardTo, ...options }: ListenOptions<TEvent>,
): Promise<void> {
  if (!onCallback === !forwardTo) throw invalid("listen takes either onCallback or forwardTo");
  if (onCallback) return listenWith(settings, relay, handing(onCallback, settings), options);
  await answerAloud(settings, relay, forwarder(forwardBase("forwardTo", forwardTo)), options);
}

/**
 * Listens with `take`, which accepts a call by returning. No signature is checked: the call came
 * over a connection that this process opened to hookwait.
 */
export function listenWith(
  settings: ApiOptions,
  relay: string,
  take: Taker,
  options: RelayOptions,
): Promise<void> {
  const answerer: Answerer = (call, signal) =>
    take(call, signal).then(
      () => ({ status: 204 }),
      (cause) => ({ status: 500, cause }),
    );
  return answerAloud(settings, relay, answerer, options);
}

async function answerAloud(
  settings: ApiOptions,
  relay: string,
  answerer: Answerer,
  options: RelayOptions,
): Promise<void> {
  await answerCalls(configuredApi(settings), relay, answerer, {
    ...options,
    // By default, a listener that is failing must not look like one that is idle.
    onDisconnect:
      options.onDisconnect ?? ((cause) => console.warn(`${cause.message}. Still trying.`)),
    onAnswer: options.onAnswer ?? logFailure,
  });
}

function logFailure({ headers }: RelayCall, answer: RelayAnswer): void {
  if ("status" in answer && answer.status >= 200 && answer.status < 300) return;
  const outcome = "status" in answer ? `status ${answer.status}` : answer.error;
  console.error(`The callback ${headers["webhook-id"]} failed:`, answer.cause ?? outcome);
}

function handing<TEvent>(handler: CallbackHandler<TEvent>, settings: ApiOptions): Taker {
  return async ({ path, headers, body: bytes }, signal) => {
    const body = parse<CallbackBody>(new TextDecoder().decode(bytes), String);
    if (typeof body.ok !== "boolean" || RESTATE_PATH.test(path)) {
      throw new Error("This call is for an engine's own API. Listen with forwardTo");
    }
    const id = headers["webhook-id"] as string;
    const callback = await readCallback<TEvent>(id, body, settings);
    // Fetching its event may have used up the time, and then the callback is coming again.
    signal.throwIfAborted();
    await handler(callback, { path, signal });
  };
}
