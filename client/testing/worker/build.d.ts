/** The built Worker, to which the local server points this name. */
declare module "hookwait-worker" {
  type ObjectClass = import("./clock.ts").ObjectClass;

  export const EndpointObject: ObjectClass;
  export const RegistryObject: ObjectClass;
  export const SenderObject: ObjectClass;
  const Edge: new (
    context: unknown,
    env: unknown,
  ) => { fetch(request: Request): Promise<Response> };
  export default Edge;
}
