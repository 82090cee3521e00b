/** The part of the checkout that is the same on every engine: asking Stripe for the money. */

import Stripe from "stripe";

export interface Order {
  orderId: string;
  customerId: string;
  paymentMethodId: string;
  /** How long the payment has to succeed, such as "1h". */
  payWithin: string;
}

/**
 * Gives the payment's id. Stripe reports the outcome by webhook. Its idempotency key keeps a retry
 * from charging twice.
 */
export async function charge({ orderId, customerId, paymentMethodId }: Order): Promise<string> {
  const { id } = await client().paymentIntents.create(
    {
      amount: 4200,
      currency: "usd",
      customer: customerId,
      payment_method: paymentMethodId,
      confirm: true,
      metadata: { orderId },
    },
    { idempotencyKey: `charge-${orderId}` },
  );
  return id;
}

/** Stops a payment, or gives it back if it has gone through meanwhile. It is safe to repeat. */
export async function callOff(id: string): Promise<void> {
  const { paymentIntents, refunds } = client();
  const { status } = await paymentIntents.retrieve(id);
  if (status === "succeeded") {
    await refunds.create({ payment_intent: id }, { idempotencyKey: `refund-${id}` });
  } else if (status !== "canceled") {
    await paymentIntents.cancel(id);
  }
}

/** `STRIPE_MOCK_PORT` points the client at a stand-in on this machine. */
function client(): Stripe {
  const { STRIPE_SECRET_KEY = "", STRIPE_MOCK_PORT: port } = process.env;
  const mock = port ? ({ protocol: "http", host: "127.0.0.1", port } as const) : {};
  return new Stripe(STRIPE_SECRET_KEY, { telemetry: false, ...mock });
}
