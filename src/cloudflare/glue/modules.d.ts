/** The modules that the build supplies. */

declare module "*.wasm" {
  const compiled: WebAssembly.Module;
  export default compiled;
}

/** What wasm-bindgen makes of the exports in `src/cloudflare`. */
declare module "hookwait:rust" {
  type Pending<T> = Omit<PromiseWithResolvers<T>, "promise">;

  export function initSync(options: { module: WebAssembly.Module }): void;
  export function __wbg_reset_state(): void;

  export function settle(id: number, isFulfilled: boolean, value: unknown): void;
  export function serve(
    head: string,
    request: Request,
    env: unknown,
    context: ExecutionContext,
    response: Pending<Response>,
  ): void;

  export type Given = [state: DurableObjectState, env: unknown];
  export type Reply = string | Uint8Array | Response;
  export class RustObject {
    constructor(...given: Given);
    answer(message: Uint8Array, reply: Pending<Reply>): void;
    fetch(request: Request, response: Pending<Response>): void;
  }
  export class RegistryObject extends RustObject {}
  export class EndpointObject extends RustObject {
    alarm(done: Pending<void>): void;
  }
  export class SenderObject extends RustObject {
    alarm(done: Pending<void>): void;
    webSocketMessage(socket: WebSocket, message: unknown): void;
    webSocketClose(socket: WebSocket): void;
  }
}
