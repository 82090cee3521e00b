import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { eventually } from "./eventually.mjs";

/**
 * An HTTP server on loopback that records what it is sent.
 *
 * `handler(request, response)` gets the recorded request. It may return a status, or
 * `{status, headers, body}`, or use `response` itself; one that never settles leaves the caller
 * hanging. Anything else answers 200.
 */
export async function startReceiver(handler = () => 200, { port = 0 } = {}) {
  const requests = [];
  const taken = new Set();
  const server = createServer(async (incoming, response) => {
    const sent = await text(incoming).catch(() => null);
    if (sent === null) return; // The sender was killed mid-request.
    const { method, url: path, headers } = incoming;
    const request = { method, path, headers, text: sent, body: jsonOrUndefined(sent) };
    requests.push(request);
    const answer = await handler(request, response);
    if (response.headersSent) return;
    response.writeHead(
      typeof answer === "number" ? answer : (answer?.status ?? 200),
      answer?.headers,
    );
    response.end(answer?.body);
  });
  await once(server.listen(port, "127.0.0.1"), "listening");

  return {
    url: `http://127.0.0.1:${server.address().port}`,
    server,
    requests,
    /** The first request that fits and that no earlier call has returned. */
    next: (fits = () => true) =>
      eventually(() => {
        const request = requests.find((each) => !taken.has(each) && fits(each));
        taken.add(request);
        return request;
      }),
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

export async function freePort() {
  const { url, close } = await startReceiver();
  await close();
  return Number(new URL(url).port);
}

export function jsonOrUndefined(source) {
  try {
    return JSON.parse(source);
  } catch {
    return undefined;
  }
}

export async function readResponse(response) {
  const source = await response.text();
  const { status, headers } = response;
  return { status, headers, text: source, body: jsonOrUndefined(source) };
}
