/** Events shaped and signed like Stripe's, each for an order of its own, and what matches them. */

import { createHmac } from "node:crypto";
import { post } from "./http.mjs";

export const SECRET = "whsec_benchmark_0123456789abcdefghijkl";
export const SMALL_BYTES = 2_000;
export const LARGE_BYTES = 500_000;
export const SHAPES = 25;
/** No bulk at all, which leaves about 700 bytes. */
export const BARE_BYTES = 0;
/** A type of event that no waiter from `matchFor` wants. */
export const INVOICE = "invoice.paid";

const TYPE = "payment_intent.succeeded";
const ORDER = "ORDER_ID_HERE";
const FIELDS = Array.from({ length: SHAPES - 1 }, (_, n) => [`field_${n}`, `value_${n}`]);

let lastOrder = 0;

/** Ids that no event or waiter has had. */
export function newOrders(count) {
  return Array.from({ length: count }, () => `ord_${String(++lastOrder).padStart(9, "0")}`);
}

/** Every shape's paths are in every event, so a delivery can skip none of them. */
export function matchFor(order, shape = 0) {
  const match = { "event.type": TYPE, "event.data.object.metadata.orderId": order };
  if (shape === 0) return match;
  const [name, value] = FIELDS[shape - 1];
  return { ...match, [`event.data.object.${name}`]: value };
}

export const orderOf = (event) => event.data.object.metadata.orderId;

export function signedEvents(url, orders, options = {}) {
  const { bytes = SMALL_BYTES, type = TYPE, now = Date.now() } = options;
  const pieces = eventText(bytes, type).split(ORDER);
  const timestamp = Math.floor(now / 1000);
  return orders.map((order) => {
    const body = pieces.join(order);
    const signature = createHmac("sha256", SECRET).update(`${timestamp}.${body}`).digest("hex");
    return post(url, { "stripe-signature": `t=${timestamp},v1=${signature}` }, body);
  });
}

/** The bulk is real structure, and comes before the matched fields: a reader must get past it. */
function eventText(bytes, type) {
  const lines = [];
  const object = { id: `pi_${ORDER}`, amount: 4200, lines, ...Object.fromEntries(FIELDS) };
  const event = {
    id: `evt_${ORDER}`,
    object: "event",
    created: 1_790_000_000,
    data: { object: { ...object, metadata: { orderId: ORDER } } },
    livemode: false,
    type,
  };
  for (let size = JSON.stringify(event).length; size < bytes; ) {
    const line = {
      id: `li_${lines.length}`,
      description: "Seat on the team plan, billed monthly",
      price: { currency: "usd", unit_amount: 1400, tax: null },
      quantity: 3,
    };
    lines.push(line);
    size += JSON.stringify(line).length + 1;
  }
  return JSON.stringify(event);
}
