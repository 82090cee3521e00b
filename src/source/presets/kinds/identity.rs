//! Sign-in, secrets and network access.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("clerk", Provider, Sdk, BY_SVIX,
        "Dashboard > Webhooks: the endpoint's `whsec_` signing secret.",
        standard),
    preset("infisical", Integrator, Docs, ONCE,
        "You choose it, under Project Settings > Webhooks.",
        // The header's `t=` item is not signed. The body's time is.
        || by(hmac("x-infisical-signature").listed(";").timed(event("timestamp"), Milliseconds))),
    preset("okta", Integrator, ThirdParty, UNKNOWN,
        "You choose it, as the event hook's authentication secret, with `Authorization` as its field.",
        || {
            let challenge = || header("x-okta-verification-challenge");
            by(token_in("authorization")).keyed(KeyFormat::HeaderText)
                .challenge("GET", challenge(), None, Reply::EchoInJson(challenge(), "verification".into()))
                .array_at("data.events")
                .id(event("uuid"))
        }),
    preset("tailscale", Provider, Docs, retried(DAYS),
        "The secret shown once, when the endpoint is added in the admin console.",
        || by(stripe_style("tailscale-webhook-signature"))
            .array()),
    preset("workos", Provider, Sdk, resigned(3 * DAYS),
        "Dashboard > Webhooks: the endpoint's secret.",
        || by(stripe_style("workos-signature").timed(item("t"), Milliseconds).within(3 * MINUTES))
            .id(event("id"))),
];
