//! Chat, SMS and telephony.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("discord", Provider, Sdk, retried(10 * MINUTES),
        "Developer Portal > General Information: the application's public key.",
        || {
            // Discord asks for a content type on an answer with no body.
            let pong = Response::json(204, "");
            discord().handshake(event("type"), "0", Reply::Fixed(pong.clone())).accepts_with(pong)
        }).takes(&[Setting::PublicKeyEncoding]),
    preset("discord-interactions", Provider, Sdk, ONCE,
        "Developer Portal > General Information: the application's public key.",
        || discord()
            .handshake(event("type"), "1", Reply::Fixed(Response::json(200, r#"{"type":1}"#)))
            // "Thinking": the run has 15 minutes to reply with the interaction's token.
            .accepts_with(Response::json(200, r#"{"type":5}"#))
            .id(event("id"))).takes(&[Setting::PublicKeyEncoding]),
    preset("line", Provider, Sdk, UNKNOWN,
        "The channel's Basic settings: its channel secret.",
        || by(hmac("x-line-signature").base64())
            .array_at("events")
            .id(event("webhookEventId"))),
    preset("messagebird", Provider, Sdk, RESIGNED,
        "Developers > API settings: the signing key.",
        // Its status reports are GETs.
        || {
            let token = jwt(header("messagebird-signature-jwt"), &[Hs256, Hs384, Hs512])
                .claims("iss", ["MessageBird"]).body_hash_in("payload_hash").url_in("url_hash");
            Source { accepts_get: true, ..by(token) }
        }),
    preset("meta", Provider, ThirdParty, retried(36 * HOURS),
        "App settings > Basic: the app secret. Give Meta and this source the same `verifyToken`.",
        meta).takes(&[Setting::VerifyToken]),
    preset("sinch", Integrator, Sdk, UNKNOWN,
        "You choose it, as the secret of the Conversation API app's webhook.",
        || by(hmac("x-sinch-webhook-signature").base64()
                .over([Body, text("."), Part::Field(header("x-sinch-webhook-signature-nonce")), text("."), Time])
                .timed(header("x-sinch-webhook-signature-timestamp"), Unix))
            .final_when("event.message_delivery_report.status == null || event.message_delivery_report.status not in ['QUEUED_ON_CHANNEL', 'SWITCHING_CHANNEL']")),
    preset("slack", Provider, Sdk, resigned(6 * MINUTES),
        "The app's Basic Information: its signing secret.",
        || by(slack_style("x-slack-signature", "x-slack-request-timestamp"))
            .unsigned_handshake(UnsignedHandshake::Ping("ssl_check"))
            .handshake(event("type"), "url_verification", Reply::Echo(event("challenge")))
            .payload_in("payload")
            .id(event("event_id"))
            // Slack shows a command's answer to the person who typed it.
            .accepts_silently()),
    preset("telegram", Integrator, Docs, retried(DAYS),
        "You choose it, and pass it to `setWebhook` as `secret_token`.",
        // Telegram runs a JSON answer as a call to its API.
        || by(token_in("x-telegram-bot-api-secret-token"))
            .keyed(KeyFormat::HeaderText)
            .id(event("update_id"))
            .accepts_silently()),
    preset("telnyx", Provider, Sdk, UNKNOWN,
        "Account Settings > Keys & Credentials: the account's public key.",
        || by(hmac("telnyx-signature-ed25519").public(Ed25519).base64().over([Time, text("|"), Body])
                .timed(header("telnyx-timestamp"), Seconds))
            .keyed(KeyFormat::Public(Ed25519, PublicKeyEncoding::RawBase64))
            .id(event("data.id")).id_recurs().attempt_in("meta")
            .final_when(TELNYX_FINAL)),
    preset("twilio", Provider, Sdk, UNKNOWN,
        "Console > Account Info: the auth token, or the secret of a webhook signing key.",
        || by(Proof::Twilio)
            .id(header("i-twilio-idempotency-token"))
            .accepts_with(Response::with_body(200, "text/xml", "<Response/>"))
            .final_when(TWILIO_FINAL)),
    preset("vonage", Provider, Sdk, UNKNOWN,
        "Dashboard > API settings: the signature secret.",
        // A fault of its own can leave a callback unsigned, and only a 5xx has that sent again.
        || by(jwt(header("authorization"), &[Hs256]).body_hash_in("payload_hash").timed("iat", Seconds))
            .refuses_with(503)),
    preset("whatsapp", Provider, Docs, retried(7 * DAYS),
        "App settings > Basic: the app secret. Give Meta and this source the same `verifyToken`.",
        meta).takes(&[Setting::VerifyToken]),
];

/// A status that is absent passes. A live call's status is no bar to what happened in the call.
const TWILIO_FINAL: &str = "\
    event.MessageStatus in [null, 'delivered', 'partially_delivered', 'undelivered', 'failed', 'canceled', 'read', 'received'] \
    && event.RecordingStatus in [null, 'completed', 'absent', 'failed'] \
    && (event.CallStatus in [null, 'completed', 'busy', 'failed', 'no-answer', 'canceled'] \
    || event.Digits != null || event.SpeechResult != null || event.RecordingUrl != null)";

/// Skips the reports that only say that a message, a call or a fax is on its way.
const TELNYX_FINAL: &str = "\
    event.data.event_type == null \
    || event.data.event_type not in ['message.sent', 'call.initiated', 'call.answered', 'call.bridged', \
    'fax.queued', 'fax.media.processed', 'fax.sending.started']";

/// Discord sends bad signatures on purpose to see them refused.
fn discord() -> Source {
    let signature = hmac("x-signature-ed25519").public(Ed25519).over([Time, Body]);
    by(signature.timed(header("x-signature-timestamp"), Seconds).within(15 * MINUTES))
        .keyed(KeyFormat::Public(Ed25519, PublicKeyEncoding::RawHex))
        .refuses_with(401)
}

/// One scheme serves Messenger, Instagram, Pages and WhatsApp.
fn meta() -> Source {
    let parameters = GetHandshake {
        match_param: Some("hub.mode".to_owned()),
        match_value: Some("subscribe".to_owned()),
        token_param: "hub.verify_token".to_owned(),
        challenge_param: "hub.challenge".to_owned(),
    };
    by(hmac("x-hub-signature-256").labelled("sha256"))
        .unsigned_handshake(UnsignedHandshake::Get { parameters, verify_token: None })
        .batched(Batch::Meta)
}
