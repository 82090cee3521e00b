//! Subscriptions, merchants of record and accounting.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    pinned("app-store", Provider, Sdk, retried(157 * HOURS),
        "The certificate Apple Root CA - G3, from apple.com/certificateauthority, in PEM form. Set `bundleId` to your app's.",
        &[Setting::BundleId], app_store).takes(&[Setting::Environment]),
    preset("autumn", Provider, Docs, BY_SVIX,
        "The endpoint's `whsec_` secret, in the dashboard's webhook settings.",
        standard),
    preset("chargebee", Integrator, Sdk, retried(79 * HOURS),
        "You choose it, as the webhook's password for basic authentication.",
        || by(Token::Basic)
            .id(event("id")).attempt_in("webhook_status").attempt_in("webhooks")),
    preset("creem", Provider, Sdk, RESIGNED,
        "Developers > Webhooks: the webhook's secret.",
        // Its older signature is keyed with the secret's text.
        || by(hmac("creem-signature")).or(standard_signature("v1", header("webhook-id")))
            .keyed(KeyFormat::StandardAndText)
            .id(event("id")).id_recurs()),
    preset("dodo-payments", Provider, Sdk, RESIGNED,
        "Developer > Webhooks: the endpoint's `whsec_` secret.",
        standard),
    preset("fastspring", Integrator, ThirdParty, retried(7 * DAYS),
        "You choose it, as the HMAC SHA256 Secret under Developer Tools > Webhooks.",
        || by(hmac("x-fs-signature").base64())
            .array_at("events")
            .id(event("id"))),
    preset("lago", Provider, Docs, UNKNOWN,
        "The organization's HMAC signature token. Set the endpoint's signature to HMAC.",
        || by(hmac("x-lago-signature").base64())
            .id(header("x-lago-unique-key"))),
    preset("lemon-squeezy", Integrator, Docs, retried(3 * MINUTES),
        "You choose it, under Settings > Webhooks. Lemon Squeezy takes 6 to 40 characters.",
        || by(hmac("x-signature"))
            .keyed(KeyFormat::ShortText)
            .kind_in(&["x-event-name"])),
    preset("metronome", Provider, Sdk, resigned(2 * DAYS),
        "Developer > Notifications > Webhooks: the webhook's secret key.",
        || by(hmac("metronome-webhook-signature").over([Time, text("\n"), Body])
                .timed(first_header(&["x-metronome-date", "date"]), HttpDate))
            .id(event("id"))),
    preset("orb", Provider, Sdk, UNKNOWN,
        "The webhook endpoint's signing secret.",
        || by(hmac("x-orb-signature").listed(" ").labelled("v1").over([text("v1:"), Time, text(":"), Body])
                .timed(header("x-orb-timestamp"), Iso8601))
            .id(event("id")).id_recurs()),
    preset("paddle", Provider, Sdk, resigned(3 * DAYS),
        "Developer tools > Notifications: the destination's secret key.",
        || by(hmac("paddle-signature").listed(";").labelled("h1").over([Time, text(":"), Body])
                .timed(item("ts"), Seconds))
            .id(event("event_id"))),
    preset("polar", Either, Sdk, resigned(4 * HOURS),
        "The organization's Settings > Webhooks: the endpoint's secret.",
        // It decodes only the secrets that it has made lately.
        || standard().keyed(KeyFormat::StandardAndText)),
    preset("quickbooks", Provider, ThirdParty, UNKNOWN,
        "The app's Webhooks page: its verifier token.",
        || by(hmac("intuit-signature").base64())
            .array()
            .id(event("id")).id_recurs()),
    preset("recurly", Either, Docs, retried(7 * DAYS),
        "Webhook Endpoints: the endpoint's secret key. For XML, which is not signed, a Basic password that you choose.",
        || by(hmac("recurly-signature").after_time(",", Milliseconds).over([Time, text("."), Body]))
            .or(Token::Basic)
            .id(event("id")).id_recurs().unsigned_requests_are_new()),
    preset("revenuecat", Either, ThirdParty, UNKNOWN,
        "The integration's HMAC signing secret, or an authorization header value that you choose.",
        || by(stripe_style("x-revenuecat-webhook-signature")).or(token_in("authorization")).or(Token::Bearer)
            .id(event("event.id")).id_recurs()),
    preset("xero", Provider, Docs, retried(DAYS),
        "The app's Webhooks page: the webhook key.",
        || by(hmac("x-xero-signature").base64())
            .array_at("events")
            .accepts_silently()
            .refuses_with(401).refuses_silently()),
];

/// The extensions mark Apple's certificate for signing receipts, and the authority that issues it.
fn app_store(given: &Given) -> Source {
    let mut token = jwt(event("signedPayload"), &[Es256]).timed("signedDate", Milliseconds);
    token.chain_marks = vec!["1.2.840.113635.100.6.11.1".into(), "1.2.840.113635.100.6.2.1".into()];
    let environment = if given.is_sandbox() { "Sandbox" } else { "Production" };
    by(token)
        .keyed(KeyFormat::RootCertificate)
        .enveloped("signedPayload", Wrapping::Jwt)
        .pin(
            first_in_event(&["data.bundleId", "summary.bundleId", "appData.bundleId"]),
            given.list(Setting::BundleId),
        )
        .pin(
            first_in_event(&["data.environment", "summary.environment", "appData.environment"]),
            [environment],
        )
        .opening("data.signedTransactionInfo", Wrapping::Jwt)
        .opening("data.signedRenewalInfo", Wrapping::Jwt)
        .id(event("notificationUUID"))
}
