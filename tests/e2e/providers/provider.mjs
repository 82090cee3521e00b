import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readResponse } from "../support/receiver.mjs";
import { senders } from "./senders.mjs";
import { textSecret } from "./signing.mjs";

const MONTH_MS = 30 * 24 * 60 * 60 * 1000;

/** A new endpoint on `app`, with a sender that holds its key. */
export async function connect(app, source, sender = senders[source.preset ?? source], fields = {}) {
  const { secret, key } = newCredentials(sender);
  const endpoint = await app.endpoint({ source, secret, ...fields });
  return new Provider(endpoint, sender, key);
}

export async function post({ url, headers, body, method = "POST" }) {
  return readResponse(await fetch(url, { method, headers, body }));
}

export const newCredentials = (sender) => (sender.credentials ?? textSecret)();

/** `given` holds the `key`, the `url`, the `event` or exact `body`, and any more `headers`. */
export async function signedRequest(sender, { headers, ...given }) {
  const { ms = Date.now() } = given;
  const time = { ms, seconds: Math.floor(ms / 1000), date: new Date(ms) };
  const message = { id: randomUUID(), ...time, ...given };
  message.body ??= sender.body?.(message) ?? JSON.stringify(message.event);
  message.url += sender.query?.(message) ?? "";
  const signed = await sender.sign(message);
  const { url, body } = message;
  return { url, body, headers: { "content-type": "application/json", ...signed, ...headers } };
}

class Provider {
  constructor(endpoint, sender, key) {
    Object.assign(this, { endpoint, sender, key });
  }

  request(message) {
    return signedRequest(this.sender, { key: this.key, url: this.endpoint.url, ...message });
  }

  send = async (message) => post(await this.request(message));

  /** Sends what must be accepted, and checks the answer that the provider needs. */
  async deliver(message) {
    const response = await this.send(message);
    if (this.sender.accepted) {
      assert.deepEqual([response.status, response.text], this.sender.accepted);
    } else {
      assert.deepEqual([response.status, response.body?.received], [200, true], response.text);
    }
    return response.body?.deliveryId;
  }
}

/** Forged, altered and stale requests resume nothing. A genuine one does, and is then repeated. */
export async function checkProvider(app, provider) {
  const { endpoint, sender } = provider;
  const id = randomUUID();
  const message = { id, event: { id, order: "o-1", note: "Zoë & co 🎉" }, ms: Date.now() };
  const waiter = await endpoint.create({ match: { "event.order": "o-1" } });

  await Promise.all(
    (await forgeries(provider, message)).map(async ([request, reason]) => {
      const { status, body, text } = await post(request);
      assert.equal(status, sender.refused ?? 400, `${reason}: ${text}`);
      if (text) assert.equal(body.reason, reason);
    }),
  );
  assert.deepEqual(await endpoint.deliveries(), []);
  assert.equal(await app.statusOf(waiter), "waiting");

  await provider.deliver(message);
  const { output } = (await app.read(waiter)).result;
  assert.equal(output.event.note, message.event.note);
  assert.doesNotMatch(
    Object.keys(output.headers).join(" "),
    /(signature|authorization|auth-client)( |$)/,
  );
  if (endpoint.secret) assert.ok(!JSON.stringify(output).includes(endpoint.secret));

  await provider.deliver(message);
  const copies = (await endpoint.deliveries()).map((delivery) => delivery.copies);
  assert.deepEqual(copies, sender.repeatsAreNew ? [1, 1] : [2]);
}

async function forgeries(provider, message) {
  const { sender } = provider;
  const { key } = newCredentials(sender);
  const cases = [[await provider.request({ ...message, key }), "signature_mismatch"]];
  const { alter = (body) => body.replace("Zo", "Jo") } = sender;
  if (alter) {
    const genuine = await provider.request(message);
    cases.push([{ ...genuine, body: alter(genuine.body) }, "signature_mismatch"]);
  }
  if (sender.timed) {
    const ms = message.ms - MONTH_MS;
    cases.push([await provider.request({ ...message, ms }), "stale_timestamp"]);
  }
  return cases;
}
