/** A whole checkout: the first of three outcomes, a reminder on the way, and a refund afterwards. */

import { WorkflowEntrypoint, type WorkflowEvent, type WorkflowStep } from "cloudflare:workers";
import { WaitpointTimeoutError } from "hookwait";
import { webhooksFor } from "hookwait/workflows";
import { sendMail } from "../app.ts";
import { approvals } from "../approvals.ts";
import { callOff, charge, type Order } from "../payments.ts";
import { stripe } from "../stripe.ts";

interface Params extends Order {
  email: string;
  remindAfter?: string;
  refundWithin?: string;
}

type Outcome = "paid" | "refunded" | "failed" | "cancelled" | "expired";

export class Purchase extends WorkflowEntrypoint<unknown, Params> {
  async run(instance: WorkflowEvent<Params>, step: WorkflowStep): Promise<Outcome> {
    const { waiter } = webhooksFor(instance, step, { orchestrator: "purchase" });
    const order = instance.payload;
    const { orderId, email, payWithin: timeout, remindAfter = "1h", refundWithin = "30d" } = order;

    // All three exist before the charge, so no outcome can come too soon.
    const ofOrder = { "event.data.object.metadata.orderId": orderId };
    const outcomes = {
      paid: await waiter.create(stripe, {
        match: { "event.type": "payment_intent.succeeded", ...ofOrder },
        timeout,
      }),
      failed: await waiter.create(stripe, {
        match: { "event.type": "payment_intent.payment_failed", ...ofOrder },
        timeout,
      }),
      cancelled: await waiter.create(approvals, {
        approval: { title: `Cancel order ${orderId}?`, choices: ["Cancel my order"] },
        timeout,
      }),
    };
    const paymentId = await step.do("charge", () => charge(order));
    const mail = (text: string) => sendMail(email, `${text} To cancel: ${outcomes.cancelled.url}`);
    await step.do("confirm", () => mail("We have your order."));

    const firstOutcome = async () => {
      // `for` limits this wait alone. The three waiters stay live, and the next wait takes them up.
      const soon = await waiter.any(outcomes, { for: remindAfter });
      if (!soon.pending) return soon;
      await step.do("remind", () => mail("Your payment has not arrived yet."));
      return waiter.any(outcomes);
    };
    const first = await firstOutcome().catch((error) => {
      if (error instanceof WaitpointTimeoutError) return { key: "expired" } as const;
      throw error;
    });
    if (first.key !== "paid") {
      await step.do("call off", () => callOff(paymentId));
      return first.key;
    }

    // The refund may be here already. `after` starts this waiter at the payment's delivery.
    const refund = await waiter.create(stripe, {
      match: { "event.type": "charge.refunded", "event.data.object.payment_intent": paymentId },
      after: first.output.deliveryId,
      timeout: refundWithin,
    });
    return (await waiter.wait(refund)).ok ? "refunded" : "paid";
  }
}
