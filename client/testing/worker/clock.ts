/**
 * A clock that can be moved, for a module that wraps the built Worker. It runs inside workerd, which
 * locally keeps the Worker and all its objects in one isolate. No deployment loads it.
 */

import { DurableObject } from "cloudflare:workers";

/** The parts of a Durable Object's state that the clock stands in front of. */
interface ObjectState {
  id: { toString(): string };
  storage: {
    getAlarm(): Promise<number | null>;
    setAlarm(at: number): Promise<void>;
    deleteAlarm(): Promise<void>;
  };
  waitUntil(task: Promise<unknown>): void;
  getWebSocketAutoResponseTimestamp(socket: unknown): Date | null;
}

/** What the runtime calls on one of hookwait's objects. */
interface Handlers {
  answer(message: Uint8Array): Promise<unknown>;
  fetch(request: Request): Promise<Response>;
  alarm(): Promise<void>;
  webSocketMessage?(socket: unknown, message: unknown): void;
  webSocketClose?(socket: unknown): void;
  webSocketError?(socket: unknown): void;
}

interface Namespace {
  idFromString(id: string): unknown;
  get(id: unknown): { fetch(url: string): Promise<Response> };
}

/** A Worker's settings and bindings. */
export type Env = Record<string, unknown>;
/** One of the build's Durable Object classes. */
export type ObjectClass = new (state: ObjectState, env: Env) => Handlers;

/** Makes an object ring its alarm if that is due, or else set it by the clock as it is now. */
const WAKE_URL = "http://clock/wake";

const realNow = Date.now;
let skippedMs = 0;
Date.now = () => realNow() + skippedMs;

/** The alarms that are set, by their objects' ids. `at` is on the moved clock. */
const alarms = new Map<string, { id: string; binding: string; at: number }>();
let running = 0;
let changes = 0;

/** Holds the clock still until `work` ends. A jump would end its leases and deadlines. */
export function undisturbed<T>(work: Promise<T>): Promise<T> {
  running++;
  return work.finally(() => running--);
}

/** As `undisturbed`, for work that may change what is stored. */
export function changing<T>(work: Promise<T>): Promise<T> {
  return undisturbed(work.finally(() => changes++));
}

/** A number that grows whenever such work ends. */
export function changeCount(): number {
  return changes;
}

/** Resolves when no work is under way. */
export async function idle(): Promise<void> {
  while (running > 0) await new Promise((resolve) => setTimeout(resolve, 1));
}

/** Moves the clock on by `ms`. It stops at each alarm on the way, until all that this starts is done. */
export async function advance(ms: number, env: Env): Promise<void> {
  const end = skippedMs + ms;
  const wake = ({ id, binding }: { id: string; binding: string }): Promise<Response> => {
    const objects = env[binding] as Namespace;
    return objects.get(objects.idFromString(id)).fetch(WAKE_URL);
  };
  for (;;) {
    await idle();
    const [next] = [...alarms.values()].sort((one, other) => one.at - other.at);
    // An object that has more to do at once sets its alarm for the next millisecond.
    if (!next || next.at - 1 > realNow() + end) break;
    skippedMs = Math.min(end, Math.max(skippedMs, next.at - realNow()));
    await wake(next);
  }
  skippedMs = end;
  await Promise.all([...alarms.values()].map(wake));
}

/** The class of the objects behind `binding`, with their alarms on this clock. */
export function onClock(binding: string, Inner: ObjectClass): ObjectClass {
  return class extends DurableObject {
    readonly #state: ObjectState;
    readonly #inner: Handlers;

    constructor(state: ObjectState, env: Env) {
      super(state, env);
      putOnClock(state, binding);
      this.#state = state;
      this.#inner = new Inner(state, env);
    }

    answer(message: Uint8Array): Promise<unknown> {
      return this.#inner.answer(message);
    }

    async fetch(request: Request): Promise<Response> {
      if (request.url !== WAKE_URL) return this.#inner.fetch(request);
      const { storage, id } = this.#state;
      const at = alarms.get(id.toString())?.at;
      if (at !== undefined && at <= Date.now()) {
        await Promise.all([storage.deleteAlarm(), this.alarm()]);
      } else if (at !== undefined) {
        // The runtime's own method, which a wrapper that counts alarms does not see.
        await Object.getPrototypeOf(storage).setAlarm.call(storage, at - skippedMs);
      }
      return new Response();
    }

    alarm(): Promise<void> {
      alarms.delete(this.#state.id.toString());
      return changing(this.#inner.alarm());
    }

    webSocketMessage(socket: unknown, message: unknown): void {
      this.#inner.webSocketMessage?.(socket, message);
    }

    webSocketClose(socket: unknown): void {
      this.#inner.webSocketClose?.(socket);
    }

    webSocketError(socket: unknown): void {
      this.#inner.webSocketError?.(socket);
    }
  };
}

function putOnClock(state: ObjectState, binding: string): void {
  const { storage } = state;
  const id = state.id.toString();
  const setAlarm = storage.setAlarm.bind(storage);
  storage.setAlarm = (at) => {
    alarms.set(id, { id, binding, at });
    return setAlarm(at - skippedMs);
  };
  storage.getAlarm = async () => alarms.get(id)?.at ?? null;

  const waitUntil = state.waitUntil.bind(state);
  state.waitUntil = (task) => waitUntil(changing(task));
  // A listener pings in real time, and would seem silent for as long as was skipped.
  state.getWebSocketAutoResponseTimestamp = () => new Date(Date.now());
}
