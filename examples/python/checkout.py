"""Waits for an order's payment. Usage: python3 checkout.py ORDER_ID"""

import sys

import hookwait

order_id = sys.argv[1]

with hookwait.Client() as webhooks:
    waiter = webhooks.create(
        "stripe",
        match={
            "event.type": "payment_intent.succeeded",
            "event.data.object.metadata.orderId": order_id,
        },
        timeout="1h",
        idempotency_key=f"payment-{order_id}",
    )
    print("Charge the card now", flush=True)

    event = webhooks.wait(waiter)["event"]
    print("Paid by", event["data"]["object"]["id"])
