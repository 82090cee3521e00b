//! The `callbacks` table, which is the outbox: a row for each call that is owed or has been made.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::database::{Database, Record, Slice, Table};
use super::deferred::DEFERRED;
use super::paging::{self, Found, Span, listing};
use crate::base::error::{Error, Result};
use crate::base::limits::SLICE_ROWS;
use crate::base::sql::{FromRow, Row, params};
use crate::model::api::DeliveryId;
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

/// What a callback says, and to whom. All but a subscriber's target is fixed when it is queued, and
/// names only rows that never change, so every attempt and every redelivery has the same bytes.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CallbackSpec {
    pub target: Target,
    #[serde(rename = "subject")]
    pub recipient: Recipient,
    pub delivery_id: Option<DeliveryId>,
    pub omit_event: bool,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Recipient {
    Waiters { status: WaiterStatus, waiters: Vec<i64>, batch: bool },
    Subscriber(String),
}

impl Recipient {
    /// A stream that has taken the callback's delivery, and goes on waiting.
    pub fn stream(waiter: i64, batch: bool) -> Self {
        Self::Waiters { status: WaiterStatus::Waiting, waiters: vec![waiter], batch }
    }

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

/// Stores one that is pending and due at once, and has not failed.
pub fn insert(db: &Database, new: &Callback) -> Result<()> {
    let Callback { seq, nonce, destination, delivery, created_at, leased_until, attempts, .. } =
        new;
    let spec = serde_json::to_string(&new.spec)?;
    db.sql.write(
        "INSERT INTO callbacks (seq, nonce, destination, delivery, letter, created_at, updated_at,
            due_at, round_from, leased_until, attempts) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, ?6, ?6, ?7, ?8)",
        params![seq, nonce, destination, delivery, spec, created_at, leased_until, attempts],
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

/// By row number, when the lease of each of these ends, and its nonce.
pub fn leases(db: &Database, seqs: Vec<i64>) -> Result<BTreeMap<i64, (i64, Vec<u8>)>> {
    let rows = db.sql.all(
        "SELECT seq, leased_until, nonce FROM json_each(?) CROSS JOIN callbacks ON seq = value",
        params![serde_json::to_string(&seqs)?],
    )?;
    Ok(rows.into_iter().map(|(seq, until, nonce)| (seq, (until, nonce))).collect())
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

// Redelivering, cancelling and moving

/// Those of the `seqs` whose delivery, if they carry one, is still stored.
pub fn sendable(db: &Database, seqs: &[i64]) -> Result<Vec<i64>> {
    db.sql.column(
        "SELECT seq FROM json_each(?) CROSS JOIN callbacks ON seq = value
         WHERE delivery IS NULL OR EXISTS (
            SELECT 1 FROM deliveries WHERE deliveries.seq = delivery AND size IS NOT NULL)",
        params![serde_json::to_string(seqs)?],
    )
}

/// Starts the schedule of each again, under the same id and with the same body. An attempt that is
/// under way keeps its lease. Returns their destinations.
pub fn restart(db: &Database, seqs: &[i64], now: i64) -> Result<Vec<String>> {
    let seqs = serde_json::to_string(seqs)?;
    db.sql.write(
        "UPDATE callbacks SET status = 'pending', due_at = ?1, round_from = ?1, updated_at = ?1,
            failures = 0 WHERE seq IN (SELECT value FROM json_each(?2))",
        params![now, seqs],
    )?;
    destinations(db, &seqs)
}

/// Their leases end, so that the outcome of an attempt that is under way counts for nothing.
/// Returns their destinations.
pub fn cancel(db: &Database, seqs: &[i64], reason: &str, now: i64) -> Result<Vec<String>> {
    let seqs = serde_json::to_string(seqs)?;
    db.sql.write(
        "UPDATE callbacks SET status = 'cancelled', leased_until = 0, updated_at = ?, last_error = ?
         WHERE seq IN (SELECT value FROM json_each(?))",
        params![now, reason, seqs],
    )?;
    destinations(db, &seqs)
}

fn destinations(db: &Database, seqs_as_json: &str) -> Result<Vec<String>> {
    db.sql.column(
        "SELECT DISTINCT destination FROM callbacks WHERE seq IN (SELECT value FROM json_each(?))",
        params![seqs_as_json],
    )
}

/// Gives a callback the target of `spec`, and a new schedule. A lease is cut short, so that the old
/// target's answer counts for nothing, but not to now: the next lease must differ from it.
pub fn retarget(db: &Database, seq: i64, spec: &CallbackSpec, now: i64) -> Result<()> {
    db.sql.write(
        "UPDATE callbacks SET letter = ?1, destination = ?2, due_at = ?3, round_from = ?3,
            failures = 0, leased_until = min(leased_until, ?3 + 1) WHERE seq = ?4",
        params![serde_json::to_string(spec)?, spec.target.destination(), now, seq],
    )
}

// Timing

/// The last row of a run of up to `count` from beyond `after`, which stops short of any pending one
/// that was queued after `fresh_from`. `None` if there is no such run.
pub fn end_of_run(db: &Database, after: i64, count: usize, fresh_from: i64) -> Result<Option<i64>> {
    db.sql.value(
        "SELECT coalesce(min(seq) FILTER (WHERE status = 'pending' AND created_at > ?3) - 1, max(seq))
         FROM (SELECT seq, status, created_at FROM callbacks WHERE seq > ?1 ORDER BY seq LIMIT ?2)",
        params![after, count, fresh_from],
    )
}

/// How long the accepted callbacks among the first `count` of `seqs` took, and how many took each
/// time. Only those that carry a delivery count.
pub fn times_taken(db: &Database, seqs: Range<i64>, count: usize) -> Result<Vec<(i64, i64)>> {
    db.sql.all(
        "SELECT updated_at - created_at AS ms, count(*) FROM (
            SELECT status, delivery, created_at, updated_at FROM callbacks
            WHERE seq >= ? AND seq < ? ORDER BY seq LIMIT ?)
         WHERE status = 'accepted' AND delivery IS NOT NULL GROUP BY ms",
        params![seqs.start, seqs.end, count],
    )
}

/// The same, for each of these.
pub fn times_taken_by(db: &Database, seqs: &[i64]) -> Result<Vec<i64>> {
    db.sql.column(
        "SELECT updated_at - created_at FROM json_each(?) CROSS JOIN callbacks ON seq = value
         WHERE status = 'accepted' AND delivery IS NOT NULL",
        params![serde_json::to_string(seqs)?],
    )
}

/// When a callback that carries a delivery was queued, if it is under this lease. One that was
/// restarted with no error to show for it has been accepted before, and gives `None`.
pub fn first_queued_at(db: &Database, seq: i64, leased_until: i64) -> Result<Option<i64>> {
    db.sql.value(
        "SELECT created_at FROM callbacks WHERE seq = ? AND leased_until = ?
            AND delivery IS NOT NULL AND (last_error IS NOT NULL OR round_from = created_at)",
        params![seq, leased_until],
    )
}

// Listing

/// Those of one status, if `?1` names it, at the destinations in `?2` or else at any.
macro_rules! indexed {
    ($status:literal) => {
        concat!(
            "SELECT seq FROM json_each(iif(?2 = '[]', '[null]', ?2)) AS wanted
             CROSS JOIN callbacks INDEXED BY ", $status, "_callbacks
             WHERE instr(?1, '", $status, "') AND status = '", $status, "'
                AND destination BETWEEN coalesce(wanted.value, '') AND coalesce(wanted.value, x'')"
        )
    };
}

pub fn page(db: &Database, span: &Span, filter: &CallbackFilter) -> Result<Found> {
    let listing = listing!(
        "callbacks",
        "(?1 = '[]' OR +status IN (SELECT value FROM json_each(?1)))
         AND (?2 = '[]' OR destination IN (SELECT value FROM json_each(?2)))",
        concat!(
            indexed!("pending"),
            " UNION ALL ",
            indexed!("failed"),
            " UNION ALL SELECT seq FROM cancelled_callbacks WHERE instr(?1, 'cancelled')"
        )
    );
    let CallbackFilter { statuses, destinations } = filter;
    let is_accepted = |status: &String| status == CallbackStatus::Accepted.as_str();
    let wants_no_accepted = !statuses.is_empty() && !statuses.iter().any(is_accepted);
    paging::page(db, (Table::Callbacks, listing), wants_no_accepted, span, [statuses, destinations])
}

/// The first slice of those among `seqs` that pass the filter, and the rows that are left after it.
pub fn slice(
    db: &Database,
    seqs: Range<i64>,
    filter: &CallbackFilter,
) -> Result<(Vec<i64>, Option<Range<i64>>)> {
    let span = Span { seqs, is_newest_first: false, count: SLICE_ROWS };
    let Found { places, rest } = page(db, &span, &filter.or_unsent())?;
    Ok((places.iter().map(|place| place.seq).collect(), rest.map(|it| it.seq..span.seqs.end)))
}
