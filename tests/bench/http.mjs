/** Just enough HTTP/1.1 to leave the cores to workerd. Every message here has a Content-Length. */

/** Calls `onMessage({head, body, at})` for each message. Neither side pipelines. */
export function readMessages(socket, onMessage) {
  let chunks = [];
  let size = 0;
  let frame;
  socket.on("data", (chunk) => {
    chunks.push(chunk);
    size += chunk.length;
    if (frame && size < frame.end) return;
    const bytes = chunks.length === 1 ? chunk : Buffer.concat(chunks);
    frame ??= frameOf(bytes);
    if (!frame || size < frame.end) return;
    if (size !== frame.end) return socket.destroy(new Error(`Unframed message:\n${frame.head}`));
    const message = { head: frame.head, body: bytes.subarray(frame.start), at: performance.now() };
    [chunks, size, frame] = [[], 0, undefined];
    onMessage(message);
  });
}

function frameOf(bytes) {
  const headEnd = bytes.indexOf("\r\n\r\n");
  if (headEnd < 0) return undefined;
  const head = bytes.latin1Slice(0, headEnd);
  const start = headEnd + 4;
  return { head, start, end: start + Number(/^content-length: (\d+)/im.exec(head)?.[1]) };
}

export function headersOf({ head }) {
  const lines = head.matchAll(/^([\w-]+): (.*)$/gm);
  return Object.fromEntries(lines.map(([, name, value]) => [name.toLowerCase(), value]));
}

/** A whole POST, ready to be written. */
export const post = (url, headers, body) => request("POST", url, headers, body);

export function request(method, url, headers, body = "") {
  const { host, pathname, search } = new URL(url);
  const length = Buffer.byteLength(body);
  const all = { host, "content-type": "application/json", "content-length": length, ...headers };
  const lines = Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`);
  const head = `${method} ${pathname}${search} HTTP/1.1\r\n${lines.join("")}\r\n`;
  return Buffer.concat([Buffer.from(head), Buffer.from(body)]);
}
