/**
 * The built Worker, whose objects take only fetches, as those of 0.1.0 do. It runs inside workerd.
 * `GET /fetches` says how many each class has had.
 */

import * as build from "index.js";

const fetches = {};

const fetchOnly = (className, Inner) =>
  class {
    constructor(...given) {
      this.inner = new Inner(...given);
    }

    fetch(request) {
      fetches[className] = (fetches[className] ?? 0) + 1;
      return this.inner.fetch(request);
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
