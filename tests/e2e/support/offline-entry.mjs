/**
 * The built Worker, with each HTTPS fetch sent to the loopback server at the var `STAND_IN`, and the
 * whole URL as the path. It runs inside workerd. The Worker itself has no such switch.
 */

import { env } from "cloudflare:workers";

export { default, EndpointObject, RegistryObject, SenderObject } from "index.js";

const realFetch = fetch;
globalThis.fetch = (url, init) =>
  realFetch(url.startsWith("https:") ? `${env.STAND_IN}/${url}` : url, init);
