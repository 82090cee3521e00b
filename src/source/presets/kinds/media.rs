//! Video and live streaming.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("cloudflare-stream", Provider, Docs, RESIGNED,
        "`secret`, in the answer to `PUT /accounts/{id}/stream/webhook`.",
        || by(stripe_style("webhook-signature").labelled("sig1").timed(item("time"), Seconds))),
    preset("mux", Provider, Sdk, resigned(DAYS),
        "Settings > Webhooks: the webhook's signing secret.",
        || by(stripe_style("mux-signature"))
            .id(event("id"))),
    preset("twitch", Integrator, Docs, RESIGNED,
        "You choose it, as `transport.secret` of the EventSub subscription.",
        twitch),
];

fn twitch() -> Source {
    let id = header("twitch-eventsub-message-id");
    let signature = hmac("twitch-eventsub-message-signature")
        .labelled("sha256")
        .over([Part::Field(id.clone()), Time, Body])
        .timed(header("twitch-eventsub-message-timestamp"), Iso8601)
        .within(10 * MINUTES);
    let echo = || Reply::Echo(event("challenge"));
    by(signature)
        .handshake(header("twitch-eventsub-message-type"), "webhook_callback_verification", echo())
        .handshake(event("subscription.status"), "webhook_callback_verification_pending", echo())
        .id(id)
}
