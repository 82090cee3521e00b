/** The Worker's module: the entry points that the runtime calls, each handed straight to Rust. */

import { DurableObject } from "cloudflare:workers";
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

/** What the three classes of object share. Its part in Rust is made again once WASM has been. */
class Shell<Part extends rust.RustObject> extends DurableObject<Env> {
  protected readonly part: () => Part;

  constructor(state: DurableObjectState, env: Env, Part: new (...given: rust.Given) => Part) {
    super(state, env);
    let part: Part;
    let madeAfter = -1;
    this.part = () => {
      if (madeAfter !== restarts) part = new Part(state, forObject(state, env));
      madeAfter = restarts;
      return part;
    };
  }

  answer(message: Uint8Array): Promise<rust.Reply> {
    return promisedByObject((reply) => this.part().answer(message, reply));
  }

  override fetch(request: Request): Promise<Response> {
    return promisedByObject((response) => this.part().fetch(request, response));
  }
}

export class RegistryObject extends Shell<rust.RegistryObject> {
  constructor(state: DurableObjectState, env: Env) {
    super(state, env, rust.RegistryObject);
  }
}

export class EndpointObject extends Shell<rust.EndpointObject> {
  constructor(state: DurableObjectState, env: Env) {
    super(state, env, rust.EndpointObject);
  }

  override alarm(): Promise<void> {
    return promisedByObject((done) => this.part().alarm(done));
  }
}

export class SenderObject extends Shell<rust.SenderObject> {
  constructor(state: DurableObjectState, env: Env) {
    super(state, env, rust.SenderObject);
  }

  override alarm(): Promise<void> {
    return promisedByObject((done) => this.part().alarm(done));
  }

  override webSocketMessage(socket: WebSocket, message: unknown): void {
    enter(() => this.part().webSocketMessage(socket, message));
  }

  override webSocketClose(socket: WebSocket): void {
    enter(() => this.part().webSocketClose(socket));
  }

  override webSocketError(socket: WebSocket): void {
    this.webSocketClose(socket);
  }
}
