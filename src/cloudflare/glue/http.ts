/**
 * Requests and responses, each built in one call from Rust. Bytes that Rust passes are a view of
 * WASM's memory, and must be copied before the call returns.
 */

/** Objects ignore the URL. */
const OBJECT_URL = "http://object/";

let headers: Record<string, string> | undefined;

/** Adds a header to the next request or response that is built. No name comes twice. */
export function addHeader(name: string, value: string): void {
  headers ??= {};
  headers[name] = value;
}

export function takeHeaders(): Record<string, string> | undefined {
  const taken = headers;
  headers = undefined;
  return taken;
}

export function response(status: number, body: Uint8Array, webSocket?: WebSocket): Response {
  const init = { status, headers: takeHeaders(), webSocket };
  return new Response(body.length > 0 ? body.slice() : null, init);
}

/** A short text is quicker to copy than bytes are. Its content type must be among the headers. */
export function textResponse(status: number, body: string): Response {
  return new Response(body, { status, headers: takeHeaders() });
}

export function streamedResponse(body: ReadableStream): Response {
  return new Response(body);
}

type Objects = DurableObjectNamespace<
  Rpc.DurableObjectBranded & { answer(message: Uint8Array): unknown }
>;
type Hint = DurableObjectLocationHint | undefined;

/** Each call takes a new stub, since one that has failed stays broken. */
function stub(objects: Objects, name: string, locationHint: Hint): ReturnType<Objects["get"]> {
  return objects.getByName(name, locationHint && { locationHint });
}

export function askObject(
  objects: Objects,
  name: string,
  hint: Hint,
  message: Uint8Array,
): unknown {
  return stub(objects, name, hint).answer(message);
}

export function fetchObject(
  objects: Objects,
  name: string,
  hint: Hint,
  body: Uint8Array | undefined,
  abort?: AbortController,
): Promise<Response> {
  const method = body ? "POST" : "GET";
  const init = { method, body, headers: takeHeaders(), signal: abort?.signal };
  return stub(objects, name, hint).fetch(OBJECT_URL, init);
}

/** Redirects are never followed: one would turn a POST into a GET, and lose a callback unseen. */
export function send(
  binding: Fetcher | undefined,
  url: string,
  body: Uint8Array | undefined,
  { signal }: AbortController,
): Promise<Response> {
  const method = body ? "POST" : "GET";
  const init = { method, body, headers: takeHeaders(), redirect: "manual", signal } as const;
  return binding ? binding.fetch(url, init) : fetch(url, init);
}

/** Aborting would discard it too, but builds an exception each time. */
export function discardBody(answer: Response): void {
  if (answer.body) ignore(answer.body.cancel());
}

export function ignore(promise: Promise<unknown>): void {
  promise.catch(() => {});
}
