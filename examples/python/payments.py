"""The part of the checkout that is the same on every engine. It charges Stripe's test card."""

import os

import httpx


def charge(order_id: str) -> None:
    httpx.post(
        f"{os.environ.get('STRIPE_MOCK_URL', 'https://api.stripe.com')}/v1/payment_intents",
        auth=(os.environ["STRIPE_SECRET_KEY"], ""),
        # A step can run twice, and must not charge twice.
        headers={"idempotency-key": f"charge-{order_id}"},
        data={
            "amount": 4200,
            "currency": "usd",
            "confirm": "true",
            "payment_method": "pm_card_visa",
            "payment_method_types[]": "card",
            "metadata[orderId]": order_id,
        },
    ).raise_for_status()


def payment_of(order_id: str) -> dict[str, str]:
    """What to match in Stripe's webhook."""
    return {
        "event.type": "payment_intent.succeeded",
        "event.data.object.metadata.orderId": order_id,
    }
