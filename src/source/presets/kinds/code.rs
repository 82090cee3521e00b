//! Code hosts, CI and issue trackers.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("app-store-connect", Integrator, ThirdParty, UNKNOWN,
        "You choose it, under Users and Access > Integrations > Webhooks.",
        || by(hmac("x-apple-signature").labelled("hmacsha256"))
            .id(event("data.id")).id_recurs()),
    preset("asana", Provider, ThirdParty, retried(DAYS),
        "`X-Hook-Secret`, in the answer to the API call that creates the webhook. Asana also sends it in its first request, for you to confirm here.",
        || by(hmac("x-hook-signature"))
            .unsigned_handshake(UnsignedHandshake::OfferIn("x-hook-secret".into()))
            .echoes_header("x-hook-secret")
            .array_at("events")),
    preset("azure-devops", Integrator, ThirdParty, UNKNOWN,
        "You choose it, as the service hook's password for basic authentication.",
        || by(Token::Basic)
            .id(event("id"))),
    preset("bitbucket", Integrator, ThirdParty, UNKNOWN,
        "You choose it, under Repository settings > Webhooks.",
        || by(hmac("x-hub-signature").labelled("sha256"))
            .id(header("x-request-uuid"))
            .kind_in(&["x-event-key"])),
    preset("buildkite", Either, Example, UNKNOWN,
        "Settings > Notification Services: the webhook's token, sent as a signature or as it is.",
        || by(stripe_style("x-buildkite-signature").labelled("signature").timed(item("timestamp"), Seconds))
            .or(token_in("x-buildkite-token"))
            .kind_in(&["x-buildkite-event"])),
    preset("circleci", Integrator, Example, UNKNOWN,
        "You choose it, under Project Settings > Webhooks.",
        || by(hmac("circleci-signature").listed(",").labelled("v1"))
            .id(event("id"))
            .kind_in(&["circleci-event-type"])),
    preset("clickup", Provider, ThirdParty, UNKNOWN,
        "`webhook.secret`, in the answer to the API call that creates the webhook.",
        || by(hmac("x-signature"))),
    preset("expo", Integrator, Docs, UNKNOWN,
        "You choose it, and pass it to `eas webhook:create`. Expo takes 16 characters or more.",
        || by(hmac("expo-signature").labelled("sha1").hash(Sha1))),
    preset("gitea", Integrator, Docs, ONCE,
        "You choose it, under Settings > Webhooks. Set the content type to JSON.",
        || by(hmac("x-gitea-signature"))
            .id(header("x-gitea-delivery"))
            .kind_in(&["x-gitea-event"])),
    preset("github", Integrator, Sdk, ONCE,
        "You choose it, in the webhook's or the app's settings.",
        || by(hmac("x-hub-signature-256").labelled("sha256"))
            .payload_in("payload")
            .id(header("x-github-delivery"))
            .kind_in(&["x-github-event"])),
    preset("gitlab", Either, Docs, RESIGNED,
        "Settings > Webhooks: the `whsec_` signing token, or a secret token that you choose.",
        || {
            let id = || first_header(&["webhook-id", "idempotency-key", "x-gitlab-event-uuid"]);
            by(standard_signature("v1", id())).or(token_in("x-gitlab-token"))
                .keyed(KeyFormat::StandardOrText)
                .id(id())
                .kind_in(&["x-gitlab-event"])
        }),
    preset("jira", Integrator, Example, UNKNOWN,
        "You choose it, under System > WebHooks.",
        || by(hmac("x-hub-signature").labelled("sha256"))
            .id(header("x-atlassian-webhook-identifier"))),
    preset("linear", Either, Sdk, retried(7 * HOURS),
        "Settings > API > Webhooks: the webhook's signing secret.",
        // Retries are reported to keep the first attempt's time.
        || by(hmac("linear-signature").timed(event("webhookTimestamp"), Milliseconds))
            .id(header("linear-delivery")).attempt_in("webhookTimestamp")
            .kind_in(&["linear-event"])),
    preset("monday", Either, ThirdParty, retried(30 * MINUTES),
        "The app's signing secret. For a webhook that no app made, choose one and add it to the URL as `?token=<secret>`.",
        || by(jwt(header("authorization"), &[Hs256])).or(token_in_url())
            .challenge("POST", event("challenge"), None, Reply::EchoInJson(event("challenge"), "challenge".into()))
            .id(event("event.triggerUuid"))),
    preset("trello", Provider, ThirdParty, UNKNOWN,
        "The Power-Up's API key page: its secret.",
        || by(hmac("x-trello-webhook").hash(Sha1).base64().over([Body, Part::Url]))
            .id(event("action.id")).id_recurs()),
];
