/** `hookwait tail`: reads new deliveries whenever the server says that it has some. */

import { setTimeout as sleep } from "node:timers/promises";
import type { Api } from "../../core/api.ts";
import { isTransient } from "../../core/errors.ts";
import { stringify } from "../../core/json.ts";
import { pages } from "../../core/management.ts";
import type { DeliverySummary } from "../../core/wire.ts";
import { command } from "../command.ts";
import { API_OPTIONS, connect } from "../connect.ts";
import { Nudges } from "../nudges.ts";
import { newest, PAGE_SIZE, type Query, TENANT_OPTION } from "../paging.ts";
import { note, print } from "../terminal.ts";

/** However busy the deployment is, the list is read no more often than this. */
const BETWEEN_READS_MS = 1_000;
const SHOWN_AT_START = 10;
/** Endpoints have their own clocks, so a new delivery can sort a little below one already seen. */
const SKEW_MS = 10_000;

/** Prints the latest deliveries, and then each new one. */
export const tail = command({
  positionals: ["[endpoint]"],
  summary: "Print deliveries as they arrive",
  details: [
    "With --json, one object a line.",
    "A refused request is not a delivery: `hookwait endpoints <endpoint>` counts those.",
  ],
  options: { ...TENANT_OPTION, ...API_OPTIONS },
  async run(options, name?: string) {
    const api = connect(options);
    const query = { "filter[endpoint]": name, "filter[tenantId]": options.tenant };
    const show = (delivery: DeliverySummary): void =>
      print(options.json ? stringify(delivery) : lineOf(delivery));

    const recent = await newest<DeliverySummary>(api, "/deliveries", query, PAGE_SIZE - 1);
    note("Waiting for deliveries. Ctrl-C stops.");
    recent.slice(0, SHOWN_AT_START).reverse().forEach(show);
    const follower = new Follower(api, query, recent);
    const nudges = new Nudges(api, name);
    try {
      for (;;) {
        if (!follower.isDown) await nudges.next();
        (await follower.read()).forEach(show);
        await sleep(BETWEEN_READS_MS);
      }
    } finally {
      nudges.close();
    }
  },
});

function lineOf(delivery: DeliverySummary): string {
  const { createdAt, id, status, declaredId, providerEventId, eventType } = delivery;
  const columns = [createdAt, id, status.padEnd("processing".length), declaredId];
  return [...columns, providerEventId, eventType].filter(Boolean).join("  ");
}

class Follower {
  readonly #api: Api;
  readonly #query: Query;
  /** The time of each known delivery at or after `#floor`. Nothing earlier is new. */
  readonly #seen = new Map<string, number>();
  #floor: number;
  /** The last read failed. */
  isDown = false;

  constructor(api: Api, query: Query, recent: DeliverySummary[]) {
    this.#api = api;
    this.#query = query;
    const oldest = recent[PAGE_SIZE - 1];
    this.#floor = oldest ? Date.parse(oldest.createdAt) + 1 : 0;
    this.#remember(recent);
  }

  /** What has arrived since the last read, oldest first. An outage only delays it. */
  async read(): Promise<DeliverySummary[]> {
    try {
      const fresh = await this.#readFresh();
      this.#remember(fresh);
      if (this.isDown) note("Connected again.");
      this.isDown = false;
      return fresh.reverse();
    } catch (error) {
      if (!isTransient(error)) throw error;
      if (!this.isDown) note(`${(error as Error).message}. Still trying.`);
      this.isDown = true;
      return [];
    }
  }

  async #readFresh(): Promise<DeliverySummary[]> {
    const query = {
      ...this.#query,
      "filter[from]": new Date(this.#floor).toISOString(),
      "page[size]": PAGE_SIZE,
    };
    const fresh: DeliverySummary[] = [];
    for await (const page of pages<DeliverySummary>(this.#api, "/deliveries", query)) {
      const unseen = page.filter(({ id }) => !this.#seen.has(id));
      if (page.length > 0 && unseen.length === 0) break;
      fresh.push(...unseen);
    }
    return fresh;
  }

  #remember(deliveries: DeliverySummary[]): void {
    for (const { id, createdAt } of deliveries) {
      this.#seen.set(id, Date.parse(createdAt));
      this.#floor = Math.max(this.#floor, Date.parse(createdAt) - SKEW_MS);
    }
    for (const [id, time] of this.#seen) {
      if (time < this.#floor) this.#seen.delete(id);
    }
  }
}
