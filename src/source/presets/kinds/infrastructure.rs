//! Hosting, databases, monitoring and on-call.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("amazon-eventbridge", Integrator, ThirdParty, retried(DAYS),
        "You choose it, as the API key or the Basic password of the API destination's connection.",
        // An input transformer can leave out the id, and all else that tells two events apart.
        || shown_in_any_header().or(Token::Basic)
            .id(event("id")).every_request_is_new()),
    preset("hcp-terraform", Integrator, Docs, UNKNOWN,
        "You choose it, as the token of the workspace's webhook notification.",
        || by(hmac("x-tfe-notification-signature").hash(Sha512))),
    preset("heroku", Either, ThirdParty, UNKNOWN,
        "The `--secret` of `heroku webhooks:add`, or the one that it prints.",
        || by(hmac("heroku-webhook-hmac-sha256").base64())
            .id(event("id")).id_recurs().attempt_in("webhook_metadata.attempt")),
    preset("netlify", Integrator, ThirdParty, UNKNOWN,
        "You choose it, as the JWS secret token of a deploy or form notification.",
        || by(jwt(header("x-webhook-signature"), &[Hs256]).claims("iss", ["netlify"]).body_hash_in("sha256"))
            .kind_in(&["x-netlify-event"])),
    preset("pagerduty", Provider, Example, retried(2 * DAYS),
        "The secret shown once, when the webhook subscription is created.",
        || by(hmac("x-pagerduty-signature").listed(",").labelled("v1"))
            .id(event("event.id"))),
    preset("planetscale", Provider, Docs, UNKNOWN,
        "The database's Settings > Webhooks: Show secret.",
        || by(hmac("x-planetscale-signature"))),
    preset("render", Provider, ThirdParty, RESIGNED,
        "The webhook's `whsec_` signing secret, in its settings.",
        standard),
    preset("sentry", Provider, Docs, UNKNOWN,
        "Settings > Custom Integrations: the integration's client secret.",
        || by(hmac("sentry-hook-signature").or_in("sentry-app-signature"))
            .kind_in(&["sentry-hook-resource"])),
    preset("supabase", Integrator, Docs, ONCE,
        "You choose it, and add the header `Authorization: Bearer <secret>` to the database webhook.",
        || by(Token::Bearer).keyed(KeyFormat::HeaderText)
            .every_request_is_new()),
    preset("vercel", Provider, Docs, retried(DAYS),
        "The secret shown once, when the webhook is created. For an integration, its client secret.",
        || by(hmac("x-vercel-signature").hash(Sha1))
            .id(event("id"))),
];
