//! Which of an endpoint's partitions a delivery or a waiter belongs to.
//!
//! The edge routes by these functions, and the object that it reaches checks by them. Stored waiters
//! depend on their answers, so the hash can never change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::base::digest::sha256;
use crate::base::error::{Error, Result};
use crate::event::{EventView, Path};

/// How an endpoint's deliveries and waiters are spread over several objects.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(not(target_arch = "wasm32"), derive(schemars::JsonSchema))]
pub struct Partitioning {
    /// The path whose value picks the partition. Every `match` must have it.
    #[cfg_attr(not(target_arch = "wasm32"), schemars(with = "String"))]
    pub by: Path,
    /// How many partitions there are.
    pub count: u16,
}

impl Partitioning {
    /// The number of the last partition. The first is 0.
    pub fn last(&self) -> u8 {
        u8::try_from(self.count.saturating_sub(1)).unwrap_or(u8::MAX)
    }

    /// An event that has no value to match goes by its dedupe key, which its copies share.
    pub fn of_event(&self, view: &EventView, dedupe_key: &str) -> u8 {
        self.of_text(view.text(&self.by).as_deref().unwrap_or(dedupe_key))
    }

    /// A waiter with its own URL goes by its idempotency key. `None`: any partition will do.
    pub fn of_waiter(
        &self,
        expected: &BTreeMap<Path, String>,
        idempotency_key: Option<&str>,
    ) -> Result<Option<u8>> {
        if expected.is_empty() {
            return Ok(idempotency_key.map(|key| self.of_text(key)));
        }
        let value = expected.get(&self.by).ok_or_else(|| {
            let problem =
                format!("must include {}, by which this endpoint is partitioned", self.by);
            Error::invalid("match", problem)
        })?;
        Ok(Some(self.of_text(value)))
    }

    /// The partition of a value, as `match` compares it.
    pub fn of_text(&self, text: &str) -> u8 {
        let hash = sha256(&[text.as_bytes()]).first_chunk().copied().unwrap_or_default();
        self.of_number(u32::from_be_bytes(hash))
    }

    /// Spreads numbers evenly over the partitions.
    pub fn of_number(&self, number: u32) -> u8 {
        (number % (u32::from(self.last()) + 1)) as u8
    }
}
