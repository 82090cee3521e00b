import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { deploy, payment, times } from "./support/deployment.mjs";

test("while a deploy has yet to reach the objects, waits go through by fetch", async (t) => {
  const app = await deploy({ entry: join(import.meta.dirname, "support/fetch-only-entry.mjs") }, t);
  const [receiver, endpoint] = [await app.receiver(), await app.endpoint()];
  const wait = async (order) => {
    const waiter = await endpoint.waitFor(order, { resume: { url: receiver.url } });
    const deliveryId = await endpoint.deliver(payment(order));
    const { attempts } = await app.callbackOf(waiter, ({ status }) => status === "accepted");
    const { result } = await app.read(waiter);
    assert.deepEqual([result.output.deliveryId, attempts], [deliveryId, 1]);
  };
  await wait("alone");
  await times(20, wait);
  assert.equal((await endpoint.waiters("page[size]=100")).length, 21);
  const fetches = await (await fetch(`${app.worker.url}/fetches`)).json();
  assert.deepEqual(Object.keys(fetches).sort(), [
    "EndpointObject",
    "RegistryObject",
    "SenderObject",
  ]);
});

test("messages and replies arrive whole on either side of each size at which they travel otherwise", async (t) => {
  const app = await deploy({}, t);
  const [receiver, endpoint] = [await app.receiver(), await app.endpoint()];
  for (const bytes of [1, 1_024, 250_000, 270_000]) {
    const note = `\u{feff}é${"x".repeat(bytes)}😀`;
    const fields = { resume: { url: receiver.url }, context: note.slice(0, 2) };
    const [waiter, event] = [await endpoint.waitFor(bytes, fields), payment(bytes, { note })];
    assert.equal((await app.read(waiter)).context, fields.context);
    await endpoint.deliver(event);
    await app.callbackOf(waiter, ({ status }) => status === "accepted");
    assert.deepEqual((await app.read(waiter)).result.output.event, event);
    assert.deepEqual(app.verified(receiver.requests.at(-1)).output.event, event);
  }
});
