//! Email delivery and marketing.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("loops", Provider, ThirdParty, RESIGNED,
        "Settings > Webhooks: the `whsec_` signing secret.",
        standard),
    preset("mailgun", Provider, Docs, retried(8 * HOURS),
        "Sending > Webhooks: the HTTP webhook signing key.",
        mailgun),
    preset("nylas", Provider, ThirdParty, retried(20 * MINUTES),
        "The `webhook_secret` that is shown once, when the webhook is created.",
        || by(hmac("x-nylas-signature"))
            .challenge("GET", query("challenge"), None, Reply::Echo(query("challenge")))
            .id(event("id"))),
    preset("postmark", Integrator, Docs, UNKNOWN,
        "You choose it, as the webhook's Basic password or the value of a custom header.",
        || shown_in_any_header().or(Token::Basic)
            .id(header("x-pm-webhook-trace-id"))),
    preset("resend", Provider, Sdk, BY_SVIX,
        "Webhooks: the endpoint's `whsec_` signing secret.",
        standard),
    preset("sendgrid", Provider, Sdk, retried(DAYS),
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
    by(signature).id(token)
}
