//! How the API shows the entries of `ORCHESTRATORS`.

use serde::Serialize;

/// Every entry of `ORCHESTRATORS`.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct OrchestratorList {
    /// In order of name.
    pub data: Vec<OrchestratorEntry>,
}

/// One entry, without its address or its secrets.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct OrchestratorEntry {
    /// What targets name it by.
    pub name: String,
    /// The kind of call that it takes, such as `http` or `temporal`.
    pub r#type: String,
}

/// What came of calling a named engine for a run that does not exist.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct Probe {
    /// It accepted the call, or answered as its engine does for a run that it does not know.
    pub reached: bool,
    /// What happened instead, in the words of a callback's `lastError`.
    pub problem: Option<String>,
}
