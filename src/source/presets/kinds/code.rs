//! Code hosts, CI and issue trackers.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("buildkite", Either, Example,
        "Settings > Notification Services: the webhook's token, sent as a signature or as it is.",
        || by(stripe_style("x-buildkite-signature").labelled("signature").timed(item("timestamp"), Seconds))
            .or(token_in("x-buildkite-token"))
            .kind_in(&["x-buildkite-event"])),
    preset("circleci", Integrator, Example,
        "You choose it, under Project Settings > Webhooks.",
        || by(hmac("circleci-signature").listed(",").labelled("v1"))
            .id(event("id"))
            .kind_in(&["circleci-event-type"])),
    preset("github", Integrator, Example,
        "You choose it, in the webhook's or the app's settings.",
        || by(hmac("x-hub-signature-256").labelled("sha256"))
            .payload_in("payload")
            .id(header("x-github-delivery"))
            .kind_in(&["x-github-event"])),
    preset("gitlab", Either, Docs,
        "Settings > Webhooks: the `whsec_` signing token, or a secret token that you choose.",
        || {
            let id = || first_header(&["webhook-id", "idempotency-key", "x-gitlab-event-uuid"]);
            by(standard_signature("v1", id())).or(token_in("x-gitlab-token"))
                .keyed(KeyFormat::StandardOrText)
                .id(id())
                .kind_in(&["x-gitlab-event"])
        }),
    preset("jira", Integrator, Example,
        "You choose it, under System > WebHooks.",
        || by(hmac("x-hub-signature").labelled("sha256"))
            .id(header("x-atlassian-webhook-identifier"))),
    preset("linear", Either, Docs,
        "Settings > API > Webhooks: the webhook's signing secret.",
        // Retries end after 7 hours, and are reported to keep the first attempt's time.
        || by(hmac("linear-signature").timed(event("webhookTimestamp"), Milliseconds).within(8 * HOURS))
            .id(header("linear-delivery")).attempt_in("webhookTimestamp")
            .kind_in(&["linear-event"])),
];
