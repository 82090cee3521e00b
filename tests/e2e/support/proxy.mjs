/** For a receiver that stands in front of the Worker. */

import { connect } from "node:net";
import { pipeline } from "node:stream";

/** Passes a recorded request on, and gives the answer as a receiver's handler does. */
export async function passOn({ method, path, headers, text }, origin) {
  const { host: _host, connection: _connection, "content-length": _length, ...rest } = headers;
  const response = await fetch(origin + path, { method, headers: rest, body: text || undefined });
  const type = { "content-type": response.headers.get("content-type") };
  return { status: response.status, headers: type, body: await response.text() };
}

/** Passes a WebSocket on as it is. */
export function tunnel({ url: path, headers }, socket, origin) {
  const upstream = connect(new URL(origin).port, "127.0.0.1");
  const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}`);
  upstream.write([`GET ${path} HTTP/1.1`, ...lines, "", ""].join("\r\n"));
  pipeline(socket, upstream, socket, () => {});
}
