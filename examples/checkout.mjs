// @ts-check
// A checkout run sleeps until Stripe reports its payment. This file plays every part but hookwait.
// With `hookwait dev` running: node --env-file=.hookwait/dev.env <this file>

import { createHmac, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { verifyCallback, webhooks } from "hookwait";

const STRIPE_SECRET = "whsec_only_for_this_example";
const orderId = `order_${randomUUID().slice(0, 8)}`;

// The engine: one route, which wakes a run when hookwait calls it.
const engine = createServer(async (request, response) => {
  try {
    const callback = await verifyCallback({
      headers: request.headers,
      body: await buffer(request),
    });
    response.end(() => {
      for (const { waiterId } of callback.waiters) engine.emit(waiterId, callback.result);
    });
  } catch {
    response.writeHead(401).end();
  }
});
await once(engine.listen(0, "127.0.0.1"), "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (engine.address());

const stripe = webhooks.endpoint.define({ id: "checkout-example", source: webhooks.stripe() });
const { url } = await webhooks.endpoint.apply(stripe, { secret: STRIPE_SECRET });
console.log(`1. Stripe is given the endpoint's URL: ${url}`);

// The run makes its waiter before it charges the card, so the event cannot come too early.
const waiter = await webhooks.waiter.create(stripe, {
  match: {
    "event.type": "payment_intent.succeeded",
    "event.data.object.metadata.orderId": orderId,
  },
  timeout: "30s",
  resume: { url: `http://127.0.0.1:${port}/resume` },
});
const woken = once(engine, waiter.id, { signal: AbortSignal.timeout(60_000) });
console.log(`2. The run for ${orderId} sleeps on ${waiter.id}`);

console.log(`3. A forged payment is refused: ${await sendPayment(orderId, "whsec_guessed")}`);
console.log(`4. Another order is paid, which wakes nothing: ${await sendPayment("order_other")}`);
console.log(`5. Stripe signs and sends the payment for ${orderId}: ${await sendPayment(orderId)}`);

const [result] = await woken;
engine.close().closeAllConnections();
if (!result.ok) throw result.error;
const { id, amount, metadata } = result.output.event.data.object;
console.log("6. hookwait calls the engine, which checks the callback's signature");
console.log(`7. The run is resumed: ${id} paid ${amount} cents for ${metadata.orderId}`);

/**
 * Sends an event as Stripe does, and gives the status of the answer.
 * @param {string} orderId
 * @returns {Promise<string>}
 */
async function sendPayment(orderId, secret = STRIPE_SECRET) {
  const body = JSON.stringify({
    id: `evt_${randomUUID()}`,
    type: "payment_intent.succeeded",
    data: { object: { id: "pi_example", amount: 4200, metadata: { orderId } } },
  });
  const time = Math.floor(Date.now() / 1000);
  const signature = createHmac("sha256", secret).update(`${time}.${body}`).digest("hex");
  const headers = {
    "content-type": "application/json",
    "stripe-signature": `t=${time},v1=${signature}`,
  };
  const response = await fetch(url, { method: "POST", headers, body });
  await response.text();
  return `HTTP ${response.status}`;
}
