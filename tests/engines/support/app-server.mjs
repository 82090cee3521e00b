import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";

/** The application's half of app.mjs. `route(request)` answers whatever is not one of `calls`. */
export async function serveCalls(calls, route) {
  async function answer(request) {
    const [, area, name] = new URL(request.url).pathname.split("/");
    if (area !== "calls") return route(request);
    try {
      const call = { ping() {}, beforeKill() {}, ...calls }[name];
      return Response.json({ value: await call(...(await request.json())) });
    } catch (error) {
      return Response.json({ error: String(error) });
    }
  }

  const server = createServer(async (incoming, outgoing) => {
    const { method, headers, url } = incoming;
    const body = method === "POST" ? await buffer(incoming) : undefined;
    const request = new Request(`http://${headers.host}${url}`, { method, headers, body });
    const response = await answer(request);
    outgoing.writeHead(response.status, Object.fromEntries(response.headers));
    outgoing.end(await response.bytes());
  });
  // A connection that the server closes as it is used again would fail a call.
  server.keepAliveTimeout = 0;
  await once(server.listen(Number(process.env.PORT), "127.0.0.1"), "listening");
}
