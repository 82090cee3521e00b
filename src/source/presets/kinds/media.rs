//! Video and live streaming.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("cloudflare-stream", Provider, Docs, RESIGNED,
        "`secret`, in the answer to `PUT /accounts/{id}/stream/webhook`.",
        || by(stripe_style("webhook-signature").labelled("sig1").timed(item("time"), Seconds))),
    preset("cloudinary", Provider, Sdk, RESIGNED,
        "Settings > API Keys: the secret of the key that is dedicated to webhooks, or else of the oldest.",
        || {
            let signature = hmac("x-cld-signature").over([Body, Time]).timed(header("x-cld-timestamp"), Seconds).within(2 * HOURS);
            by(signature.clone().digest(Sha1)).or(signature.digest(Sha256))
        }),
    preset("livekit", Provider, Sdk, RESIGNED,
        "The secret of the API key that the webhook is set to sign with.",
        || by(jwt(header("authorization"), &[Hs256]).body_hash_in("sha256"))
            .id(event("id"))),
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
