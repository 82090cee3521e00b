/** Tells `tail` when to read: as the server says so, or each second while it has no connection. */

import type { Api } from "../core/api.ts";
import { stayConnected } from "../core/socket.ts";

/** Whether there may be deliveries that have not been read. */
export class Nudges {
  readonly #stopping = new AbortController();
  #isConnected = false;
  #hasNews = false;
  #wake: (() => void) | undefined;

  constructor(api: Api, endpoint: string | undefined) {
    const channel = {
      path: "/tail",
      query: { endpoint },
      newReader: () => ({
        onFrame: ({ type }: { type: string }) => type === "deliveries" && this.#nudge(),
      }),
    };
    stayConnected(api, channel, {
      signal: this.#stopping.signal,
      // What came before the connection was made is announced by nobody.
      onConnect: () => this.#nudge(true),
      onDisconnect: () => this.#nudge(false),
      // If the key is the cause, the next read says so.
    }).catch(() => this.#nudge(false));
  }

  /** Resolves once a read is due. A nudge that came during the last read counts. */
  async next(): Promise<void> {
    if (this.#isConnected && !this.#hasNews) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    this.#hasNews = false;
  }

  close(): void {
    this.#stopping.abort();
  }

  #nudge(isConnected = this.#isConnected): void {
    this.#isConnected = isConnected;
    this.#hasNews = true;
    this.#wake?.();
  }
}
