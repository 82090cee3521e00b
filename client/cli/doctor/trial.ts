/** Two real waits on a temporary endpoint: one that an event resumes, and one that times out. */

import { randomBytes } from "node:crypto";
import type { ApiOptions } from "../../core/api.ts";
import { verifyCallback } from "../../core/callback.ts";
import type { CreatedWaiter, Endpoint, ErrorBody, SignedRequest, Waiter } from "../../core/wire.ts";
import { UserFacingError } from "../../local/user-facing-error.ts";
import { Listener, type Patience } from "./listener.ts";
import { explained } from "./report.ts";
import { fetchJson, type Requests } from "./requests.ts";
import { abandonedEndpoints, removeEndpoint, temporaryName } from "./temporary-endpoint.ts";

/** Enough for a first try that hangs, and a second. */
const CONNECT_SECONDS = 15;

/**
 * Each method is a check, which gives what it saw or throws. A request that stores something is
 * never aborted, since it could then take effect after the clean-up.
 */
export class Trial {
  readonly #name = temporaryName();
  readonly #path = `/endpoints/${this.#name}`;
  readonly #secret = `whsec_${randomBytes(24).toString("hex")}`;
  readonly #api: Requests;
  readonly #patience: Patience;
  #listener: Listener | undefined;
  #resumedId = "";

  constructor(api: Requests, patience: Patience) {
    this.#api = api;
    this.#patience = patience;
  }

  async createEndpoint(): Promise<string> {
    const body = { source: "stripe", secret: this.#secret };
    await this.#api.request<Endpoint>("PUT", this.#path, { body });
    return `Created ${this.#name}`;
  }

  async listen(connection: ApiOptions): Promise<string> {
    const { seconds, signal } = this.#patience;
    this.#listener = new Listener(connection, this.#name);
    await this.#listener.connected({ seconds: Math.min(seconds, CONNECT_SECONDS), signal });
    return "Listening for its callbacks over a WebSocket";
  }

  /** Posts to the URL that a provider would be given, which need not be at the API's origin. */
  async sendEvent(apiOrigin: string): Promise<string> {
    const id = await this.#createWaiter("resumed", "10m");
    const signed = await this.#api.request<SignedRequest>("POST", `${this.#path}/sign`, {
      body: { secret: this.#secret, body: JSON.stringify({ id: "resumed" }) },
    });
    const { origin } = new URL(signed.url);
    try {
      const response = await fetchJson(signed.url, { ...signed, method: "POST" });
      const { error = "no waiter was resumed" } = (await response.json()) as Partial<ErrorBody>;
      const { status } = await this.#api.request<Waiter>("GET", `/waiters/${id}`);
      if (status !== "resumed") throw new Error(`${origin} answered ${response.status}: ${error}`);
    } catch (thrown) {
      const error = explained(thrown);
      if (origin !== apiOrigin) {
        error.advice.unshift(
          `Providers are given URLs at ${origin}, which PUBLIC_URL names. If that is not this`,
          "deployment's address, correct it in the wrangler config and deploy again.",
        );
      }
      throw error;
    }
    this.#resumedId = id;
    return `A signed event to ${origin} resumed its waiter`;
  }

  async takeCallback(secret: string | undefined): Promise<string> {
    const call = await this.#listener?.callbackOf(this.#resumedId, this.#patience);
    if (!call) {
      const { callbacks } = await this.#api.request<Waiter>("GET", `/waiters/${this.#resumedId}`);
      throw new UserFacingError(
        `No callback came: ${callbacks[0]?.lastError ?? "none was sent"}`,
        "Check that the config binds SENDERS. `npx wrangler tail` shows the Worker's log.",
      );
    }
    if (!secret)
      return "Its callback came. Set HOOKWAIT_CALLBACK_SECRET to check the signature too";
    await verifyCallback(call, { secret }).catch(({ message }) => {
      throw new UserFacingError(
        `The callback came, but your code would refuse it: ${message}`,
        "HOOKWAIT_CALLBACK_SECRET must be the same here as in the Worker, and this clock right.",
      );
    });
    return "Its callback came, signed with your HOOKWAIT_CALLBACK_SECRET";
  }

  /** Any read would time the waiter out by itself, so only its callback is waited for. */
  async timeOut(): Promise<string> {
    const { seconds, signal } = this.#patience;
    const id = await this.#createWaiter("never", "1s");
    if (await this.#listener?.callbackOf(id, { seconds: seconds + 1, signal })) {
      return "An alarm timed out a waiter that nothing read";
    }
    throw new UserFacingError(
      `No alarm timed out a waiter within ${seconds} s, so timeouts and retries would not be sent`,
      "Cloudflare can ring one a minute late. Past that, look for alarm errors with",
      "`npx wrangler tail`, and for a Durable Objects incident at https://www.cloudflarestatus.com.",
    );
  }

  async cleanUp(): Promise<string> {
    try {
      await removeEndpoint(this.#api, this.#name);
      const abandoned = await abandonedEndpoints(this.#api);
      for (const name of abandoned) await removeEndpoint(this.#api, name);
      return `Removed ${[this.#name, ...abandoned].join(", ")}`;
    } catch (thrown) {
      throw new UserFacingError(
        `${this.#name} may be left: ${explained(thrown).message}`,
        "Delete it in the dashboard, or run `hookwait doctor` again in an hour, which removes it.",
      );
    } finally {
      await this.#listener?.close();
    }
  }

  async #createWaiter(eventId: string, timeout: string): Promise<string> {
    const [match, resume] = [{ "event.id": eventId }, { relay: this.#name }];
    const body = { match, timeout, resume, idempotencyKey: eventId };
    return (await this.#api.request<CreatedWaiter>("POST", `${this.#path}/waiters`, { body })).id;
  }
}
