/** The Worker's module: the entry points that the runtime calls, each handed straight to Rust. */

import * as rust from "hookwait:rust";
import compiled from "./index_bg.wasm";
import { enter, promised, promisedByObject, restarts } from "./instance.ts";
import { type Env, forEdge, forObject } from "./place.ts";

rust.initSync({ module: compiled });

export default {
  fetch(request: Request, env: Env, context: ExecutionContext): Promise<Response> {
    // One string crosses faster than many, and none of these can hold a line feed.
    let head = `${request.method}\n${request.url}`;
    request.headers.forEach((value, name) => {
      head += `\n${name}\n${value}`;
    });
    return promised((response) => rust.serve(head, request, forEdge(env), context, response));
  },
};

/** An object's part in Rust, which is made again once WASM has been. */
function held<T>(make: () => T): () => T {
  let part: T;
  let madeAfter = -1;
  return () => {
    if (madeAfter !== restarts) [part, madeAfter] = [make(), restarts];
    return part;
  };
}

export class RegistryObject {
  readonly #rust: () => rust.RegistryObject;

  constructor(state: DurableObjectState, env: Env) {
    this.#rust = held(() => new rust.RegistryObject(state, env));
  }

  fetch(request: Request): Promise<Response> {
    return promisedByObject((response) => this.#rust().fetch(request, response));
  }
}

export class EndpointObject {
  readonly #rust: () => rust.EndpointObject;

  constructor(state: DurableObjectState, env: Env) {
    this.#rust = held(() => new rust.EndpointObject(state, forObject(state, env)));
  }

  fetch(request: Request): Promise<Response> {
    return promisedByObject((response) => this.#rust().fetch(request, response));
  }

  alarm(): Promise<void> {
    return promisedByObject((done) => this.#rust().alarm(done));
  }
}

export class SenderObject {
  readonly #rust: () => rust.SenderObject;

  constructor(state: DurableObjectState, env: Env) {
    this.#rust = held(() => new rust.SenderObject(state, forObject(state, env)));
  }

  fetch(request: Request): Promise<Response> {
    return promisedByObject((response) => this.#rust().fetch(request, response));
  }

  alarm(): Promise<void> {
    return promisedByObject((done) => this.#rust().alarm(done));
  }

  webSocketMessage(socket: WebSocket, message: unknown): void {
    enter(() => this.#rust().webSocketMessage(socket, message));
  }

  webSocketClose(socket: WebSocket): void {
    enter(() => this.#rust().webSocketClose(socket));
  }

  webSocketError(socket: WebSocket): void {
    this.webSocketClose(socket);
  }
}
