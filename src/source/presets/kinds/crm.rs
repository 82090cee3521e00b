//! Customer records, support desks and recruiting.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("ashby", Integrator, ThirdParty, retried(3 * HOURS),
        "You choose it, as the secret token under Admin > Integrations > Webhooks.",
        || by(hmac("ashby-signature").labelled("sha256"))),
    preset("attio", Provider, Docs, UNKNOWN,
        "Developer settings: the webhook's secret, also returned when the API creates it.",
        || by(hmac("attio-signature").or_in("x-attio-signature"))
            .array_at("events")
            .id(header("idempotency-key"))),
    preset("hubspot", Provider, Sdk, resigned(DAYS),
        "The app's Auth settings: its client secret.",
        || by(hmac("x-hubspot-signature-v3").base64()
                .over([Part::Method, Part::UnescapedUrl, Body, Time])
                .timed(header("x-hubspot-request-timestamp"), Milliseconds))
            .array()
            .id(event("eventId")).id_recurs().attempt_in("attemptNumber")),
    preset("intercom", Provider, ThirdParty, UNKNOWN,
        "Developer Hub > Basic information: the app's client secret.",
        || by(hmac("x-hub-signature").labelled("sha1").hash(Sha1))
            .id(event("id"))),
    preset("plain", Provider, Docs, RESIGNED,
        "Settings > Request signing: the workspace's secret.",
        || by(hmac("plain-request-signature")
                .timed(event("webhookMetadata.webhookDeliveryAttemptTimestamp"), Iso8601))
            .id(event("id"))),
    preset("salesforce", Integrator, Docs, retried(DAYS),
        "You choose it, and add it to the outbound message's URL as `?token=<secret>`.",
        // A retry that has the record's newer data is a new event.
        || by(token_in_url())
            .array_at("Envelope.Body.notifications.Notification")
            .id(event("Notification.Id"))
            .accepts_with(Response::with_body(200, "text/xml", SALESFORCE_ACK))),
    preset("zendesk", Provider, Docs, retried(10 * MINUTES),
        "Admin Center > Webhooks: the webhook's signing secret.",
        // Its users write the body's template, and it may be empty.
        || by(hmac("x-zendesk-webhook-signature").base64().over([Time, Body])
                .timed(header("x-zendesk-webhook-signature-timestamp"), Iso8601))
            .id(header("x-zendesk-webhook-invocation-id")).bodies_repeat()),
];

/// Salesforce takes any other answer for a failure.
const SALESFORCE_ACK: &str = "\
    <Envelope xmlns=\"http://schemas.xmlsoap.org/soap/envelope/\"><Body>\
    <notificationsResponse xmlns=\"http://soap.sforce.com/2005/09/outbound\"><Ack>true</Ack>\
    </notificationsResponse></Body></Envelope>";
