//! Queues and event buses that push their messages.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    pinned("amazon-sns", Provider, Sdk, retried(HOURS),
        "None: Amazon publishes its certificates. Set `topicArn` to your topic's ARN, and subscribe the URL without raw message delivery.",
        &[Setting::TopicArn], amazon_sns),
    preset("azure-event-grid", Integrator, ThirdParty, retried(DAYS),
        "You choose it, and add it to the subscription's URL as `?token=<secret>`, or as the header `Authorization: Bearer <secret>`.",
        azure_event_grid),
    pinned("google-pubsub", Provider, Sdk, resigned(7 * DAYS),
        "None: Google publishes its keys. Turn on the push subscription's authentication, and set `serviceAccount` to the address that it uses.",
        &[Setting::ServiceAccount], google_pubsub).takes(&[Setting::Audience]),
    preset("qstash", Provider, Sdk, RESIGNED,
        "Upstash Console > QStash: the current signing key.",
        || by(jwt(header("upstash-signature"), &[Hs256]).claims("iss", ["Upstash"]).body_hash_in("body").url_in("sub"))
            .id(header("upstash-message-id")).every_request_is_new()),
];

fn amazon_sns(given: &Given) -> Source {
    const SIGNED: [&str; 8] = [
        "Message",
        "MessageId",
        "Subject",
        "SubscribeURL",
        "Timestamp",
        "Token",
        "TopicArn",
        "Type",
    ];
    const TYPES: [&str; 3] =
        ["Notification", "SubscriptionConfirmation", "UnsubscribeConfirmation"];
    let lines = SIGNED.map(|name| framed(&format!("{name}\n"), event(name), "\n").into());
    // The time is that of publishing, which a throttled subscription can fall hours behind.
    let signature = hmac_in_event(&["Signature"], lines)
        .base64()
        .timed(event("Timestamp"), Iso8601)
        .within(DAYS);
    let topics = given.list(Setting::TopicArn);
    let under = |path| topics.iter().filter_map(|arn| Some(sns_origin(arn)? + path)).collect();
    let confirm = Reply::Visit(event("SubscribeURL"), under("/?Action=ConfirmSubscription&"));
    let mut source = by(signature.clone().public(RsaSha1))
        .or(signature.public(Rsa))
        .keys_at(KeyPlace::Folders(under("/")), Some(event("SigningCertURL")))
        .pin(event("TopicArn"), &topics)
        // It is signed last. Were it free, a message that spells out our topic's lines could pass
        // its own topic's off as the rest of the type.
        .pin(event("Type"), TYPES)
        .handshake(event("Type"), "SubscriptionConfirmation", confirm)
        .handshake(event("Type"), "UnsubscribeConfirmation", Reply::Fixed(Response::empty(200)))
        .id(event("MessageId"));
    let one_line = ["MessageId", "Subject", "SubscribeURL", "Token"];
    source.pins.extend(one_line.map(|name| Pin::OneLine(event(name))));
    // A subscription's ARN is all that it takes to end it.
    let removed_headers = &["x-amz-sns-subscription-arn"];
    Source { removed_members: &["UnsubscribeURL"], removed_headers, ..source }
}

/// Event Grid's own schema checks a URL by POST, and CloudEvents by OPTIONS.
fn azure_event_grid() -> Source {
    let code = Reply::EchoInJson(event("0.data.validationCode"), "validationResponse".into());
    let origin = || header("webhook-request-origin");
    let consent = Response::empty(200).header("allow", "POST").header("webhook-allowed-rate", "*");
    let consent = Reply::EchoInHeader(origin(), "webhook-allowed-origin".into(), consent);
    by(token_in_url())
        .or(Token::Bearer)
        .keyed(KeyFormat::HeaderText)
        .challenge("OPTIONS", origin(), None, consent)
        .handshake(header("aeg-event-type"), "SubscriptionValidation", code)
        .array()
        .id(event("id"))
        .every_request_is_new()
}

/// Unless the subscription names an audience, it is the URL that is pushed to.
fn google_pubsub(given: &Given) -> Source {
    let accounts = given.list(Setting::ServiceAccount);
    let token = jwt(header("authorization"), &[Rs256])
        .claims("iss", ["https://accounts.google.com", "accounts.google.com"])
        .claims("email", accounts.iter().map(|address| address.to_lowercase()))
        .claims("email_verified", ["true"]);
    let token = match given.text(Setting::Audience) {
        "" => token.url_in("aud"),
        audience => token.claims("aud", [audience]),
    };
    by(token)
        .keys_at(KeyPlace::Set("https://www.googleapis.com/oauth2/v3/certs".into()), None)
        .opening("message.data", Wrapping::Base64)
        .id(event("message.messageId"))
        .attempt_in("deliveryAttempt")
        .every_request_is_new()
}
