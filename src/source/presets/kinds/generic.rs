//! Schemes and relays that many senders share, and the sources that have no provider.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("approval", Provider, Docs, ONCE,
        "None: give a person a waiter's `url`, which is the credential.",
        || Source { is_approval: true, ..Source::default() }.keyed(KeyFormat::None)),
    preset("hookdeck", Provider, Sdk, UNKNOWN,
        "Project settings > Secrets: the signing secret.",
        || by(hmac("x-hookdeck-signature").or_in("x-hookdeck-signature-2").base64())
            .id(header("x-hookdeck-eventid"))).takes(&[Setting::HeaderPrefix]),
    preset("nango", Provider, Sdk, UNKNOWN,
        "Environment Settings > Webhooks: the signing key.",
        // A connection that is renewed twice sends the same body twice.
        || by(hmac("x-nango-hmac-sha256"))
            .every_request_is_new()),
    preset("standard-webhooks", Either, Sdk, RESIGNED,
        "The sender's `whsec_` secret or `whpk_` public key.",
        || standard().unsigned_handshake(UnsignedHandshake::Challenge { endpoint_id: None })).takes(&[Setting::EndpointId]),
    preset("svix", Provider, Sdk, BY_SVIX,
        "The endpoint's `whsec_` secret or `whpk_` public key, in the sender's portal.",
        || standard().unsigned_handshake(UnsignedHandshake::Challenge { endpoint_id: None })).takes(&[Setting::EndpointId]),
    preset("unsigned", Provider, Docs, UNKNOWN,
        "None: give the sender a waiter's own URL, which is the credential.",
        || by(Proof::UrlAlone).keyed(KeyFormat::None)
            .every_request_is_new()),
];
