import { once } from "node:events";
import { createServer } from "node:net";
import { eventually } from "../e2e/support/eventually.mjs";
import { afterRow } from "./cleanup.mjs";
import { readMessages } from "./http.mjs";

const ACCEPTED = Buffer.from("HTTP/1.1 204 No Content\r\n\r\n");
const DOWN = Buffer.from("HTTP/1.1 503 Service Unavailable\r\ncontent-length: 0\r\n\r\n");

/**
 * Takes callbacks and answers each after `delayMs`, or never if that is Infinity. One that `isDown`
 * answers 503. Of a callback that it does not accept, it keeps only the time.
 */
export async function startDestination({ delayMs = 0, isDown = false } = {}) {
  const accepts = !isDown && delayMs < Infinity;
  const sockets = new Set();
  const unanswered = new Set();
  const arrived = [];
  const server = createServer({ noDelay: true }, (socket) => {
    sockets.add(socket);
    const answer = () => unanswered.delete(socket) && socket.write(isDown ? DOWN : ACCEPTED);
    readMessages(socket, (message) => {
      arrived.push(accepts ? message : { at: message.at });
      destination.peak = Math.max(destination.peak, unanswered.add(socket).size);
      if (delayMs === 0) answer();
      else if (delayMs < Infinity) setTimeout(answer, delayMs);
    });
    // A sender may drop a connection whenever it likes. A lost callback shows in `take`.
    socket.on("error", () => {});
    socket.on("close", () => {
      sockets.delete(socket);
      unanswered.delete(socket);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterRow(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });

  const destination = {
    url: `http://127.0.0.1:${server.address().port}/resume`,
    /** The most requests that were unanswered at once. */
    peak: 0,
    /** Waits for `count` requests, then hands over all that have come since the last call. */
    async take(count) {
      await eventually(() => arrived.length >= count);
      return arrived.splice(0);
    },
  };
  return destination;
}
