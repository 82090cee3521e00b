//! The states that waiters, callbacks and deliveries can be in.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantNames};

use crate::base::sql::stored_as_text;

/// Whether a waiter is live, and if not, how it settled.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    VariantNames,
)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WaiterStatus {
    /// It is live.
    Waiting,
    /// A delivery matched it.
    Resumed,
    /// Its deadline came first.
    TimedOut,
    /// It was cancelled before either.
    Cancelled,
}

/// How far a callback has got.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    VariantNames,
)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CallbackStatus {
    /// It is due, on its way, or waiting for a retry.
    Pending,
    /// Its target took it.
    Accepted,
    /// It was refused for good or ran out of retries, and goes again only if it is redelivered.
    Failed,
    /// It was called off before its target took it: on request, or as its subscriber was removed.
    Cancelled,
}

/// What came of a delivery.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    EnumString,
    IntoStaticStr,
    VariantNames,
)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DeliveryStatus {
    /// A subscriber has yet to accept it.
    Pending,
    /// It resumed waiters, and a callback has yet to be accepted.
    Processing,
    /// Something took it, and every callback that it caused was accepted.
    Succeeded,
    /// A callback that it caused has failed or was cancelled.
    Failed,
    /// No waiter was live, and no subscriber took it.
    Filtered,
    /// Waiters were live, but nothing took it.
    Unmatched,
}

stored_as_text!(WaiterStatus, CallbackStatus, DeliveryStatus);
