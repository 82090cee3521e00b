/**
 * The built Worker, whose objects are reached as those of 0.1.0 are: only by fetch, and with a short
 * reply in a header. It runs inside workerd. `GET /fetches` says how many each class has had.
 */

import * as build from "index.js";

const fetches = {};

const fetchOnly = (className, Inner) =>
  class {
    constructor(...given) {
      this.inner = new Inner(...given);
    }

    async fetch(request) {
      fetches[className] = (fetches[className] ?? 0) + 1;
      const response = await this.inner.fetch(request);
      if (className === "SenderObject") return response;
      const reply = await response.clone().text();
      return /^[!-~]{1,1024}$/.test(reply) ? new Response(null, { headers: { reply } }) : response;
    }

    alarm() {
      return this.inner.alarm();
    }
  };

export const EndpointObject = fetchOnly("EndpointObject", build.EndpointObject);
export const RegistryObject = fetchOnly("RegistryObject", build.RegistryObject);
export const SenderObject = fetchOnly("SenderObject", build.SenderObject);

export default {
  fetch(request, env, context) {
    if (request.url.endsWith("/fetches")) return Response.json(fetches);
    return build.default.fetch(request, env, context);
  },
};
