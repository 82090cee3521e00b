/** Takes the doctor's own callbacks from a relay, so that it needs no public URL. */

import { Api, type ApiOptions } from "../../core/api.ts";
import { pause } from "../../core/pause.ts";
import { answerCalls, type RelayCall } from "../../core/relay.ts";
import { UserFacingError } from "../../local/user-facing-error.ts";

const POLL_MS = 20;

/** How long to wait for something, and what cuts that short. */
export interface Patience {
  seconds: number;
  signal: AbortSignal;
}

/** Listens to a relay from its construction until `close`, and accepts every call. */
export class Listener {
  readonly #calls: RelayCall[] = [];
  readonly #closing = new AbortController();
  readonly #ended: Promise<void>;
  #isConnected = false;
  #trouble: Error | undefined;

  constructor(connection: ApiOptions, relay: string) {
    const keep = async (call: RelayCall): Promise<{ status: number }> => {
      this.#calls.push(call);
      return { status: 204 };
    };
    const onTrouble = (error: Error): void => {
      this.#trouble = error;
    };
    this.#ended = answerCalls(new Api(connection), relay, keep, {
      signal: this.#closing.signal,
      onConnect: () => {
        this.#isConnected = true;
      },
      onDisconnect: onTrouble,
    }).catch(onTrouble);
  }

  /** Throws unless it connects in time. */
  async connected(patience: Patience): Promise<void> {
    if (await within(patience, () => this.#isConnected)) return;
    throw new UserFacingError(
      this.#trouble?.message ?? "The WebSocket did not open",
      "Turn on WebSockets in the zone's Network settings, and check any proxy on this machine's side.",
      "Relays and `hookwait tail` need them too.",
    );
  }

  /** The waiter's callback, if it comes in time. Waiting asks nothing of the Worker. */
  callbackOf(waiterId: string, patience: Patience): Promise<RelayCall | undefined> {
    const isWanted = ({ body }: RelayCall): boolean => Buffer.from(body).includes(waiterId);
    return within(patience, () => this.#calls.find(isWanted));
  }

  close(): Promise<void> {
    this.#closing.abort();
    return this.#ended;
  }
}

async function within<T>({ seconds, signal }: Patience, find: () => T): Promise<T> {
  const deadline = Date.now() + seconds * 1_000;
  while (!find() && Date.now() < deadline) await pause(POLL_MS, signal);
  return find();
}
