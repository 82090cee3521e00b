//! The workflow engines that hookwait can call.

use serde::Deserialize;

use crate::base::limits::{KIB, MIB};

/// An orchestrator's `type`, which decides the call that it gets.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Engine {
    /// Anything that takes a signed POST.
    Http,
    /// Cloudflare Workflows, through a binding.
    Workflow,
    /// Restate, by resolving an awakeable.
    Restate,
    /// Temporal, by a signal over its HTTP API.
    Temporal,
    /// Inngest, by a signal.
    Inngest,
    /// AWS Step Functions, by ending the task that a token names.
    StepFunctions,
}

impl Engine {
    /// The largest payload that the engine takes on any of its plans.
    pub fn payload_bytes(self) -> Option<usize> {
        match self {
            Self::Http => None,
            Self::Workflow => Some(MIB),
            Self::Restate => Some(32 * MIB),
            Self::Temporal => Some(2_000_000),
            Self::Inngest | Self::StepFunctions => Some(256 * KIB),
        }
    }
}
