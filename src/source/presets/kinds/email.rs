//! Email delivery and marketing.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("loops", Provider, ThirdParty,
        "Settings > Webhooks: the `whsec_` signing secret.",
        standard),
    preset("mailgun", Provider, Docs,
        "Sending > Webhooks: the HTTP webhook signing key.",
        mailgun),
    preset("resend", Provider, Sdk,
        "Webhooks: the endpoint's `whsec_` signing secret.",
        standard),
    preset("sendgrid", Provider, Example,
        "Mail Settings > Event Webhooks: the verification key, a public key.",
        || by(hmac("x-twilio-email-event-webhook-signature").public(P256).base64().over([Time, Body])
                .timed(header("x-twilio-email-event-webhook-timestamp"), Seconds))
            .keyed(KeyFormat::Public(P256, PublicKeyEncoding::SpkiDerBase64))
            .array()
            .id(event("sg_event_id"))),
];

/// Only a time and a token are signed, so the token is the id: a second use is a duplicate.
/// Routes post the same three fields at the top of a form.
fn mailgun() -> Source {
    let token = first_in_event(&["signature.token", "token"]);
    let places = ["signature.signature", "signature.parent-signature", "signature"];
    let signature = hmac_in_event(&places, [Time, Part::Field(token.clone())])
        .timed(first_in_event(&["signature.timestamp", "timestamp"]), Seconds);
    // Retries go on for 8 hours, and are reported to keep the first attempt's signature.
    by(signature.within(9 * HOURS)).id(token)
}
