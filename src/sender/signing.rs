//! The headers by which a receiver knows that a callback is ours.

use data_encoding::BASE64;

use crate::base::digest::{Hash, hmac};
use crate::base::error::Result;
use crate::base::http::Headers;
use crate::base::limits::SECOND_MS;
use crate::model::settings::Settings;

pub const USER_AGENT: &str = concat!("hookwait/", env!("CARGO_PKG_VERSION"));

/// As Standard Webhooks specifies, with one signature for each secret during a rotation.
pub fn signed_headers(id: &str, body: &[u8], settings: &Settings, now: i64) -> Result<Headers> {
    let timestamp = (now / SECOND_MS).to_string();
    let prefix = format!("{id}.{timestamp}.");
    let sign = |key: &Vec<u8>| {
        format!("v1,{}", BASE64.encode(&hmac(Hash::Sha256, key, &[prefix.as_bytes(), body])))
    };
    let signatures: Vec<_> = settings.callback_key.get()?.both().map(sign).collect();
    let headers = [
        ("content-type", "application/json".into()),
        ("user-agent", USER_AGENT.into()),
        ("webhook-id", id.into()),
        ("webhook-timestamp", timestamp),
        ("webhook-signature", signatures.join(" ")),
    ];
    Ok(headers.into_iter().map(|(name, value)| (name.into(), value)).collect())
}
