//! Banks, card issuers and transfers.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("airwallex", Provider, ThirdParty, retried(3 * DAYS),
        "Developer > Webhooks: the webhook's secret.",
        || by(hmac("x-signature").over([Time, Body]).timed(header("x-timestamp"), Milliseconds))
            .id(event("id"))),
    preset("brex", Provider, Example, RESIGNED,
        "The answer to `GET /v1/webhooks/secrets`.",
        standard),
    preset("column", Provider, ThirdParty, retried(3 * DAYS),
        "The dashboard's webhook settings: the endpoint's signing secret.",
        || by(hmac("column-signature"))
            .id(event("id"))),
    preset("dwolla", Integrator, ThirdParty, UNKNOWN,
        "You choose it, as the `secret` of the webhook subscription.",
        || by(hmac("x-request-signature-sha-256"))
            .id(event("id")).id_recurs()),
    preset("increase", Either, ThirdParty, RESIGNED,
        "The event subscription's `shared_secret`.",
        || standard().keyed(KeyFormat::Text)),
    preset("lithic", Provider, Sdk, RESIGNED,
        "The event subscription's `whsec_` secret.",
        standard),
    preset("mercury", Provider, ThirdParty, UNKNOWN,
        "The secret returned once, when the API creates the webhook.",
        || by(stripe_style("mercury-signature"))
            .id(event("id")).id_recurs()),
    preset("modern-treasury", Provider, Sdk, UNKNOWN,
        "Developer Settings: the webhook key.",
        || by(hmac("x-signature"))
            .id(header("x-webhook-id"))
            .kind_in(&["x-topic"])),
    pinned("plaid", Provider, Docs, RESIGNED,
        "Dashboard > Developers > Keys: the secret, with which Plaid's public key is fetched. Set `clientId`, choose a `verifyToken`, and add it to the webhook's URL as `?token=`.",
        &[Setting::ClientId, Setting::VerifyToken], plaid).takes(&[Setting::Environment]),
    preset("revolut", Provider, ThirdParty, retried(30 * MINUTES),
        "The `wsk_` signing secret, returned when the Merchant or Business API creates the webhook.",
        // A merchant's event is only a type and an order, so two declined payments look the same.
        || by(hmac("revolut-signature").listed(",").labelled("v1").over([text("v1."), Time, text("."), Body])
                .timed(header("revolut-request-timestamp"), Milliseconds))
            .bodies_repeat()),
    pinned("wise", Provider, Docs, retried(14 * DAYS),
        "Wise's public key for production or for the sandbox, from its docs on event handling. Set `subscriptionId` to your subscriptions' ids.",
        &[Setting::SubscriptionId],
        // Its test comes before the subscription has an id. `sent_at` may be the attempt's time.
        |given| by(hmac("x-signature-sha256").public(Rsa).base64())
            .keyed(KeyFormat::Public(Rsa, PublicKeyEncoding::Pem))
            .challenge("POST", header("x-test-notification"), Some("true"), Reply::Fixed(Response::empty(200)))
            .pin(event("subscription_id"), given.list(Setting::SubscriptionId))
            .attempt_in("sent_at")),
];

/// Nothing that Plaid signs names the customer, and its notices repeat byte for byte.
fn plaid(given: &Given) -> Source {
    let host = if given.is_sandbox() { "sandbox" } else { "production" };
    let client = serde_json::Value::from(given.text(Setting::ClientId));
    let body = format!(r#"{{"client_id":{client},"secret":{SECRET},"key_id":"{KEY_ID}"}}"#);
    let url = format!("https://{host}.plaid.com/webhook_verification_key/get");
    by(jwt(header("plaid-verification"), &[Es256])
        .body_hash_in("request_body_sha256")
        .timed("iat", Seconds))
    .keys_at(KeyPlace::ById { url, credentials: Credentials::InBody(body) }, None)
    .pin_url(given.text(Setting::VerifyToken))
    .bodies_repeat()
}
