/** A WebSocket to a deployment, which is kept alive and opened again whenever it is lost. */

import type { Api, RequestOptions } from "./api.ts";
import {
  ApiConnectionError,
  ApiError,
  type HookwaitError,
  isTransient,
  whyFetchFailed,
} from "./errors.ts";
import { pause } from "./pause.ts";

const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 2_000;
const READY_WITHIN_MS = 10_000;
const DIAGNOSE_WITHIN_MS = 2_000;

/** The part of the standard `WebSocket` that is used. */
export interface Socket {
  binaryType: string;
  send(text: string): void;
  close(code: number): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
  addEventListener(type: "close" | "error", listener: () => void): void;
}

/** How a connection is made, watched and ended. */
export interface SocketOptions {
  /** Ends it. */
  signal?: AbortSignal | undefined;
  /** Called each time that it is connected. */
  onConnect?: (() => void) | undefined;
  /** Called once for each outage, with its cause. It is tried again until it is back. */
  onDisconnect?: ((cause: HookwaitError) => void) | undefined;
  /** For Node 20, which has none of its own: for example, that of the package `ws`. */
  WebSocket?: (new (url: string, protocols: string[]) => Socket) | undefined;
}

/** A text frame from the server. A reader passes over a `type` that it does not know. */
export interface Frame {
  type: string;
}

/** Reads one connection. */
export interface Reader {
  onFrame(frame: Frame): void;
  onBytes?(bytes: Uint8Array): void;
  /** What is left to do before the connection is closed on purpose. */
  finish?(): Promise<unknown>;
}

/** What to connect to. */
export interface Channel {
  path: string;
  query: RequestOptions["query"];
  /** Called for each connection. What is sent once that has closed is dropped. */
  newReader(send: (frame: Frame) => void): Reader;
}

/** Resolves once `signal` has ended it, and throws a refusal that trying again would not mend. */
export async function stayConnected(
  api: Api,
  channel: Channel,
  { signal, onConnect, onDisconnect, WebSocket = globalThis.WebSocket }: SocketOptions,
): Promise<void> {
  if (!WebSocket) throw new TypeError("This needs Node 22 or later, or the option WebSocket");
  let failures = 0;
  let hasOpened = false;
  const onReady = (): void => {
    [failures, hasOpened] = [0, true];
    void tell(onConnect);
  };
  while (!signal?.aborted) {
    const socket = new WebSocket(...api.socketArguments(channel.path, channel.query));
    const cause = await read(socket, channel, { baseURL: api.baseURL, signal, onReady });
    if (!cause || signal?.aborted) return;
    if (!isTransient(cause)) throw cause;
    if (failures === 0) {
      const isUnexplained = !hasOpened && cause instanceof ApiConnectionError;
      void tell(onDisconnect, isUnexplained ? await explained(cause, api) : cause);
    }
    const retryMs = Math.min(FIRST_RETRY_MS * 2 ** failures++, LONGEST_RETRY_MS);
    await pause(retryMs * (0.5 + Math.random() / 2), signal).catch(() => {});
  }
}

/** Calls an observer. What it throws is logged, and changes nothing about what it observes. */
export async function tell<T extends unknown[]>(
  observer: ((...news: T) => unknown) | undefined,
  ...news: T
): Promise<void> {
  try {
    await observer?.(...news);
  } catch (error) {
    console.error("A function that watches a hookwait listener threw:", error);
  }
}

/** The standard WebSocket never says why it did not open, so a plain request is made to find out. */
async function explained({ message }: HookwaitError, api: Api): Promise<HookwaitError> {
  try {
    const init = { redirect: "manual", signal: AbortSignal.timeout(DIAGNOSE_WITHIN_MS) } as const;
    const { ok, status, body } = await api.fetch(`${api.baseURL}/health`, init);
    await body?.cancel();
    const advice = ok ? ", so check that no proxy stops WebSockets" : "";
    return new ApiConnectionError(`${message}: /health answers ${status}${advice}`);
  } catch (cause) {
    return new ApiConnectionError(`${message}: ${whyFetchFailed(cause)}`, { cause });
  }
}

interface Reading {
  baseURL: string;
  signal: AbortSignal | undefined;
  onReady(): void;
}

/** Reads a connection to its end, and gives why it ended, unless that was `signal`. */
function read(
  socket: Socket,
  channel: Channel,
  { baseURL, signal, onReady }: Reading,
): Promise<HookwaitError | undefined> {
  return new Promise((resolve) => {
    let state: "opening" | "ready" | "ended" = "opening";
    let hasHeard = false;
    const reader = channel.newReader((frame) => {
      if (state === "ready") socket.send(JSON.stringify(frame));
    });
    let timer = setInterval(lose, READY_WITHIN_MS);

    function end(cause?: HookwaitError): void {
      if (state === "ended") return;
      state = "ended";
      clearInterval(timer);
      signal?.removeEventListener("abort", stop);
      // A connection that has gone silent would never answer this, so it is not waited for.
      socket.close(1000);
      resolve(cause);
    }

    function lose(): void {
      const what = state === "ready" ? "Lost the connection to" : "Could not open a WebSocket to";
      end(new ApiConnectionError(`${what} hookwait at ${baseURL}`));
    }

    async function stop(): Promise<void> {
      await reader.finish?.();
      end();
    }

    function ping(): void {
      if (hasHeard) socket.send("ping");
      else lose();
      hasHeard = false;
    }

    function onText(text: string): void {
      const frame = frameOf(text);
      if (frame?.type === "ready") {
        state = "ready";
        clearInterval(timer);
        timer = setInterval(ping, frame.pingMs);
        onReady();
      } else if (frame?.type === "error") {
        end(new ApiError(frame.status, frame.message, frame.code));
      } else if (frame) {
        reader.onFrame(frame);
      }
    }

    socket.binaryType = "arraybuffer";
    socket.addEventListener("message", ({ data }) => {
      if (state === "ended") return;
      hasHeard = true;
      if (typeof data === "string") onText(data);
      else reader.onBytes?.(new Uint8Array(data as ArrayBuffer));
    });
    socket.addEventListener("error", lose);
    socket.addEventListener("close", lose);
    signal?.addEventListener("abort", stop);
  });
}

type OwnFrame =
  | { type: "ready"; pingMs: number }
  | { type: "error"; status: number; code: string; message: string };

/** Undefined for the bare word `pong`. */
function frameOf(text: string): OwnFrame | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
