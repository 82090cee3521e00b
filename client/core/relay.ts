/** A relay's listener: takes each call from the connection, and reports what came of it. */

import { type Api, segment } from "./api.ts";
import { type Frame, type Reader, type SocketOptions, stayConnected, tell } from "./socket.ts";

/** One attempt at a callback: the POST that hookwait would have made itself. */
export interface RelayCall {
  /** Empty, or a path that may have a query. */
  path: string;
  /** `webhook-id` is the same on every attempt. A named engine's token is here too. */
  headers: Record<string, string>;
  body: Uint8Array<ArrayBuffer>;
}

/** What came of a call. `cause` is what was thrown, and stays in this process. */
export type RelayAnswer = { cause?: unknown } & (
  | { status: number; retryAfter?: string | undefined }
  | { error: "unreachable" | "timeout" }
);

/** Does a call's work, and never throws. `signal` aborts when hookwait has stopped waiting. */
export type Answerer = (call: RelayCall, signal: AbortSignal) => Promise<RelayAnswer>;

/** How a listener is connected and watched. */
export interface RelayOptions extends SocketOptions {
  /** Called as each call arrives. */
  onCall?: ((call: RelayCall) => void) | undefined;
  /** Called as each call is answered. */
  onAnswer?: ((call: RelayCall, answer: RelayAnswer) => void) | undefined;
}

interface CallFrame extends Frame, Omit<RelayCall, "body"> {
  id: string;
  size: number;
  timeoutMs: number;
}

/** Answers a relay's calls, many at once, until `signal` aborts and those in hand are done. */
export async function answerCalls(
  api: Api,
  relay: string,
  answerer: Answerer,
  options: RelayOptions,
): Promise<void> {
  const inHand = new Set<Promise<void>>();

  function newReader(send: (frame: Frame) => void): Reader {
    async function work({ id, path, headers, timeoutMs }: CallFrame, body: RelayCall["body"]) {
      const call = { path, headers, body };
      void tell(options.onCall, call);
      const answer = await within(timeoutMs, (signal) => answerer(call, signal));
      const report = { type: "answer", id, ...answer, cause: undefined };
      send(report);
      void tell(options.onAnswer, call, answer);
    }
    return {
      ...assembler((frame, body) => {
        // hookwait repeats a call that is unanswered when the connection closes.
        if (options.signal?.aborted) return;
        const working = work(frame, body).finally(() => inHand.delete(working));
        inHand.add(working);
      }),
      finish: () => Promise.allSettled(inHand),
    };
  }

  // By this id a new connection replaces one that the server has not yet found dead.
  const query = { listener: crypto.randomUUID() };
  const channel = { path: `/relays/${segment(relay)}/listen`, query, newReader };
  await stayConnected(api, channel, options).finally(() => Promise.allSettled(inHand));
}

/** Joins each call's frame with the parts of its body, which follow it. */
function assembler(onWhole: (frame: CallFrame, body: RelayCall["body"]) => void): Reader {
  let next: { frame: CallFrame; body: RelayCall["body"]; filled: number } | undefined;
  return {
    onFrame(given) {
      if (given.type !== "call") return;
      const frame = given as CallFrame;
      next = { frame, body: new Uint8Array(frame.size), filled: 0 };
    },
    onBytes(bytes) {
      if (!next) return;
      const { frame, body } = next;
      body.set(bytes, next.filled);
      next.filled += bytes.length;
      if (next.filled < body.length) return;
      next = undefined;
      onWhole(frame, body);
    },
  };
}

/** Answers `timeout` after `ms`, whether or not the work heeds its signal. */
function within(
  ms: number,
  work: (signal: AbortSignal) => Promise<RelayAnswer>,
): Promise<RelayAnswer> {
  return new Promise((resolve) => {
    const late = new AbortController();
    const timer = setTimeout(() => {
      resolve({ error: "timeout" });
      late.abort();
    }, ms);
    void work(late.signal)
      .then(resolve)
      .finally(() => clearTimeout(timer));
  });
}
