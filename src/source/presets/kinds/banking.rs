//! Banks, card issuers and transfers.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("airwallex", Provider, ThirdParty, retried(3 * DAYS),
        "Developer > Webhooks: the webhook's secret.",
        || by(hmac("x-signature").over([Time, Body]).timed(header("x-timestamp"), Milliseconds))
            .id(event("id"))),
    preset("brex", Provider, Example, RESIGNED,
        "The answer to `GET /v1/webhooks/secrets`.",
        standard),
    preset("column", Provider, ThirdParty, retried(3 * DAYS),
        "The dashboard's webhook settings: the endpoint's signing secret.",
        || by(hmac("column-signature"))
            .id(event("id"))),
    preset("dwolla", Integrator, ThirdParty, UNKNOWN,
        "You choose it, as the `secret` of the webhook subscription.",
        || by(hmac("x-request-signature-sha-256"))
            .id(event("id")).id_recurs()),
    preset("increase", Either, ThirdParty, RESIGNED,
        "The event subscription's `shared_secret`.",
        || standard().keyed(KeyFormat::Text)),
    preset("lithic", Provider, Sdk, RESIGNED,
        "The event subscription's `whsec_` secret.",
        standard),
    preset("mercury", Provider, ThirdParty, UNKNOWN,
        "The secret returned once, when the API creates the webhook.",
        || by(stripe_style("mercury-signature"))
            .id(event("id")).id_recurs()),
    preset("modern-treasury", Provider, Sdk, UNKNOWN,
        "Developer Settings: the webhook key.",
        || by(hmac("x-signature"))
            .id(header("x-webhook-id"))
            .kind_in(&["x-topic"])),
    preset("revolut", Provider, ThirdParty, retried(30 * MINUTES),
        "The `wsk_` signing secret, returned when the Merchant or Business API creates the webhook.",
        // A merchant's event is only a type and an order, so two declined payments look the same.
        || by(hmac("revolut-signature").listed(",").labelled("v1").over([text("v1."), Time, text("."), Body])
                .timed(header("revolut-request-timestamp"), Milliseconds))
            .bodies_repeat()),
];
