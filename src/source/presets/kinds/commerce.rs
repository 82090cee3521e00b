//! Online stores, shipping and post.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("aftership", Provider, ThirdParty, retried(69 * HOURS),
        "Settings > Webhooks: the webhook secret. Tracking, Shipping and Returns each have their own.",
        || by(hmac("aftership-hmac-sha256").or_in("as-signature-hmac-sha256").base64())
            .or(hmac("am-webhook-signature").labelled("hmac-sha256").base64())
            .id(first_in_event(&["event_id", "id"]))),
    preset("easypost", Integrator, Sdk, UNKNOWN,
        "You choose it, and pass it as the webhook's `webhook_secret`.",
        || by(hmac("x-hmac-signature").labelled("hmac-sha256-hex"))
            .keyed(KeyFormat::DecomposedText)
            .id(event("id"))),
    preset("lob", Provider, ThirdParty, retried(28 * HOURS),
        "The secret on the webhook's page in the dashboard.",
        || by(hmac("lob-signature").over([Time, text("."), Body]).timed(header("lob-signature-timestamp"), Unix))
            .id(event("id")).id_recurs()),
    pinned("shipengine", Provider, Docs, RESIGNED,
        "None: ShipEngine publishes its keys. Choose a `verifyToken`, and add it to the webhook's URL as `?token=`.",
        &[Setting::VerifyToken],
        |given| by(hmac("x-shipengine-rsa-sha256-signature").public(Rsa).base64().over([Time, text("."), Body])
                .timed(header("x-shipengine-timestamp"), Iso8601))
            .keys_at(KeyPlace::Set("https://api.shipengine.com/jwks".into()), Some(header("x-shipengine-rsa-sha256-key-id")))
            .pin_url(given.text(Setting::VerifyToken))),
    preset("shippo", Either, ThirdParty, UNKNOWN,
        "The HMAC secret that Shippo issues on request. Otherwise you choose it, and end the URL with `?token=<secret>`.",
        || by(stripe_style("shippo-auth-signature")).or(Token::Query("token".into()))),
    preset("shopify", Provider, Sdk, retried(2 * DAYS),
        "The app's client secret, or the key shown under the store's Settings > Notifications > Webhooks.",
        || by(hmac("x-shopify-hmac-sha256").or_in("shopify-hmac-sha256").base64())
            .id(first_header(&["x-shopify-event-id", "shopify-event-id", "x-shopify-webhook-id", "shopify-webhook-id"]))
            .kind_in(&["x-shopify-topic", "shopify-topic", "x-shopify-shop-domain", "shopify-shop-domain"])
            // App review sends a bad signature, and wants this status.
            .refuses_with(401)),
    preset("woocommerce", Integrator, Docs, UNKNOWN,
        "You choose it, under Settings > Advanced > Webhooks.",
        // Its delivery id is a hash of the current second, which two orders can share.
        || by(hmac("x-wc-webhook-signature").base64())
            .keyed(KeyFormat::HtmlText)
            .unsigned_handshake(UnsignedHandshake::Ping("webhook_id"))
            .kind_in(&["x-wc-webhook-topic", "x-wc-webhook-source"])),
];
