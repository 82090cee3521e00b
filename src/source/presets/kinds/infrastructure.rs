//! Hosting, databases, monitoring and on-call.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("netlify", Integrator, ThirdParty,
        "You choose it, as the JWS secret token of a deploy or form notification.",
        || by(Proof::Netlify)
            .kind_in(&["x-netlify-event"])),
    preset("pagerduty", Provider, Example,
        "The secret shown once, when the webhook subscription is created.",
        || by(hmac("x-pagerduty-signature").listed(",").labelled("v1"))
            .id(event("event.id"))),
    preset("planetscale", Provider, ThirdParty,
        "The database's Settings > Webhooks: Show secret.",
        || by(hmac("x-planetscale-signature"))),
    preset("sentry", Provider, Docs,
        "Settings > Custom Integrations: the integration's client secret.",
        || by(hmac("sentry-hook-signature").or_in("sentry-app-signature"))
            .kind_in(&["sentry-hook-resource"])),
    preset("supabase", Integrator, ThirdParty,
        "You choose it, and add the header `Authorization: Bearer <secret>` to the database webhook.",
        || by(Token::Bearer).keyed(KeyFormat::HeaderText)
            .every_request_is_new()),
    preset("vercel", Provider, ThirdParty,
        "The secret shown once, when the webhook is created. For an integration, its client secret.",
        || by(hmac("x-vercel-signature").hash(Sha1))
            .id(event("id"))),
];
