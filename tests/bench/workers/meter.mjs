/**
 * Wraps the unchanged build, and counts what Cloudflare would bill or limit. Local workerd runs
 * the Worker and all its objects in one isolate, so they share this module.
 *
 * - `/meter/take` waits for background work to end, then gives the counts and resets them.
 * - `/meter/peaks` gives the most fetches that one object of each class had awaiting headers.
 * - `/meter/skip?ms=N` moves the clock on, ringing each alarm that falls due on the way.
 */

import { DurableObject } from "cloudflare:workers";
import { AsyncLocalStorage } from "node:async_hooks";
import { advance, idle, onClock } from "./clock.js";
import * as build from "./index.js";

let counts = {};
const peaks = {};
const count = (name, by = 1) => {
  counts[name] = (counts[name] ?? 0) + by;
};

const currentObject = new AsyncLocalStorage();
const realFetch = globalThis.fetch;
globalThis.fetch = (...args) => currentObject.getStore().track(realFetch(...args));

function countRows(sql) {
  const exec = sql.exec.bind(sql);
  const unread = [];
  const read = () => {
    for (const [statement, { rowsRead, rowsWritten }] of unread.splice(0)) {
      count("rowsRead", rowsRead);
      if (rowsWritten === 0) continue;
      count("rowsWritten", rowsWritten);
      count(`rowsWritten by ${statement.trim().split(/\s+/, 3).join(" ")}`, rowsWritten);
    }
  };
  sql.exec = (statement, ...params) => {
    const cursor = exec(statement, ...params);
    // A cursor's counts are final only once its caller has read it to the end.
    if (unread.push([statement, cursor]) === 1) queueMicrotask(read);
    return cursor;
  };
}

function countAlarms(storage) {
  const setAlarm = storage.setAlarm.bind(storage);
  storage.setAlarm = (at) => {
    count("alarmsSet");
    return setAlarm(at);
  };
}

const metered = (className, Inner) =>
  class extends DurableObject {
    #inFlight = 0;
    #inner;

    constructor(state, env) {
      super(state, env);
      countRows(state.storage.sql);
      countAlarms(state.storage);
      const getByName = (name) => ({
        answer: (message) => this.track(env.SENDERS.getByName(name).answer(message)),
        fetch: (...args) => this.track(env.SENDERS.getByName(name).fetch(...args)),
      });
      this.#inner = new Inner(state, { ...env, SENDERS: { getByName } });
    }

    track(response) {
      peaks[className] = Math.max(peaks[className] ?? 0, ++this.#inFlight);
      return response.finally(() => this.#inFlight--);
    }

    answer(message) {
      count("objectRequests");
      return currentObject.run(this, () => this.#inner.answer(message));
    }

    async fetch(request) {
      count("objectRequests");
      return currentObject.run(this, () => this.#inner.fetch(request));
    }

    alarm() {
      count("alarmRuns");
      return currentObject.run(this, () => this.#inner.alarm());
    }
  };

export const EndpointObject = onClock("ENDPOINTS", metered("EndpointObject", build.EndpointObject));
export const RegistryObject = metered("RegistryObject", build.RegistryObject);
export const SenderObject = onClock("SENDERS", metered("SenderObject", build.SenderObject));

const ACTIONS = {
  peaks: () => peaks,

  async take() {
    await idle();
    const taken = counts;
    counts = {};
    return taken;
  },

  async skip(query, env) {
    await advance(Number(query.get("ms")), env);
    return {};
  },
};

export default {
  async fetch(request, env, context) {
    const { pathname, searchParams } = new URL(request.url);
    const [, first, action] = pathname.split("/");
    if (first === "meter") return Response.json(await ACTIONS[action](searchParams, env));
    count("workerRequests");
    return build.default.fetch(request, env, context);
  },
};
