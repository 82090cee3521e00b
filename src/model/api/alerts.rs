//! What `ALERT_URL` is sent.

use serde::{Deserialize, Serialize};

/// What an alert POSTs to `ALERT_URL`.
#[derive(Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct Alert<'a> {
    /// Tells it from a callback.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(extend("const" = "alert")))]
    pub r#type: &'static str,
    /// What is wrong, or was.
    pub kind: AlertKind,
    /// The id that you chose for the endpoint.
    pub endpoint: &'a str,
    /// Whether it is still wrong.
    pub state: AlertState,
    /// What happened and what to do, with `&`, `<` and `>` escaped as Slack takes them.
    pub text: &'a str,
}

/// A way in which an endpoint can lose runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum AlertKind {
    /// It has refused requests, and accepted no delivery since.
    Refusals,
    /// Callbacks keep failing, or were given up.
    CallbacksFailing,
    /// What it must keep nearly fills it.
    Storage,
    /// New waiters are refused by a limit, or soon will be.
    WaiterLimit,
    /// Events keep coming that hold what waiters await, at another path than they match on.
    StuckWaiters,
}

/// Whether an alert reports a trouble or its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum AlertState {
    /// It needs attention.
    Firing,
    /// It has passed.
    Resolved,
}
