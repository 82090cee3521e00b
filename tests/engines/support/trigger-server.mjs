import { randomUUID } from "node:crypto";
import { startReceiver } from "../../e2e/support/index.mjs";

const OUTPUT_BYTES = 3 * 1_024 * 1_024;

/**
 * A stand-in for Trigger.dev's wait tokens, for its real SDK: the API, and the runtime that
 * suspends a run. The first POST to a token's URL completes it, a repeat gets 200, and a run may
 * wait for one thing at a time. Waits for a duration end at once.
 */
export async function startTrigger() {
  const tokens = new Map();
  const api = await startReceiver(({ path, headers, text, body }) => {
    if (path === "/api/v1/waitpoints/tokens") return json(createToken(body));
    if (path.endsWith("/wait/duration"))
      return json({ waitUntil: body.date, waitpoint: { id: "duration" } });
    if (path.endsWith("/wait")) return json({ success: true });
    if (path.endsWith("/complete")) {
      tokens.get(path.split("/").at(-2)).resolve({ ok: true, output: JSON.stringify(body.data) });
      return json({ success: true });
    }
    if (server.deaf) return 503;
    if (!headers["content-length"]) return 411;
    if (Buffer.byteLength(text) > OUTPUT_BYTES) return 413;
    const token = tokens.get(path.split("/").at(-1));
    if (token.isVoid) return 401;
    token.resolve({ ok: true, output: JSON.stringify(body ?? {}) });
    return 200;
  });

  function createToken({ timeout }) {
    const id = `waitpoint_${randomUUID()}`;
    const timeoutMs = Number(/^(\d+)s$/.exec(timeout)[1]) * 1_000;
    const token = { endsAt: Date.now() + timeoutMs, ...Promise.withResolvers() };
    setTimeout(token.resolve, timeoutMs, { ok: false, output: '{"message":"Expired"}' }).unref();
    tokens.set(id, token);
    return { id, isCached: false, url: `${api.url}/callback/${id}` };
  }

  const runtime = {
    disable() {},
    async waitForWaitpoint({ waitpointFriendlyId }) {
      if (server.waiting) throw new Error("Parallel waits are not supported");
      server.waiting = true;
      server.suspensions++;
      const completion = await tokens.get(waitpointFriendlyId)?.promise;
      server.waiting = false;
      return completion;
    },
  };

  const server = {
    url: api.url,
    runtime,
    tokens,
    deaf: false,
    waiting: false,
    suspensions: 0,
    close: api.close,
  };
  return server;
}

function json(value) {
  const headers = { "content-type": "application/json", "x-trigger-jwt": "unused" };
  return { headers, body: JSON.stringify(value) };
}
