//! Payments, billing and accounting.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("adyen", Provider, Example,
        "Customer Area > Developers > Webhooks: the webhook's HMAC key.",
        adyen),
    preset("autumn", Provider, ThirdParty,
        "The endpoint's `whsec_` secret, in the dashboard's webhook settings.",
        standard),
    preset("brex", Provider, Example,
        "The answer to `GET /v1/webhooks/secrets`.",
        standard),
    preset("gocardless", Either, Example,
        "Developers > Webhook endpoints: the endpoint's secret.",
        || by(hmac("webhook-signature"))
            .array_at("events")
            .id(event("id"))
            .refuses_with(498)),
    preset("lemon-squeezy", Integrator, Docs,
        "You choose it, under Settings > Webhooks. Lemon Squeezy takes 6 to 40 characters.",
        || by(hmac("x-signature"))
            .keyed(KeyFormat::ShortText)
            .kind_in(&["x-event-name"])),
    preset("metronome", Provider, Docs,
        "Developer > Notifications > Webhooks: the webhook's secret key.",
        || by(hmac("metronome-webhook-signature").over([Time, text("\n"), Body])
                .timed(first_header(&["x-metronome-date", "date"]), HttpDate))
            .id(event("id"))),
    preset("paddle", Provider, Example,
        "Developer tools > Notifications: the destination's secret key.",
        || by(hmac("paddle-signature").listed(";").labelled("h1").over([Time, text(":"), Body])
                .timed(item("ts"), Seconds))
            .id(event("event_id"))),
    preset("paystack", Provider, Docs,
        "The webhook's `whsec_` signing secret, or for the older signature, the `sk_` secret key.",
        || by(stripe_style("paystack-signature").hash(Sha512))
            .or(hmac("x-paystack-signature").hash(Sha512))),
    preset("razorpay", Integrator, Example,
        "You choose it, under Account & Settings > Webhooks.",
        || by(hmac("x-razorpay-signature"))
            .id(header("x-razorpay-event-id"))),
    preset("square", Provider, Example,
        "Developer Console > Webhooks: the subscription's signature key.",
        || by(hmac("x-square-hmacsha256-signature").base64().over([Part::Url, Body]))
            .id(event("event_id"))),
    preset("stripe", Provider, Sdk,
        "Workbench > Webhooks: the endpoint's `whsec_` signing secret. `stripe listen` prints its own.",
        || by(stripe_style("stripe-signature"))
            .id(event("id"))),
    preset("xero", Provider, Docs,
        "The app's Webhooks page: the webhook key.",
        || by(hmac("x-xero-signature").base64())
            .array_at("events")
            .accepts_silently()
            .refuses_with(401).refuses_silently()),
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
