//! Scheduling, calls and their recordings.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("cal-com", Integrator, Docs, UNKNOWN,
        "You choose it, under Settings > Developer > Webhooks.",
        || by(hmac("x-cal-signature-256"))),
    preset("calendly", Either, ThirdParty, retried(DAYS),
        "The `signing_key` that you give the subscription, or the one issued to your OAuth app.",
        || by(stripe_style("calendly-webhook-signature"))),
    preset("granola", Provider, ThirdParty, RESIGNED,
        "The `whsec_` secret shown once, when the endpoint is created.",
        standard),
    preset("recall-ai", Provider, Docs, BY_SVIX,
        "The workspace's `whsec_` verification secret, or the endpoint's in the webhook dashboard.",
        standard),
    preset("zoom", Provider, Docs, retried(85 * MINUTES),
        "The app's Features > Access: its secret token.",
        || by(slack_style("x-zm-signature", "x-zm-request-timestamp"))
            .handshake(event("event"), "endpoint.url_validation", Reply::Zoom)),
];
