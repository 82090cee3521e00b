import { once } from "node:events";
import { API_PREFIX } from "./openapi.mjs";

/**
 * A standard WebSocket to one of the Worker's routes, which keeps the text messages that it gets.
 * `closed` resolves to the close code.
 */
export function connect(worker, path, key = worker.apiKey) {
  const protocols = ["hookwait.v1", `hookwait.key.${Buffer.from(key).toString("base64url")}`];
  const socket = new WebSocket(worker.url.replace("http", "ws") + API_PREFIX + path, protocols);
  socket.binaryType = "arraybuffer";
  const messages = [];
  socket.addEventListener("message", ({ data }) => {
    if (typeof data === "string") messages.push(data === "pong" ? data : JSON.parse(data));
  });
  const closed = once(socket, "close").then(([event]) => event.code);
  return { socket, messages, closed, greeted: once(socket, "message").catch(() => {}) };
}

/**
 * A listener written from docs/relays.md alone. It keeps each call in `calls`, and answers with the
 * status that `handle` gives, or not at all if that gives none.
 */
export async function listen(worker, relay, { key, handle = () => 204 } = {}) {
  const connection = connect(worker, `/relays/${relay}/listen`, key);
  const calls = [];
  let pieces = [];
  connection.socket.addEventListener("message", async ({ data }) => {
    if (typeof data === "string") return;
    pieces.push(Buffer.from(data));
    const frame = connection.messages.findLast((message) => message.type === "call");
    if (pieces.reduce((size, piece) => size + piece.length, 0) < frame.size) return;
    const call = { ...frame, text: Buffer.concat(pieces).toString(), pieces: pieces.length };
    pieces = [];
    calls.push(call);
    const status = await handle(call);
    if (status) connection.socket.send(JSON.stringify({ type: "answer", id: call.id, status }));
  });
  await connection.greeted;
  return { ...connection, calls };
}
