//! The `alerts` document: what is firing, and what has yet to be sent.
//!
//! Unlike other state, the copy in memory leads and outlives a rollback. An alert is most needed
//! when storage is full, so one that cannot be saved is sent all the same.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::database::Database;
use super::documents;
use crate::base::error::{Limit, Result};
use crate::base::time::earliest;
use crate::event::Path;
use crate::model::api::AlertKind;
use crate::model::ids::ObjectName;

const NAME: &str = "alerts";

/// An endpoint's alerts. It is loaded only if `ALERT_URL` is set.
#[derive(Default)]
pub struct Alerts {
    pub record: Record,
    /// The record as storage has it.
    saved: Record,
    pub checks: BTreeMap<AlertKind, Check>,
    /// The alarm has rung since the object started.
    pub has_had_alarm: bool,
    /// Deliveries up to here have been searched for [`Suspect`]s, or passed over.
    pub searched_through: i64,
    /// When the latest delivery came that showed one.
    pub last_suspected_at: i64,
}

/// When one kind's condition is checked.
#[derive(Clone, Copy, Default)]
pub struct Check {
    pub asked_for: Option<i64>,
    pub last_at: i64,
    pub last_transaction: u64,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Record {
    /// Each kind that has ever fired.
    pub fired: BTreeMap<AlertKind, Fired>,
    pub refused_create: Option<RefusedCreate>,
    /// The size at which the platform refused to store more, while that is firing.
    pub full_at_bytes: Option<i64>,
    /// The oldest first.
    pub suspects: Vec<Suspect>,
    /// Each of these was followed by the event that its waiter wanted. The oldest first.
    pub harmless: VecDeque<Misplacement>,
    /// In a first partition: what the others have said of each kind.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub elsewhere: BTreeMap<AlertKind, Elsewhere>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Elsewhere {
    /// By partition: the time of its latest word, and whether that was of a trouble.
    pub said: BTreeMap<u8, (i64, bool)>,
    /// The latest trouble.
    pub text: String,
    /// When one of them last said that its trouble had done more harm.
    pub harmed_at: Option<i64>,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Fired {
    pub at: i64,
    pub is_firing: bool,
    /// The alert and then its end, until each is accepted.
    pub unsent: VecDeque<Unsent>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Unsent {
    /// Its `webhook-id`.
    pub id: String,
    pub body: String,
    pub queued_at: i64,
    pub due_at: i64,
    pub failures: usize,
    /// Set if it is for the endpoint's first partition, and not for `ALERT_URL`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub first_partition: Option<ObjectName>,
}

/// The latest create that a limit refused.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RefusedCreate {
    pub limit: Limit,
    pub at: i64,
}

/// A delivery that a live waiter would have taken, but for a path.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Suspect {
    pub delivery: i64,
    pub arrived_at: i64,
    pub waiter: i64,
    pub misplacement: Misplacement,
}

/// An event lacks `path`, and has at `found_at` what a waiter expects there.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Misplacement {
    pub path: Path,
    pub found_at: Path,
}

impl Alerts {
    /// A record that cannot be read counts as none, which at worst repeats an alert.
    pub(super) fn load(db: &Database) -> Result<Self> {
        let saved: Record = serde_json::from_value(documents::load(db, NAME)?).unwrap_or_default();
        Ok(Self { record: saved.clone(), saved, ..Self::default() })
    }

    /// Writes the record if it has changed.
    pub fn save(&mut self, db: &Database) -> Result<()> {
        if self.record != self.saved {
            documents::save(db, NAME, &self.record)?;
            self.saved.clone_from(&self.record);
        }
        Ok(())
    }

    /// Has the alarm check a kind's condition at this time, unless it is to sooner.
    pub fn check_at(&mut self, kind: AlertKind, at: i64) {
        let check = self.checks.entry(kind).or_default();
        check.asked_for = earliest([check.asked_for, Some(at)]);
    }

    pub fn is_firing(&self, kind: AlertKind) -> bool {
        self.record.fired.get(&kind).is_some_and(|fired| fired.is_firing)
    }
}
