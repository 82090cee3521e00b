/** Records for the wide rows to work on, all made through the API. */

import { newOrders, SECRET } from "../../events.mjs";
import { bulk, largeSample, sample, signed } from "./samples.mjs";

export const TENANT = "acme";
/** Nobody listens to it, so its callbacks stay pending at no cost. */
export const IDLE_RELAY = "nobody";

export const waitingFor = (ref, fields) => ({ match: { "event.ref": ref }, ...fields });

export const deliver = (hookwait, events) =>
  hookwait.deliver(events.map((event) => signed(hookwait.ingestUrl, event)));

/** Live waiters, and the requests that would resume them. */
export async function liveWaiters(hookwait, count, fields) {
  const refs = newOrders(count);
  const ids = await hookwait.createWaiters(refs.map((ref) => waitingFor(ref, fields)));
  return { ids, refs, events: refs.map((ref, n) => signed(hookwait.ingestUrl, sample(n, ref))) };
}

export async function endedWaiters(hookwait, count, fields) {
  const { ids, refs, events } = await liveWaiters(hookwait, count, fields);
  const deliveries = (await hookwait.deliver(events)).map(({ json }) => json.deliveryId);
  return { ids, refs, deliveries };
}

/** A live stream, and the requests that would fill it. */
export async function liveStream(hookwait, count, fields) {
  const [ref] = newOrders(1);
  const [id] = await hookwait.createWaiters([waitingFor(ref, { maxEvents: count, ...fields })]);
  const events = Array.from({ length: count }, (_, n) =>
    signed(hookwait.ingestUrl, sample(n, ref)),
  );
  return { id, ref, events };
}

export async function endedStream(hookwait, count) {
  const { id, ref, events } = await liveStream(hookwait, count);
  await hookwait.deliver(events);
  return { id, ref };
}

/** A waiter that an event of about `bytes` has resumed. */
export async function largeResult(hookwait, bytes, fields) {
  const [ref] = newOrders(1);
  const [id] = await hookwait.createWaiters([waitingFor(ref, fields)]);
  const [{ json }] = await deliver(hookwait, [largeSample(bulk(bytes), ref)]);
  return { id, ref, delivery: json.deliveryId };
}

/**
 * A deployment that grows. Of its waiters, a fifth stay live, a fifth have a pending callback, and
 * the rest have an accepted one. It has as many deliveries, an endpoint for each 125 and a key for
 * each 100. One waiter, the oldest, is tagged `rare`.
 */
export class History {
  #hookwait;
  #destination;
  #endpoints = 0;
  #keys = 0;
  records = 0;

  constructor(hookwait, destination) {
    this.#hookwait = hookwait;
    this.#destination = destination;
  }

  async growTo(records) {
    const hookwait = this.#hookwait;
    const resume = { url: this.#destination.url };
    this.oldest ??= await endedWaiters(hookwait, 1, { tags: "rare", resume });
    const fifth = Math.ceil((records - this.records) / 5);
    this.records += 5 * fifth;
    await endedWaiters(hookwait, fifth, { resume: { relay: IDLE_RELAY } });
    this.live = await liveWaiters(hookwait, fifth, {
      tags: ["open", "eu"],
      filter: "event.id != 0",
    });
    await deliver(
      hookwait,
      newOrders(fifth).map((ref, n) => sample(n, ref)),
    );
    this.ended = await endedWaiters(hookwait, 3 * fifth, { resume, context: { step: "ship" } });
    await this.#destination.take(3 * fifth);
    for (; this.#endpoints < records / 125; this.#endpoints++) await this.#addEndpoint();
    for (; this.#keys < records / 100; this.#keys++) {
      await hookwait.api("POST", "/keys", { name: `key-${this.#keys}`, role: "read" });
    }
  }

  async #addEndpoint() {
    const path = `/endpoints/other-${this.#endpoints}`;
    const { url } = await this.#hookwait.api("PUT", path, { source: "stripe", secret: SECRET });
    await this.#hookwait.api("POST", `${path}/waiters`, waitingFor("other"));
    await this.#hookwait.deliver([signed(url, sample(this.#endpoints, "other"))]);
  }
}
