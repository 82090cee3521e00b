//! AI models, speech, voice agents and the tools round them.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("anthropic", Provider, Sdk, RESIGNED,
        "The `whsec_` secret shown once, when the endpoint is created in the Console.",
        standard),
    preset("apify", Integrator, Docs, retried(3 * DAYS),
        "You choose it, and put it in any header of the webhook's headers template.",
        || shown_in_any_header()
            .id(header("x-apify-webhook-dispatch-id"))
            .final_when("event.eventType == null || event.eventType not in ['ACTOR.RUN.CREATED', 'ACTOR.RUN.RESURRECTED', 'ACTOR.BUILD.CREATED']")),
    preset("assemblyai", Integrator, Docs, UNKNOWN,
        "You choose it, and pass it as `webhook_auth_header_value`, under any header name.",
        || shown_in_any_header()
            .id(event("transcript_id"))),
    preset("baseten", Provider, ThirdParty, retried(MINUTES),
        "The webhook secret in the workspace's Secrets tab.",
        || by(hmac("x-baseten-signature").listed(",").labelled("v1"))
            .id(event("request_id")).id_recurs()),
    preset("bland", Provider, ThirdParty, UNKNOWN,
        "Account Settings > Keys: the webhook signing secret.",
        || by(hmac("x-webhook-signature"))),
    preset("browserbase", Provider, Docs, resigned(28 * HOURS),
        "The `whsec_` secret shown once, when the webhook is created or rotated.",
        standard),
    preset("composio", Provider, Docs, RESIGNED,
        "The webhook secret in the project's settings.",
        || standard().keyed(KeyFormat::Text)),
    preset("cursor", Integrator, ThirdParty, UNKNOWN,
        "You choose it, and pass it with the webhook's URL when you launch the agent.",
        || by(hmac("x-webhook-signature").labelled("sha256"))
            .id(header("x-webhook-id"))),
    preset("deepgram", Either, Docs, UNKNOWN,
        "You choose it, and put it in the callback URL (`https://user:<secret>@...`) or pass `extra=callback_secret:<secret>`.",
        // Deepgram has withdrawn `dg-token`. It verifies only where it is the stored secret.
        || by(Token::Basic).or(token_in("dg-token")).or(Token::Event("metadata.extra.callback_secret".into()))
            .id(event("metadata.request_id"))),
    preset("elevenlabs", Provider, Docs, retried(40 * MINUTES),
        "The secret shown once, when the webhook is created in the workspace's settings.",
        || by(stripe_style("elevenlabs-signature").labelled("v0"))),
    preset("extend", Provider, Sdk, UNKNOWN,
        "The webhook endpoint's signing secret.",
        || by(hmac("x-extend-request-signature").over([text("v0:"), Time, text(":"), Body])
                .timed(header("x-extend-request-timestamp"), Seconds))
            .id(event("eventId"))),
    pinned("fal", Provider, ThirdParty, retried(2 * HOURS),
        "None: fal publishes its keys. Set `userId` to the `X-Fal-Webhook-User-Id` of your account.",
        &[Setting::UserId], fal).takes(&[Setting::JwksUrl]),
    preset("firecrawl", Provider, Docs, UNKNOWN,
        "Account settings > Advanced: the webhook secret.",
        || by(hmac("x-firecrawl-signature").labelled("sha256"))
            .id(event("webhookId"))
            .final_when("event.type == null || event.type endsWith 'completed' || event.type endsWith 'failed' || event.type endsWith 'cancelled'")),
    preset("gemini", Provider, ThirdParty, resigned(DAYS),
        "The secret returned once, when the project's webhook is created.",
        standard),
    preset("heygen", Provider, ThirdParty, UNKNOWN,
        "The `whsec_` secret returned when the endpoint is registered.",
        || by(hmac("signature"))),
    preset("hugging-face", Integrator, Docs, UNKNOWN,
        "You choose it, under Settings > Webhooks.",
        // Two changes to a repository's settings can have the same body.
        || by(token_in("x-webhook-secret")).or(Token::Query("secret".into()))
            .keyed(KeyFormat::HeaderText)
            .every_request_is_new()),
    preset("langfuse", Provider, Docs, UNKNOWN,
        "The `lf-whsec_` secret shown when the automation is created.",
        || by(stripe_style("x-langfuse-signature"))
            .id(event("id"))),
    preset("openai", Provider, Sdk, resigned(3 * DAYS),
        "Project settings > Webhooks: the `whsec_` secret, shown once.",
        || standard().keyed(KeyFormat::StandardOrText)),
    preset("replicate", Provider, Sdk, resigned(MINUTES),
        "The answer to `GET /v1/webhooks/default/secret`.",
        || standard().final_when("event.status in ['succeeded', 'failed', 'canceled', 'aborted']")),
    preset("retell", Provider, Sdk, RESIGNED,
        "The API key that is marked as the webhook key.",
        || by(hmac("x-retell-signature").listed(",").labelled("d").over([Body, Time])
                .timed(item("v"), Milliseconds))
            .final_when("event.event == null || event.event in ['call_ended', 'call_analyzed', 'chat_ended', 'chat_analyzed']")),
    preset("vapi", Integrator, Docs, UNKNOWN,
        "You choose it, as the server's credential: a bearer token, `X-Vapi-Secret`, or an HMAC with Vapi's default settings.",
        || by(hmac("x-signature").over([Time, text("."), Body]).timed(header("x-timestamp"), Unix))
            .or(hmac("x-vapi-signature")).or(token_in("x-vapi-secret")).or(Token::Bearer)
            .final_when("event.message.type == null || event.message.type == 'end-of-call-report'")),
];

fn fal(given: &Given) -> Source {
    const USER: &str = "x-fal-webhook-user-id";
    let id = header("x-fal-webhook-request-id");
    let lines = [Part::Field(id.clone()), Part::Field(header(USER)), Time, Part::BodySha256Hex];
    let signature = hmac("x-fal-webhook-signature")
        .public(Ed25519)
        .over(lines.map(|line| vec![line]).join(&text("\n")))
        .timed(header("x-fal-webhook-timestamp"), Seconds);
    by(signature)
        .keys_at(KeyPlace::Set("https://rest.fal.ai/.well-known/jwks.json".into()), None)
        .pin(header(USER), [given.text(Setting::UserId)])
        .id(id)
}
