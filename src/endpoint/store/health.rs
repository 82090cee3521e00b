//! The `destination_health` table: what has been failing at a destination. It has a row from a
//! failed attempt, or one that found no listener, until it is owed nothing.
//!
//! A route is one place at a destination, a URL or an orchestrator's run, known by a hash.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::database::Database;
use crate::base::error::Result;
use crate::base::limits::INDEX_ROWS;
use crate::base::sql::params;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Health {
    /// Of the destination as a whole.
    pub overall: Option<Streak>,
    /// Of the routes where most have failed.
    pub routes: BTreeMap<i64, Streak>,
    /// The last few routes to answer.
    pub answering: Vec<i64>,
    /// An attempt has run out of time, and nothing has answered since.
    pub hangs: bool,
    /// When the next round of probes goes, if anything is held.
    pub probe_at: Option<i64>,
    /// That round is to try every hold.
    pub probes_all: bool,
    pub last_probed_hold: i64,
    /// Each hold takes the next number, so that no two streaks share one.
    pub last_hold: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unheard: Option<Unheard>,
}

/// The destination's relay had no listener, and has promised to say when it has one.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Unheard {
    pub relay: String,
    pub since: i64,
}

/// Failures with no answer between them.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Streak {
    pub since: i64,
    /// How many different callbacks have failed.
    pub callbacks: usize,
    /// How many of them failed for the first time.
    pub first_failures: usize,
    /// How many of those were queued after it began.
    pub latecomers: usize,
    /// The hold in which they wait, in `deferred`. It ends when no streak names it.
    pub hold: Option<i64>,
    pub last_probed_route: i64,
}

/// One that cannot be read counts as healthy, which only releases what was held.
pub fn find(db: &Database, destination: &str) -> Result<Option<Health>> {
    if db.has_health.get().is_none() {
        db.has_health.set(db.sql.value("SELECT EXISTS (SELECT 1 FROM destination_health)", &[])?);
    }
    if db.has_health.get() == Some(false) {
        return Ok(None);
    }
    let find = "SELECT json FROM destination_health WHERE destination = ?";
    let json: Option<String> = db.sql.value(find, params![destination])?;
    Ok(json.map(|json| serde_json::from_str(&json).unwrap_or_default()))
}

/// The destination that has been owed callbacks for longest with nobody listening, if any.
pub fn longest_unheard(db: &Database) -> Result<Option<String>> {
    db.sql.value(
        "SELECT destination FROM (
            SELECT destination, iif(json_valid(json), json, '{}') ->> '$.unheard.since' AS since
            FROM destination_health LIMIT ?)
         WHERE since IS NOT NULL ORDER BY since LIMIT 1",
        params![INDEX_ROWS],
    )
}

pub fn save(db: &Database, destination: &str, health: &Health) -> Result<()> {
    let json = serde_json::to_string(health)?;
    db.has_health.set(Some(true));
    db.sql.write("REPLACE INTO destination_health VALUES (?, ?)", params![destination, json])
}

pub fn delete(db: &Database, destination: &str) -> Result<()> {
    db.has_health.take();
    db.sql.write("DELETE FROM destination_health WHERE destination = ?", params![destination])
}
