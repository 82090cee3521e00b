//! Where in the world objects are kept.

use serde::{Deserialize, Serialize};

/// What `JURISDICTION` can be.
pub const JURISDICTIONS: [&str; 4] = ["eu", "us", "fedramp", "fedramp-high"];

/// The region in which Cloudflare is asked to create an endpoint's objects.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum LocationHint {
    /// Western North America.
    Wnam,
    /// Eastern North America.
    Enam,
    /// South America.
    Sam,
    /// Western Europe.
    Weur,
    /// Eastern Europe.
    Eeur,
    /// Asia and the Pacific.
    Apac,
    /// Northeast Asia.
    ApacNe,
    /// Southeast Asia.
    ApacSe,
    /// Oceania.
    Oc,
    /// Africa.
    Afr,
    /// The Middle East.
    Me,
}
