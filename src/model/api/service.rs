//! The answers that belong to no one subject: erasure, resealing and health.

use serde::Serialize;

use super::values::Always;

/// Confirms that a waiter or a delivery is gone for good.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct Erased {
    /// Always true: a failure is an error.
    pub erased: Always<true>,
    /// The id that it had.
    pub id: String,
}

/// How far the sealing of stored secrets with the current master key has got.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct Resealed {
    /// This was the last page of endpoints.
    pub done: bool,
    /// Until `done`: repeat with this as `page[after]`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    /// Endpoints on this page that hold a secret.
    pub resealed: usize,
}

/// Confirms that the Worker runs, and that its settings are sound.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct Health {
    /// Always `ok`: a failure is an error.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(extend("const" = "ok")))]
    pub status: &'static str,
    /// The release of hookwait that is deployed.
    pub version: &'static str,
}
