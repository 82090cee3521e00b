//! The `callbacks` table, which is the outbox: a row for each call that is owed or has been made.

use serde::{Deserialize, Serialize};

use super::database::{Database, Record, Slice, Table};
use super::deferred::DEFERRED;
use super::paging::{self, Place, Span, listing};
use crate::base::error::{Error, Result};
use crate::base::sql::{FromRow, Row, params};
use crate::model::api::{CallbackStats, Date, DeliveryId};
use crate::model::messages::endpoint::CallbackFilter;
use crate::model::status::{CallbackStatus, WaiterStatus};
use crate::model::target::Target;

pub struct Callback {
    pub seq: i64,
    pub nonce: Vec<u8>,
    pub status: CallbackStatus,
    pub destination: String,
    pub delivery: Option<i64>,
    pub created_at: i64,
    pub updated_at: i64,
    pub due_at: i64,
    pub leased_until: i64,
    pub attempts: i64,
    pub round: Round,
    pub spec: CallbackSpec,
}

/// A callback's progress through the retry schedule. Redelivery starts a new one.
pub struct Round {
    pub started_at: i64,
    pub failures: usize,
    pub last_error: Option<String>,
}

/// What a callback says, and to whom. It is fixed when the callback is queued and names only rows
/// that never change, so every attempt and every redelivery has the same bytes.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CallbackSpec {
    pub target: Target,
    #[serde(rename = "subject")]
    pub recipient: Recipient,
    pub delivery_id: Option<DeliveryId>,
    pub omit_event: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Recipient {
    Waiters { status: WaiterStatus, waiters: Vec<i64>, batch: bool },
    Subscriber(String),
}

impl Recipient {
    pub fn waiters(&self) -> &[i64] {
        match self {
            Self::Waiters { waiters, .. } => waiters,
            Self::Subscriber(_) => &[],
        }
    }

    pub fn subscriber(&self) -> Option<&str> {
        match self {
            Self::Waiters { .. } => None,
            Self::Subscriber(id) => Some(id),
        }
    }
}

/// A callback that is due at once.
pub struct NewCallback<'a> {
    pub seq: i64,
    pub nonce: Vec<u8>,
    pub destination: &'a str,
    pub delivery: Option<i64>,
    pub spec: &'a CallbackSpec,
}

macro_rules! select {
    ($rest:literal) => {
        concat!(
            "SELECT seq, nonce, status, destination, delivery, created_at, updated_at, due_at,
                leased_until, attempts, round_from, failures, last_error, letter FROM callbacks ",
            $rest
        )
    };
}

impl Record for Callback {
    const TABLE: Table = Table::Callbacks;
}

impl FromRow for Callback {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self {
            seq: row.take()?,
            nonce: row.take()?,
            status: row.take()?,
            destination: row.take()?,
            delivery: row.take()?,
            created_at: row.take()?,
            updated_at: row.take()?,
            due_at: row.take()?,
            leased_until: row.take()?,
            attempts: row.take()?,
            round: Round {
                started_at: row.take()?,
                failures: row.take()?,
                last_error: row.take()?,
            },
            spec: row.json()?,
        })
    }
}

pub fn insert(db: &Database, new: &NewCallback, now: i64) -> Result<()> {
    let spec = serde_json::to_string(new.spec)?;
    db.sql.write(
        "INSERT INTO callbacks (seq, nonce, destination, delivery, letter, created_at, updated_at,
            due_at, round_from) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, ?6, ?6)",
        params![new.seq, new.nonce, new.destination, new.delivery, spec, now],
    )
}

/// Gives a callback another body, and with the `nonce` another id.
pub fn rewrite(db: &Database, seq: i64, spec: &CallbackSpec, nonce: &[u8]) -> Result<()> {
    db.sql.write(
        "UPDATE callbacks SET letter = ?, nonce = ? WHERE seq = ?",
        params![serde_json::to_string(spec)?, nonce, seq],
    )
}

pub fn delete(db: &Database, seq: i64) -> Result<()> {
    db.sql.write("DELETE FROM callbacks WHERE seq = ?", params![seq])
}

pub fn find(db: &Database, seq: i64) -> Result<Option<Callback>> {
    db.record(select!("WHERE seq = ?"), params![seq])
}

pub fn get(db: &Database, seq: i64) -> Result<Callback> {
    find(db, seq)?.ok_or_else(|| Error::not_found("callback"))
}

/// Those of the `seqs` that are still stored.
pub fn among(db: &Database, seqs: &[i64]) -> Result<Vec<Callback>> {
    seqs.iter().filter_map(|seq| find(db, *seq).transpose()).collect()
}

// Sending

/// Up to `count` that can be sent to the destination now, the longest due first.
pub fn due(db: &Database, destination: &str, now: i64, count: usize) -> Result<Slice<Callback>> {
    db.records(
        select!(
            "WHERE status = 'pending' AND destination = ?1 AND due_at <= ?2 AND leased_until <= ?2
             ORDER BY due_at LIMIT ?3"
        ),
        params![destination, now, count],
    )
}

/// How many can be sent to the destination now, counted no further than `most`.
pub fn count_due(db: &Database, destination: &str, now: i64, most: usize) -> Result<usize> {
    let due = db.sql.value(
        "SELECT count(*) FROM (SELECT 1 FROM callbacks
            WHERE status = 'pending' AND destination = ?1 AND due_at <= ?2 AND leased_until <= ?2 LIMIT ?3)",
        params![destination, now, most],
    )?;
    Ok(due.unwrap_or(0))
}

/// When the destination's queue next has one to send, given that whatever is due now is under a lease.
pub fn next_due(db: &Database, destination: &str, now: i64) -> Result<Option<i64>> {
    db.sql.value(
        "SELECT min(at) FROM (
            SELECT min(due_at) AS at FROM callbacks
            WHERE status = 'pending' AND destination = ?1 AND due_at > ?2 AND due_at < ?3
            UNION ALL
            SELECT min(leased_until) FROM callbacks
            WHERE status = 'pending' AND destination = ?1 AND due_at <= ?2)",
        params![destination, now, DEFERRED],
    )
}

/// The first `count` destinations `from` this one on that are owed callbacks, each with a time before
/// which it has nothing to do. It seeks from one to the next, however much each is owed.
pub fn next_due_by_destination(
    db: &Database,
    from: Option<&str>,
    count: usize,
) -> Result<Vec<(String, i64)>> {
    db.sql.all(
        "SELECT name, CASE WHEN EXISTS (SELECT 1 FROM deferred WHERE destination = name) THEN 0 ELSE
            (SELECT min(due_at) FROM callbacks WHERE status = 'pending' AND destination = name) END AS at
         FROM (WITH RECURSIVE owed (name) AS (
            SELECT min(destination) FROM callbacks WHERE status = 'pending' AND destination >= ?1
            UNION ALL
            SELECT (SELECT min(destination) FROM callbacks WHERE status = 'pending' AND destination > name)
            FROM owed WHERE name IS NOT NULL LIMIT ?2
         ) SELECT name FROM owed WHERE name IS NOT NULL) ORDER BY name",
        params![from.unwrap_or_default(), count],
    )
}

pub fn any_pending_at(db: &Database, destination: &str) -> Result<bool> {
    let pending = "SELECT 1 FROM callbacks WHERE status = 'pending' AND destination = ? LIMIT 1";
    Ok(db.sql.value::<bool>(pending, params![destination])?.is_some())
}

/// Starts an attempt.
pub fn lease(db: &Database, seq: i64, until: i64) -> Result<()> {
    let lease = "UPDATE callbacks SET leased_until = ?, attempts = attempts + 1 WHERE seq = ?";
    db.sql.write(lease, params![until, seq])
}

/// Takes back an attempt that never began.
pub fn unlease(db: &Database, seq: i64) -> Result<()> {
    let unlease = "UPDATE callbacks SET leased_until = 0, attempts = attempts - 1 WHERE seq = ?";
    db.sql.write(unlease, params![seq])
}

/// Does nothing if the lease is no longer the one that the attempt was made under.
pub fn accept(db: &Database, seq: i64, leased_until: i64, now: i64) -> Result<()> {
    db.sql.write(
        "UPDATE callbacks SET status = 'accepted', leased_until = 0, updated_at = ?, last_error = NULL
         WHERE seq = ? AND leased_until = ?",
        params![now, seq, leased_until],
    )
}

/// Records a failed attempt. With no `next_attempt`, the callback is given up.
pub fn fail(
    db: &Database,
    seq: i64,
    error: &str,
    next_attempt: Option<i64>,
    now: i64,
) -> Result<()> {
    let status = next_attempt.map_or(CallbackStatus::Failed, |_| CallbackStatus::Pending);
    db.sql.write(
        "UPDATE callbacks SET status = ?, due_at = ?, leased_until = 0, updated_at = ?,
            failures = failures + 1, last_error = ? WHERE seq = ?",
        params![status, next_attempt.unwrap_or(now), now, error, seq],
    )
}

// Redelivery

/// Starts the schedule again, under the same id and with the same body. An attempt that is under
/// way keeps its lease.
macro_rules! restart {
    ($condition:literal) => {
        concat!(
            "UPDATE callbacks SET status = 'pending', due_at = ?1, round_from = ?1, updated_at = ?1,
                failures = 0 WHERE ",
            $condition
        )
    };
}

pub fn restart(db: &Database, seq: i64, now: i64) -> Result<()> {
    db.sql.write(restart!("seq = ?2"), params![now, seq])
}

/// Restarts a destination's pending callbacks, or else its failed ones.
pub fn restart_all(
    db: &Database,
    status: CallbackStatus,
    destination: &str,
    now: i64,
) -> Result<()> {
    let statement = match status {
        CallbackStatus::Pending => restart!("status = 'pending' AND destination = ?2"),
        _ => restart!("status = 'failed' AND destination = ?2"),
    };
    db.sql.write(statement, params![now, destination])
}

// Counting and listing

/// How many are pending at each destination, and after those how many have failed at each.
pub fn count_unaccepted(db: &Database) -> Result<Vec<(CallbackStatus, String, i64)>> {
    db.sql.all(
        "SELECT status, destination, count(*) FROM callbacks WHERE status = 'pending' GROUP BY destination
         UNION ALL
         SELECT status, destination, count(*) FROM callbacks WHERE status = 'failed' GROUP BY destination",
        &[],
    )
}

pub fn stats(db: &Database) -> Result<CallbackStats> {
    let pending = "SELECT count(*), min(created_at) FROM callbacks INDEXED BY pending_callbacks
                   WHERE status = 'pending'";
    let (pending, oldest): (i64, Option<i64>) = db.sql.first(pending, &[])?.unwrap_or_default();
    let failed = db.sql.value("SELECT count(*) FROM callbacks WHERE status = 'failed'", &[])?;
    Ok(CallbackStats { pending, failed: failed.unwrap_or(0), oldest_pending_at: oldest.map(Date) })
}

pub fn any_pending_for(db: &Database, delivery: i64) -> Result<bool> {
    let pending = "SELECT 1 FROM callbacks INDEXED BY pending_callbacks
                   WHERE status = 'pending' AND delivery = ? LIMIT 1";
    Ok(db.sql.value::<bool>(pending, params![delivery])?.is_some())
}

pub fn page(db: &Database, span: &Span, filter: &CallbackFilter) -> Result<Vec<Place>> {
    let is_accepted = |status: &String| status == CallbackStatus::Accepted.as_str();
    // Nearly every row is accepted, so the few that are not are found through their indexes.
    let listing = if filter.statuses.is_empty() || filter.statuses.iter().any(is_accepted) {
        listing!(
            "callbacks",
            "(?4 = '[]' OR status IN (SELECT value FROM json_each(?4)))
             AND (?5 = '[]' OR destination IN (SELECT value FROM json_each(?5)))"
        )
    } else {
        listing!(
            "callbacks",
            "seq IN (SELECT seq FROM callbacks INDEXED BY pending_callbacks WHERE status = 'pending'
                UNION ALL SELECT seq FROM callbacks INDEXED BY failed_callbacks WHERE status = 'failed')
             AND status IN (SELECT value FROM json_each(?4))
             AND (?5 = '[]' OR destination IN (SELECT value FROM json_each(?5)))"
        )
    };
    paging::page(db, listing, span, &[&filter.statuses, &filter.destinations])
}
