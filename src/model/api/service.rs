//! The answers that belong to no one subject: erasure, resealing and health.

use serde::Serialize;

use super::paging::Pagination;
use super::values::Always;

/// Confirms that a waiter is gone for good.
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
    /// Every endpoint is sealed under `key`, and no other master key is needed.
    pub done: bool,
    /// The fingerprint of the master key that they were sealed under.
    pub key: String,
    /// The same as `pagination.next`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    /// Until `done`: repeat with its `next` as `page[after]`.
    pub pagination: Pagination,
    /// The fingerprint of the key that it replaces. Without one, this Worker knows of no rotation.
    #[serde(rename = "previousKey", skip_serializing_if = "Option::is_none")]
    pub previous_key: Option<String>,
    /// Endpoints on this page that hold a secret.
    pub resealed: usize,
}

/// Confirms that the Worker runs, that its settings are sound, and that it can open what is stored.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct Health {
    /// Cloudflare's id for the version of the Worker that answered, if its config binds that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub upload: Option<String>,
    /// Always `ok`: a failure is an error.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(extend("const" = "ok")))]
    pub status: &'static str,
    /// The release of hookwait that is deployed.
    pub version: &'static str,
}
