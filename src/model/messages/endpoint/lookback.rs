//! Which of the deliveries that have already come a new waiter may take.

use serde::{Deserialize, Serialize};

use crate::model::ids::RowRef;

/// A search of stored deliveries.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Sent", into = "Sent")]
pub struct Lookback {
    /// Where it starts.
    pub reach: Reach,
    /// Which of several matches it takes.
    pub pick: Pick,
}

/// The start of a lookback's window.
#[derive(Clone, Serialize, Deserialize)]
pub enum Reach {
    /// Milliseconds before the create.
    Back(i64),
    /// Just after this delivery.
    After(RowRef),
}

/// Which of several stored matches a waiter takes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
#[cfg_attr(not(target_arch = "wasm32"), schemars(rename = "LookbackPick"))]
#[serde(rename_all = "lowercase")]
pub enum Pick {
    /// The first to arrive.
    #[default]
    Earliest,
    /// The last to arrive.
    Latest,
}

/// What 0.1.0 can do is sent as the number that it expects. Anything else is a value that it fails
/// to read, and answers with a 503: fields of their own it would ignore, and take the wrong event.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Sent {
    EarliestWithin(i64),
    Other { reach: Reach, pick: Pick },
}

impl From<Sent> for Lookback {
    fn from(sent: Sent) -> Self {
        match sent {
            Sent::EarliestWithin(ms) => Self { reach: Reach::Back(ms), pick: Pick::Earliest },
            Sent::Other { reach, pick } => Self { reach, pick },
        }
    }
}

impl From<Lookback> for Sent {
    fn from(lookback: Lookback) -> Self {
        match lookback {
            Lookback { reach: Reach::Back(ms), pick: Pick::Earliest } => Self::EarliestWithin(ms),
            Lookback { reach, pick } => Self::Other { reach, pick },
        }
    }
}
