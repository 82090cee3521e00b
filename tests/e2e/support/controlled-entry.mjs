/**
 * The built Worker, with switches for what a test cannot wait for or local workerd never does.
 * It runs inside workerd. `POST /control` with JSON sets switches, and answers `state`.
 */

import { DurableObject } from "cloudflare:workers";
import Edge, { EndpointObject as Endpoint } from "index.js";

export { RegistryObject, SenderObject } from "index.js";

const state = {
  /** Objects answer nothing while this is set. */
  slowObjects: false,
  /** Ends a request as soon as its caller hangs up, as production does 30 seconds later. */
  noWaitUntil: false,
  /** The time at which the clock stands still, if it does. */
  stoppedAt: null,
  /** How far the clock is ahead. While it is behind, alarms wait for it to be put right. */
  skippedMs: 0,
  /** Makes the clock throw once, which unwinds through WASM as a trap does. */
  trapsOnce: false,
  /** The longest message that has reached an object. */
  longestMessage: 0,
  /** Requests that have reached the edge, that it has answered, and that objects are holding. */
  arrived: 0,
  answered: 0,
  atObjects: 0,
};

const realNow = Date.now;
Date.now = () => {
  if (state.trapsOnce) {
    state.trapsOnce = false;
    throw new WebAssembly.RuntimeError("unreachable");
  }
  return (state.stoppedAt ?? realNow()) + state.skippedMs;
};

async function received(bytes, work) {
  state.atObjects++;
  state.longestMessage = Math.max(state.longestMessage, bytes);
  try {
    while (state.slowObjects) await scheduler.wait(50);
    return await work();
  } finally {
    state.atObjects--;
  }
}

export class EndpointObject extends DurableObject {
  constructor(...given) {
    super(...given);
    this.endpoint = new Endpoint(...given);
  }

  answer(message) {
    return received(message.length, () => this.endpoint.answer(message));
  }

  fetch(request) {
    return received(request.headers.get("content-length"), () => this.endpoint.fetch(request));
  }

  async alarm() {
    while (state.skippedMs < 0) await scheduler.wait(50);
    return this.endpoint.alarm();
  }
}

export default {
  async fetch(request, env, context) {
    if (request.url.endsWith("/control")) {
      return Response.json(Object.assign(state, await request.json()));
    }
    if (state.noWaitUntil) context.waitUntil = () => {};
    state.arrived++;
    const response = await Edge.fetch(request, env, context);
    state.answered++;
    return response;
  },
};
