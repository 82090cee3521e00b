//! Online stores.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("shopify", Provider, Example,
        "The app's client secret, or the key shown under the store's Settings > Notifications > Webhooks.",
        || by(hmac("x-shopify-hmac-sha256").or_in("shopify-hmac-sha256").base64())
            .id(first_header(&["x-shopify-event-id", "shopify-event-id", "x-shopify-webhook-id", "shopify-webhook-id"]))
            .kind_in(&["x-shopify-topic", "shopify-topic", "x-shopify-shop-domain", "shopify-shop-domain"])),
    preset("woocommerce", Integrator, Docs,
        "You choose it, under Settings > Advanced > Webhooks.",
        // Its delivery id is a hash of the current second, which two orders can share.
        || by(hmac("x-wc-webhook-signature").base64())
            .keyed(KeyFormat::HtmlText)
            .unsigned_handshake(UnsignedHandshake::Ping("webhook_id"))
            .kind_in(&["x-wc-webhook-topic", "x-wc-webhook-source"])),
];
