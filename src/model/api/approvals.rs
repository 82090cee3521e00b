//! What a person is asked, and the event that their answer becomes.

use serde::{Deserialize, Serialize};

use super::values::Date;

/// What the page at a waiter's URL asks a person.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct Approval {
    /// The page's heading.
    pub title: String,
    /// Plain text under the heading.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The person picks one of these.
    pub choices: Vec<String>,
    /// The page has a box for a comment.
    pub comment: bool,
}

/// The event that resumes an approval.
#[derive(Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct Decision {
    /// One of the approval's choices.
    pub choice: String,
    /// Present if the approval asked for one and the person wrote one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comment: Option<String>,
    /// When it was stored.
    pub decided_at: Date,
    /// Present if Cloudflare Access named the person.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub email: Option<String>,
}
