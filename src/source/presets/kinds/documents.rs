//! Documents, forms, tables and e-signatures.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("airtable", Provider, ThirdParty,
        "`macSecretBase64`, in the answer to the API call that creates the webhook.",
        || by(hmac("x-airtable-content-mac").labelled("hmac-sha256"))
            .keyed(decoded(Base64))
            .accepts_silently()),
    preset("docusign", Provider, Docs,
        "Settings > Connect > Connect Keys: any one of the account's keys.",
        || by((2..=100).fold(hmac("x-docusign-signature-1").base64(),
                |signature, key| signature.or_in(format!("x-docusign-signature-{key}"))))
            .attempt_in("retryCount")
            // The legacy formats name no event. In XML, only a finished envelope has `Completed`.
            .final_when("event.event in ['envelope-completed', 'envelope-declined', 'envelope-voided'] || (event.event == null && event.status in ['completed', 'declined', 'voided']) || event contains '<Completed>' || event contains '<Status>Declined</Status>' || event contains '<Status>Voided</Status>'")),
    preset("dropbox-sign", Provider, Example,
        "Settings > API: the account's primary API key.",
        // Retries go on for 30 hours, and the time is the event's own.
        || by(hmac_in_event(&["event.event_hash"], [Time, Part::Field(event("event.event_type"))])
                .timed(event("event.event_time"), Seconds).within(36 * HOURS))
            .payload_in("json")
            .accepts_with(Response::text(200, "Hello API Event Received"))),
    preset("notion", Provider, Sdk,
        "Notion sends it in its first request. Confirm it here, then paste it into Notion.",
        || by(hmac("x-notion-signature").labelled("sha256"))
            .unsigned_handshake(UnsignedHandshake::Offer)
            .id(event("id"))),
    preset("typeform", Integrator, Docs,
        "You choose it, under the form's Connect > Webhooks.",
        || by(hmac("typeform-signature").labelled("sha256").base64())
            .id(event("event_id"))),
];
