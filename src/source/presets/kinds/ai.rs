//! AI models, speech, voice agents and the tools round them.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("assemblyai", Integrator, Docs,
        "You choose it, and pass it as `webhook_auth_header_value`, under any header name.",
        || by(Token::AnyHeader).or(Token::Bearer)
            .keyed(KeyFormat::HeaderText)
            .id(event("transcript_id"))),
    preset("composio", Provider, Docs,
        "The webhook secret in the project's settings.",
        || standard().keyed(KeyFormat::Text)),
    preset("deepgram", Either, Docs,
        "You choose it, and put it in the callback URL (`https://user:<secret>@...`) or pass `extra=callback_secret:<secret>`.",
        // Deepgram has withdrawn `dg-token`. It verifies only where it is the stored secret.
        || by(Token::Basic).or(token_in("dg-token")).or(Token::Event("metadata.extra.callback_secret".into()))
            .id(event("metadata.request_id"))),
    preset("elevenlabs", Provider, Docs,
        "The secret shown once, when the webhook is created in the workspace's settings.",
        || by(stripe_style("elevenlabs-signature").labelled("v0").within(30 * MINUTES))),
    preset("fal", Provider, ThirdParty,
        "None: fal publishes its keys. Set `userId` to the `X-Fal-Webhook-User-Id` of your account.",
        fal).takes(&[Setting::UserId, Setting::JwksUrl]),
    preset("firecrawl", Provider, Docs,
        "Account settings > Advanced: the webhook secret.",
        || by(hmac("x-firecrawl-signature").labelled("sha256"))
            .id(event("webhookId"))
            .final_when("event.type == null || event.type endsWith 'completed' || event.type endsWith 'failed' || event.type endsWith 'cancelled'")),
    preset("langfuse", Provider, Docs,
        "The `lf-whsec_` secret shown when the automation is created.",
        || by(stripe_style("x-langfuse-signature"))
            .id(event("id"))),
    preset("openai", Provider, Example,
        "Project settings > Webhooks: the `whsec_` secret, shown once.",
        || standard().keyed(KeyFormat::StandardOrText)),
    preset("replicate", Provider, Sdk,
        "The answer to `GET /v1/webhooks/default/secret`.",
        || standard().final_when("event.status in ['succeeded', 'failed', 'canceled', 'aborted']")),
    preset("retell", Provider, Sdk,
        "The API key that is marked as the webhook key.",
        || by(hmac("x-retell-signature").listed(",").labelled("d").over([Body, Time])
                .timed(item("v"), Milliseconds))
            .final_when("event.event == null || event.event in ['call_ended', 'call_analyzed', 'chat_ended', 'chat_analyzed']")),
    preset("vapi", Integrator, Docs,
        "You choose it, as the server's credential: a bearer token, `X-Vapi-Secret`, or an HMAC of the body in `X-Vapi-Signature`.",
        || by(hmac("x-vapi-signature")).or(token_in("x-vapi-secret")).or(Token::Bearer)
            .final_when("event.message.type == null || event.message.type == 'end-of-call-report'")),
];

fn fal() -> Source {
    const USER: &str = "x-fal-webhook-user-id";
    let id = header("x-fal-webhook-request-id");
    let lines = [Part::Field(id.clone()), Part::Field(header(USER)), Time, Part::BodySha256Hex];
    let signature = hmac("x-fal-webhook-signature")
        .public(Ed25519)
        .over(lines.map(|line| vec![line]).join(&text("\n")))
        .timed(header("x-fal-webhook-timestamp"), Seconds);
    Source {
        key_set_url: Some("https://rest.fal.ai/.well-known/jwks.json".to_owned()),
        account: Some((USER, String::new())),
        ..by(signature).keyed(KeyFormat::None).id(id)
    }
}
