//! Documents, forms, tables and e-signatures.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("adobe-sign", Integrator, Docs, UNKNOWN,
        "You choose it, and add it to the webhook's URL as `?token=<secret>`.",
        || by(token_in_url())
            .echoes_header("x-adobesign-clientid")
            .id(event("webhookNotificationId"))),
    preset("airtable", Provider, ThirdParty, retried(DAYS),
        "`macSecretBase64`, in the answer to the API call that creates the webhook.",
        || by(hmac("x-airtable-content-mac").labelled("hmac-sha256"))
            .keyed(decoded(Base64))
            .accepts_silently()),
    preset("boldsign", Provider, ThirdParty, retried(34 * HOURS),
        "API > Webhooks: the webhook's secret key.",
        // `s1` is the signature under the key before the last change.
        || by(stripe_style("x-boldsign-signature").labelled("s0"))
            .or(stripe_style("x-boldsign-signature").labelled("s1"))
            .challenge("POST", header("x-boldsign-event"), Some("Verification"), Reply::Fixed(Response::empty(200)))
            .id(event("event.id"))),
    preset("box", Provider, Sdk, retried(2 * HOURS),
        "Developer Console > Webhooks > Manage signature keys: the primary or the secondary key.",
        || by(hmac("box-signature-primary").or_in("box-signature-secondary").base64().over([Body, Time])
                .timed(header("box-delivery-timestamp"), Iso8601))
            .id(event("id")).id_recurs()),
    preset("documenso", Integrator, Docs, UNKNOWN,
        "You choose it, under Settings > Webhooks.",
        || by(token_in("x-documenso-secret"))
            .keyed(KeyFormat::HeaderText)
            .attempt_in("createdAt")),
    preset("docuseal", Either, Docs, resigned(35 * HOURS),
        "Settings > Webhooks: the `whsec_` signing secret, or the value of a secret header that you choose.",
        // Each attempt has the record as it then is, under the time of the event.
        || by(hmac("x-docuseal-signature").after_time(".", Seconds).over([Time, text("."), Body]))
            .or(Token::AnyHeader)
            .id(event("data.id")).id(event("event_type")).id(event("timestamp"))),
    preset("docusign", Provider, Docs, retried(15 * DAYS),
        "Settings > Connect > Connect Keys: any one of the account's keys.",
        || by((2..=100).fold(hmac("x-docusign-signature-1").base64(),
                |signature, key| signature.or_in(format!("x-docusign-signature-{key}"))))
            .attempt_in("retryCount")
            // The legacy formats name no event. In XML, only a finished envelope has `Completed`.
            .final_when("event.event in ['envelope-completed', 'envelope-declined', 'envelope-voided'] || (event.event == null && event.status in ['completed', 'declined', 'voided']) || event contains '<Completed>' || event contains '<Status>Declined</Status>' || event contains '<Status>Voided</Status>'")),
    preset("dropbox-sign", Provider, Sdk, retried(31 * HOURS),
        "Settings > API: the account's primary API key.",
        // The time is the event's own, which can be well before the first attempt.
        || by(hmac_in_event(&["event.event_hash"], [Time, Part::Field(event("event.event_type"))])
                .timed(event("event.event_time"), Seconds).within(36 * HOURS))
            .payload_in("json")
            .accepts_with(Response::text(200, "Hello API Event Received"))),
    preset("microsoft-graph", Integrator, Docs, retried(4 * HOURS),
        "You choose it, and pass it as the subscription's `clientState`.",
        // Two changes to one resource can look the same.
        || by(Token::EachElement(List { path: Some("value".into()), wrapper: None }, "clientState".into()))
            .challenge("POST", query("validationToken"), None, Reply::Echo(query("validationToken")))
            .array_at("value")
            .every_request_is_new()),
    preset("notion", Provider, Sdk, retried(DAYS),
        "Notion sends it in its first request. Confirm it here, then paste it into Notion.",
        || by(hmac("x-notion-signature").labelled("sha256"))
            .unsigned_handshake(UnsignedHandshake::Offer)
            .id(event("id"))),
    preset("pandadoc", Provider, ThirdParty, UNKNOWN,
        "Dev Center > Configuration > Webhooks: the subscription's shared key.",
        || by(hmac("").in_query("signature"))
            .array()
            .id(header("x-pandadoc-webhook-event-id"))),
    preset("sanity", Integrator, Sdk, retried(30 * MINUTES),
        "You choose it, under the project's API > Webhooks.",
        // Its users write the body's projection.
        || by(stripe_style("sanity-webhook-signature").base64url().timed(item("t"), Milliseconds))
            .id(header("idempotency-key")).bodies_repeat()),
    preset("signnow", Either, ThirdParty, UNKNOWN,
        "The event subscription's `secret_key`.",
        || Source { removed_members: &["meta.access_token"], ..by(hmac("x-signnow-signature").base64()) }),
    preset("tally", Integrator, ThirdParty, retried(32 * HOURS),
        "You choose it, as the signing secret under the form's Integrations > Webhooks.",
        || by(hmac("tally-signature").base64())
            .id(event("eventId")).id_recurs()),
    preset("typeform", Integrator, Docs, UNKNOWN,
        "You choose it, under the form's Connect > Webhooks.",
        || by(hmac("typeform-signature").labelled("sha256").base64())
            .id(event("event_id"))),
    preset("yousign", Provider, ThirdParty, retried(97 * HOURS),
        "The webhook subscription's secret key.",
        || by(hmac("x-yousign-signature-256").labelled("sha256"))
            .id(event("event_id")).id_recurs()),
];
