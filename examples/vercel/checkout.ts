import { webhooksFor } from "hookwait/vercel";
import { charge, type Order } from "../payments.ts";
import { stripe } from "../stripe.ts";

export async function checkout(order: Order) {
  "use workflow";
  const webhooks = webhooksFor({ origin: process.env.APP_URL });

  const waiter = await webhooks.waiter.create(stripe, {
    match: {
      "event.type": "payment_intent.succeeded",
      "event.data.object.metadata.orderId": order.orderId,
    },
    timeout: order.payWithin,
  });
  await chargeStep(order);

  const { event, deliveryId } = await webhooks.waiter.wait(waiter).unwrap();
  return { paymentIntent: event.data.object.id, deliveryId };
}

async function chargeStep(order: Order) {
  "use step";
  return charge(order);
}
