/** The built Worker, to which the local server points this name. */
declare module "hookwait-worker" {
  type ObjectClass = import("./clock.ts").ObjectClass;

  export const EndpointObject: ObjectClass;
  export const RegistryObject: ObjectClass;
  export const SenderObject: ObjectClass;
  const Edge: { fetch(request: Request, env: unknown, context: unknown): Promise<Response> };
  export default Edge;
}

/** As much of the runtime's own module as is used here. */
declare module "cloudflare:workers" {
  export class DurableObject {
    constructor(state: unknown, env: unknown);
  }
}
