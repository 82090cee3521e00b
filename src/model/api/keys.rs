//! How the API shows keys.

use serde::{Deserialize, Serialize};

use super::values::{Always, Date, KeyId};

/// What a key may do. Only `HOOKWAIT_API_KEY` is an `operator`, which may do everything. `read`
/// looks and changes nothing, `run` creates and follows waiters, and `listen` takes a relay's
/// callbacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    /// Every route.
    Operator,
    /// The routes that only look.
    Read,
    /// What a workflow run needs, and no more.
    Run,
    /// One relay's callbacks.
    Listen,
}

/// What a key is called, what it may do and where.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct KeyTerms {
    /// What you called it.
    pub name: String,
    /// The routes that it opens.
    pub role: Role,
    /// It reaches only this tenant's endpoints.
    pub tenant_id: Option<String>,
    /// It reaches only the endpoints that have these declared ids.
    pub endpoints: Option<Vec<String>>,
}

/// A key that has been made, without the key itself.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Key {
    /// The id to delete it by.
    pub id: KeyId,
    /// As it was made with.
    #[serde(flatten)]
    pub terms: KeyTerms,
    /// The relay whose callbacks a `listen` key takes.
    pub relay: Option<String>,
    /// When it was made.
    pub created_at: Date,
}

/// A key that has just been made.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct CreatedKey {
    /// All that a list shows of it.
    #[serde(flatten)]
    pub summary: Key,
    /// What to send as the bearer token. It is shown only this once.
    pub key: String,
}

/// Confirms that a key is deleted. It stops working within 10 seconds.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct DeletedKey {
    /// Always true: a failure is an error.
    pub deleted: Always<true>,
    /// The id that it had.
    pub id: KeyId,
}

/// The key that a request bears.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct Caller {
    /// Null for one of the deployment's own keys, whose `name` is that of its secret.
    pub id: Option<KeyId>,
    /// What it may do, and where.
    #[serde(flatten)]
    pub terms: KeyTerms,
}
