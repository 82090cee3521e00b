/** What both peers' apps share: Stripe's route, and telling the receiver. */

import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer, request } from "node:http";
import Stripe from "stripe";
import { orderOf, SECRET } from "../events.mjs";

const { PORT, RECEIVER_URL, CALLBACK_SECRET } = process.env;
const SIGNING_KEY = Buffer.from(CALLBACK_SECRET.replace("whsec_", ""), "base64");

/**
 * `start(order)` begins a run that waits for the order's event.
 * `wake(order, event)` resolves once the engine has stored the event.
 */
export async function serve({ start, wake }) {
  const routes = {
    async "/stripe"(body, headers) {
      const event = Stripe.webhooks.constructEvent(body, headers["stripe-signature"], SECRET);
      await wake(orderOf(event), event);
    },
    "/start": (body) => start(JSON.parse(body).order),
    "/health"() {},
  };
  const server = createServer(async (incoming, response) => {
    try {
      await routes[incoming.url](await bodyOf(incoming), incoming.headers);
      response.end('{"received":true}');
    } catch (error) {
      response.statusCode = 500;
      response.end(error.stack);
    }
  });
  await once(server.listen(PORT, "127.0.0.1"), "listening");
}

/** Signed and shaped like hookwait's callback, so that the receiver checks both in one way. */
export async function tellReceiver(order, event) {
  const body = JSON.stringify({ type: "waiter.resumed", waiterId: order, output: { event } });
  const timestamp = Math.floor(Date.now() / 1000);
  const mac = createHmac("sha256", SIGNING_KEY).update(`${order}.${timestamp}.${body}`);
  await post(RECEIVER_URL, body, {
    "webhook-id": order,
    "webhook-timestamp": timestamp,
    "webhook-signature": `v1,${mac.digest("base64")}`,
  });
}

/** With `node:http` and its kept-alive sockets, which take less CPU time than `fetch`. */
export async function post(url, body, headers = {}) {
  const options = { method: "POST", headers: { "content-type": "application/json", ...headers } };
  const [response] = await once(request(url, options).end(body), "response");
  const answer = await bodyOf(response);
  if (response.statusCode >= 300) throw new Error(`${url}: ${response.statusCode} ${answer}`);
}

function bodyOf(message) {
  const chunks = [];
  return new Promise((resolve, reject) => {
    message.on("data", (chunk) => chunks.push(chunk));
    message.on("end", () => resolve(Buffer.concat(chunks))).on("error", reject);
  });
}
