//! Checks of people and businesses: identity documents and backgrounds.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("checkr", Provider, ThirdParty, retried(25 * HOURS),
        "The account's oldest secret API key, or a partner application's client secret.",
        || by(hmac("x-checkr-signature"))
            .id(event("id"))),
    preset("didit", Provider, ThirdParty, UNKNOWN,
        "The webhook destination's `secret_shared_key`.",
        || by(hmac("x-signature"))),
    preset("middesk", Integrator, ThirdParty, UNKNOWN,
        "You choose it, when you create the webhook.",
        || by(hmac("x-middesk-signature-256"))
            .id(event("id")).id_recurs()),
    preset("onfido", Provider, Sdk, UNKNOWN,
        "Dashboard > Webhook Management: the webhook's token.",
        || by(hmac("x-sha2-signature"))),
    preset("persona", Provider, ThirdParty, UNKNOWN,
        "Dashboard > Webhooks: the webhook's `wbhsec_` secret.",
        || by(stripe_style("persona-signature").repeated(" "))
            .id(event("data.id")).id_recurs()),
    preset("sumsub", Either, ThirdParty, UNKNOWN,
        "Dev space > Webhooks: the webhook's secret key. Any of its three algorithms will do.",
        || by(hmac("x-payload-digest")).or(hmac("x-payload-digest").hash(Sha512)).or(hmac("x-payload-digest").hash(Sha1))),
    preset("veriff", Provider, ThirdParty, UNKNOWN,
        "The integration's shared secret key, not its API key.",
        || by(hmac("x-hmac-signature"))),
];
