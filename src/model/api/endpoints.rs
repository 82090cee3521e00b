//! How the API shows an endpoint and changes to its secret.

use serde::Serialize;
use serde_json::value::RawValue;

use super::values::{Always, Date, EndpointId};
use crate::model::partition::Partitioning;
use crate::model::place::LocationHint;
use crate::source::Provisioning;

/// A URL that one provider sends webhooks to, and how they are verified and passed on.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Endpoint {
    /// Taken wherever the declared id is.
    pub id: EndpointId,
    /// The id that you chose for it.
    pub declared_id: String,
    /// The preset's name, or `custom`.
    pub source: String,
    /// Whether it takes deliveries and new waiters.
    pub status: EndpointStatus,
    /// Set while it has refused requests and accepted no delivery since. A new secret or source
    /// clears it too.
    pub refusing_since: Option<Date>,
    /// The URL to give the provider. It never changes.
    pub url: String,
    /// Who chooses the secret.
    pub secret_provisioning: Provisioning,
    /// False for a source that verifies without one.
    pub needs_secret: bool,
    /// Whether a secret is stored.
    pub secret_set: bool,
    /// The provider sent a secret that awaits confirmation.
    pub secret_offered: bool,
    /// How many replaced secrets still verify. There can be 4.
    pub previous_secrets: usize,
    /// When the last of the replaced secrets stops verifying.
    pub previous_secret_expires_at: Option<Date>,
    /// Your own id for the customer that it serves.
    pub tenant_id: Option<String>,
    /// Your own reference, such as the account at the provider.
    pub external_ref: Option<String>,
    /// Your own data, which every callback carries.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "super::schema::Metadata"))]
    pub metadata: Box<RawValue>,
    /// How long a repeat counts as a duplicate, where that replaces the source's window.
    pub dedupe_window: Option<String>,
    /// Present if it is spread over several objects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition: Option<Partitioning>,
    /// Present if it was created with one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location_hint: Option<LocationHint>,
    /// The target of waiters created without one.
    pub resume: Option<ShownTarget>,
    /// Who is sent its deliveries, besides the waiters that they match.
    pub subscribers: Vec<Subscriber>,
    /// How many waiters are still waiting.
    pub live_waiters: i64,
    /// Set-up steps in plain text, one a line.
    pub setup_prompt: String,
    /// When it was first put.
    pub created_at: Date,
    /// When its definition, status or secret last changed.
    pub updated_at: Date,
}

/// Whether an endpoint takes deliveries and new waiters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum EndpointStatus {
    /// It takes both.
    Active,
    /// It has been disabled.
    Inactive,
    /// It is closed, with live waiters still to cancel.
    Deleting,
}

/// A target as the API shows it. The rest of a URL can be a credential and is never shown.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct ShownTarget {
    /// A URL's origin, an engine's name, or `relay:` and a relay's.
    pub destination: String,
}

/// A standing target, which is sent every delivery that passes its filter.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Subscriber {
    /// A URL's origin, an engine's name, or `relay:` and a relay's.
    pub destination: String,
    /// What an event must pass, or null if it takes them all.
    pub filter: Option<String>,
    /// The id that you chose for it.
    pub id: String,
    /// The same as `id`, for Trigger.dev's SDK.
    pub task_id: String,
    /// What Trigger.dev's SDK calls a subscriber.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(extend("const" = "task")))]
    pub r#type: &'static str,
}

impl Subscriber {
    /// Fills in the fields that only Trigger.dev's SDK reads.
    pub fn new(id: String, filter: Option<String>, destination: String) -> Self {
        Self { destination, filter, task_id: id.clone(), id, r#type: "task" }
    }
}

/// The endpoint that something belongs to.
#[derive(Clone, Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct EndpointRef {
    /// Its `wh_` id.
    pub id: EndpointId,
    /// The id that you chose for it.
    pub declared_id: String,
}

/// Confirms that an endpoint is deleted.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct DeletedEndpoint {
    /// Always true: a failure is an error.
    pub deleted: Always<true>,
    /// The id that it had.
    pub id: EndpointId,
}

/// Confirms that an endpoint has a new secret.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct SecretChange {
    /// The endpoint whose secret it is.
    pub id: EndpointId,
    /// Always true: a failure is an error.
    pub secret_set: Always<true>,
    /// Only from `rotate-secret` and `confirm-secret`, and only this once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
    /// When the secret that it replaces stops verifying, if that was not at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous_secret_expires_at: Option<Date>,
}

/// A change to a secret that the caller gave, which is never sent back.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[cfg_attr(not(target_arch = "wasm32"), schemars(extend("not" = { "required": ["secret"] })))]
pub struct SecretState(pub SecretChange);

/// A change to a secret that the caller does not have, which is shown this once.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[cfg_attr(not(target_arch = "wasm32"), schemars(extend("required" = ["secret"])))]
pub struct RevealedSecret(pub SecretChange);
