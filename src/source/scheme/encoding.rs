//! How signatures and keys are written as text.

use data_encoding::{BASE64, BASE64_NOPAD, BASE64URL_NOPAD, HEXLOWER_PERMISSIVE};
use serde::Deserialize;

/// A way to write bytes as text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Encoding {
    /// In either case.
    Hex,
    /// With or without padding.
    Base64,
    /// Written without padding, and read with or without.
    Base64Url,
}

impl Encoding {
    pub fn encode(self, bytes: &[u8]) -> String {
        match self {
            Self::Hex => HEXLOWER_PERMISSIVE.encode(bytes),
            Self::Base64 => BASE64.encode(bytes),
            Self::Base64Url => BASE64URL_NOPAD.encode(bytes),
        }
    }

    pub fn decode(self, text: &str) -> Option<Vec<u8>> {
        match self {
            Self::Hex => HEXLOWER_PERMISSIVE.decode(text.as_bytes()).ok(),
            Self::Base64 => BASE64_NOPAD.decode(text.trim_end_matches('=').as_bytes()).ok(),
            Self::Base64Url => BASE64URL_NOPAD.decode(text.trim_end_matches('=').as_bytes()).ok(),
        }
    }

    /// As senders' libraries read a key: across line breaks, and ignoring base64's spare bits.
    pub fn decode_key(self, text: &str) -> Option<Vec<u8>> {
        if self != Self::Base64 {
            return self.decode(text);
        }
        let mut lenient = BASE64_NOPAD.specification();
        lenient.check_trailing_bits = false;
        lenient.ignore.push_str("\r\n");
        lenient.encoding().ok()?.decode(text.trim_end_matches('=').as_bytes()).ok()
    }
}
