import { DBOS } from "@dbos-inc/dbos-sdk";
import { webhooksFor } from "hookwait/dbos";
import { charge, type Order } from "../payments.ts";
import { stripe } from "../stripe.ts";

export const checkout = DBOS.registerWorkflow(async function checkout(order: Order) {
  const webhooks = webhooksFor({ relay: "shop" });

  const waiter = await webhooks.waiter.create(stripe, {
    match: {
      "event.type": "payment_intent.succeeded",
      "event.data.object.metadata.orderId": order.orderId,
    },
    timeout: order.payWithin,
  });
  await DBOS.runStep(() => charge(order), { name: "charge" });

  const { event, deliveryId } = await webhooks.waiter.wait(waiter).unwrap();
  return { paymentIntent: event.data.object.id, deliveryId };
});
