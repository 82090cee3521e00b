//! The small values that answers are made of: ids, dates and constants.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::time::{format_date, parse_date};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident, $pattern:literal) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
        #[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
        pub struct $name(
            #[cfg_attr(not(target_arch = "wasm32"), schemars(pattern($pattern), length(max = 100)))]
            pub String,
        );

        impl From<String> for $name {
            fn from(id: String) -> Self {
                Self(id)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

id! {
    /// The id that the service gave an endpoint. An endpoint that is created again gets another.
    EndpointId, "^wh_[A-Za-z0-9_-]+$"
}

id! {
    /// The id that a waiter is read, waited on and cancelled by.
    WaiterId, "^waitpoint_[A-Za-z0-9_-]+$"
}

id! {
    /// The id of one verified event, as it was stored.
    DeliveryId, "^whd_[A-Za-z0-9_-]+$"
}

id! {
    /// The id that a key is listed and deleted by. It is not the key.
    KeyId, "^key_[A-Za-z0-9_-]+$"
}

/// A time in milliseconds since 1970, which is sent in ISO 8601.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date(pub i64);

impl Date {
    /// The earlier of those that there are.
    pub fn earlier(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        one.into_iter().chain(other).min()
    }
}

impl Serialize for Date {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&format_date(self.0))
    }
}

impl<'de> Deserialize<'de> for Date {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let ms = parse_date(&String::deserialize(deserializer)?);
        ms.map(Self).ok_or_else(|| serde::de::Error::custom("not an ISO 8601 date"))
    }
}

/// A boolean field that only ever has one value, by which a client tells answers apart.
#[derive(Debug, Clone, Copy)]
pub struct Always<const VALUE: bool>;

impl<const VALUE: bool> Serialize for Always<VALUE> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bool(VALUE)
    }
}
