/**
 * The built Worker, with a stand-in for jurisdictions and location hints, which local workerd lacks.
 * As on Cloudflare, one name is another object in each jurisdiction. `GET /stubs` says what the
 * Worker has asked for. It runs inside workerd.
 */

import { DurableObject } from "cloudflare:workers";
import * as build from "index.js";

const stubs = [];
const envs = new WeakMap();

function namespace(real, binding, jurisdiction) {
  return {
    jurisdiction: (name) => namespace(real, binding, name),
    getByName(name, options) {
      stubs.push({ binding, name, jurisdiction, locationHint: options?.locationHint });
      const stub = real.getByName(jurisdiction ? `${jurisdiction}/${name}` : name);
      return {
        answer: (message) => stub.answer(message, jurisdiction),
        fetch: (url, init) =>
          stub.fetch(url, { ...init, headers: { ...init.headers, place: jurisdiction ?? "" } }),
      };
    },
  };
}

function placed(env) {
  const bindings = ["ENDPOINTS", "REGISTRY", "SENDERS"].map((it) => [it, namespace(env[it], it)]);
  if (!envs.has(env)) envs.set(env, { ...env, ...Object.fromEntries(bindings) });
  return envs.get(env);
}

/** An object that knows its jurisdiction, as `state.id` does on Cloudflare. */
function knowingItsPlace(Inner) {
  return class extends DurableObject {
    constructor(state, env) {
      super(state, env);
      this.start = (jurisdiction) => {
        Object.defineProperty(state, "id", { value: { jurisdiction }, configurable: true });
        return new Inner(state, placed(env));
      };
    }

    answer(message, jurisdiction) {
      this.inner ??= this.start(jurisdiction);
      return this.inner.answer(message);
    }

    fetch(request) {
      this.inner ??= this.start(request.headers.get("place") || undefined);
      return this.inner.fetch(request);
    }

    alarm() {
      return this.inner?.alarm();
    }
  };
}

export const EndpointObject = knowingItsPlace(build.EndpointObject);
export const SenderObject = knowingItsPlace(build.SenderObject);
export const { RegistryObject } = build;

export default {
  fetch(request, env, context) {
    if (request.url.endsWith("/stubs")) return Response.json(stubs);
    return build.default.fetch(request, placed(env), context);
  },
};
