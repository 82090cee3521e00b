// Preloaded into the CLI and wrangler. No host name resolves, so neither can leave this machine,
// and a request to the deployed Worker goes to the stand-in for Cloudflare.

import dns from "node:dns";

dns.lookup = (hostname, ...rest) => rest.at(-1)(new Error(`Tests may not reach ${hostname}`));

function atStandIn(url) {
  return String(url).replace(/^(https|wss):\//, `${process.env.CLOUDFLARE_API_BASE_URL}/edge`);
}

const realFetch = globalThis.fetch;
globalThis.fetch = (input, init) => realFetch(input.url ? input : atStandIn(input), init);

globalThis.WebSocket = class extends WebSocket {
  constructor(url, protocols) {
    super(atStandIn(url), protocols);
  }
};
