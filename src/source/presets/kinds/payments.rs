//! Taking payments.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("adyen", Provider, Sdk, retried(30 * DAYS),
        "Customer Area > Developers > Webhooks: the webhook's HMAC key.",
        adyen),
    preset("authorize-net", Provider, ThirdParty, retried(9 * DAYS),
        "Account > Settings > API Credentials and Keys: the signature key.",
        || by(hmac("x-anet-signature").labelled("sha512").hash(Sha512))
            .id(event("notificationId"))),
    preset("btcpay", Either, Docs, retried(62 * MINUTES),
        "The store's Settings > Webhooks: the webhook's secret.",
        || by(hmac("btcpay-sig").labelled("sha256"))
            .id(first_in_event(&["originalDeliveryId", "deliveryId"]))),
    preset("cashfree", Provider, Sdk, UNKNOWN,
        "The API's client secret, or for a partner, the partner API key.",
        || by(hmac("x-webhook-signature").base64().over([Time, Body]).timed(header("x-webhook-timestamp"), Unix))),
    preset("checkout-com", Either, ThirdParty, retried(30 * HOURS),
        "Developers > Webhooks: the configuration's signature key, or its authorization header key.",
        || by(hmac("cko-signature")).or(token_in("authorization"))
            .id(event("id")).attempt_in("action_invocations")),
    preset("coinbase", Provider, ThirdParty, UNKNOWN,
        "The secret returned once, when the Developer Platform subscription is created.",
        || by(stripe_style("x-webhook-signature").or_in("x-hook0-signature").labelled("v0"))
            .id(header("x-event-id"))
            .kind_in(&["x-event-type"])),
    preset("flutterwave", Integrator, ThirdParty, retried(90 * MINUTES),
        "You choose it, as the secret hash under Settings > Webhooks.",
        // Its docs show both a signature and the secret itself in the newer header.
        || by(hmac("flutterwave-signature").base64()).or(token_in("verif-hash")).or(token_in("flutterwave-signature"))
            .keyed(KeyFormat::HeaderText)
            .id(first_in_event(&["webhook_id", "id"])).id_recurs()),
    preset("gocardless", Either, Sdk, UNKNOWN,
        "Developers > Webhook endpoints: the endpoint's secret.",
        || by(hmac("webhook-signature"))
            .array_at("events")
            .id(event("id"))
            .refuses_with(498)),
    preset("mollie", Either, Docs, retried(26 * HOURS),
        "Developers > Webhooks: the signing secret. For a payment's `webhookUrl`, you choose it, and end that URL with `?secret=<secret>`.",
        // A signed body can be the payment itself, and an unsigned one is only the payment's id.
        || by(hmac("x-mollie-signature").listed(",").labelled("sha256")).or(Token::Query("secret".into()))
            .id(event("id")).id_recurs().unsigned_requests_are_new()),
    preset("paystack", Provider, Docs, retried(3 * DAYS),
        "The webhook's `whsec_` signing secret, or for the older signature, the `sk_` secret key.",
        || by(stripe_style("paystack-signature").hash(Sha512))
            .or(hmac("x-paystack-signature").hash(Sha512))),
    preset("razorpay", Integrator, Sdk, retried(DAYS),
        "You choose it, under Account & Settings > Webhooks.",
        || by(hmac("x-razorpay-signature"))
            .id(header("x-razorpay-event-id"))),
    preset("square", Provider, Sdk, retried(DAYS),
        "Developer Console > Webhooks: the subscription's signature key.",
        || by(hmac("x-square-hmacsha256-signature").base64().over([Part::Url, Body]))
            .id(event("event_id"))),
    preset("stripe", Provider, Sdk, resigned(3 * DAYS),
        "Workbench > Webhooks: the endpoint's `whsec_` signing secret. `stripe listen` prints its own.",
        || by(stripe_style("stripe-signature"))
            .id(event("id"))),
    preset("xendit", Provider, ThirdParty, UNKNOWN,
        "Settings > Webhooks: the verification token.",
        || by(token_in("x-callback-token"))
            .keyed(KeyFormat::HeaderText)
            .id(header("webhook-id"))),
];

/// Payments' webhooks sign eight fields of each item. Platforms' sign the body, in a header.
fn adyen() -> Source {
    let fields = [
        "pspReference",
        "originalReference",
        "merchantAccountCode",
        "merchantReference",
        "amount.value",
        "amount.currency",
        "eventCode",
        "success",
    ]
    .map(event);
    let message = fields.clone().map(|field| vec![Part::Field(field)]).join(&text(":"));
    let signature = hmac_in_event(&["additionalData.hmacSignature"], message).base64();
    let items =
        List { path: Some("notificationItems".into()), wrapper: Some("NotificationRequestItem") };
    let source = by(Proof::EachElement(items.clone(), signature))
        .or(hmac("hmacsignature").base64())
        .keyed(decoded(Hex))
        .batched(Batch::List(items))
        .accepts_with(Response::text(200, "[accepted]"));
    fields.into_iter().fold(source, Source::id)
}
