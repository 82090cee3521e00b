//! Finding waiters that have not been ended: by their match keys, and by their deadlines.

use std::ops::Range;

use super::record::{Live, Stream, filter_in_force};
use crate::base::error::Result;
use crate::base::limits::INDEX_ROWS;
use crate::base::sql::{FAR, FromRow, Row, params};
use crate::endpoint::store::database::{Database, Record, Slice, Table};
use crate::endpoint::store::match_key::MatchKey;
use crate::event::filter::Filter;

/// A live waiter whose match key a delivery has.
pub struct Candidate {
    pub waiter: Live,
    pub filter: Option<String>,
    pub expires_at: i64,
    pub stream: Option<Stream>,
}

impl Candidate {
    pub fn parsed_filter(&self, db: &Database) -> Result<Option<Filter>> {
        filter_in_force(db, self.waiter.seq, self.filter.as_deref(), &self.waiter.targets)
    }
}

impl Record for Live {
    const TABLE: Table = Table::Waiters;
}

impl FromRow for Live {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self { seq: row.take()?, targets: row.json()? })
    }
}

impl Record for Candidate {
    const TABLE: Table = Table::Waiters;
}

impl FromRow for Candidate {
    fn from_row(row: &mut Row) -> Result<Self> {
        let (seq, filter) = (row.take()?, row.take()?);
        let waiter = Live { seq, targets: row.json()? };
        Ok(Self { waiter, filter, expires_at: row.take()?, stream: row.json()? })
    }
}

/// Up to `count` that have this match key and have not been ended, from after the row `after`.
pub fn candidates(
    db: &Database,
    match_key: &str,
    after: i64,
    count: usize,
) -> Result<Slice<Candidate>> {
    db.records(
        "SELECT seq, filter, targets, expires_at, coalesce(stream, 'null')
         FROM waiters INDEXED BY waiters_by_probe
         WHERE status = 'waiting' AND probe = ? AND seq > ? ORDER BY seq LIMIT ?",
        params![match_key, after, count],
    )
}

/// Those among `seqs` that have not been ended, in order.
pub fn candidates_among(db: &Database, seqs: &[i64]) -> Result<Vec<Candidate>> {
    let slice = db.records(
        "SELECT waiters.seq, filter, targets, expires_at, coalesce(stream, 'null')
         FROM waiters NOT INDEXED
         WHERE seq IN (SELECT value FROM json_each(?)) AND status = 'waiting' ORDER BY seq",
        params![serde_json::to_string(seqs)?],
    )?;
    Ok(slice.records)
}

/// Those of a delivery's match keys that are worth following: one that a live waiter may have, or
/// else each that one has. There are so many `waiting`.
pub fn worth_following(
    db: &Database,
    mut keys: Vec<MatchKey>,
    waiting: i64,
) -> Result<Vec<String>> {
    db.live_keys.borrow_mut().sift(&db.sql, &mut keys, waiting.try_into().unwrap_or(0))?;
    let keys: Vec<_> = keys.iter().map(MatchKey::text).collect();
    if keys.len() <= 1 { Ok(keys) } else { awaited(db, &keys) }
}

/// Those of the match keys that some live waiter has.
pub fn awaited(db: &Database, match_keys: &[String]) -> Result<Vec<String>> {
    db.sql.column(
        "SELECT value FROM json_each(?) WHERE EXISTS (
            SELECT 1 FROM waiters INDEXED BY waiters_by_probe
            WHERE status = 'waiting' AND probe = value)",
        params![serde_json::to_string(match_keys)?],
    )
}

/// Up to `count` that expire by `until`, the soonest first. No group is among them.
pub fn expiring(db: &Database, until: i64, count: usize) -> Result<Vec<Live>> {
    let slice = db.records(
        "SELECT seq, targets FROM waiters WHERE status = 'waiting' AND expires_at <= ?
         ORDER BY expires_at LIMIT ?",
        params![until.min(FAR - 1), count],
    )?;
    Ok(slice.records)
}

pub fn next_expiry(db: &Database) -> Result<Option<i64>> {
    let soonest = "SELECT min(expires_at) FROM waiters WHERE status = 'waiting'";
    Ok(db.sql.value(soonest, &[])?.filter(|at| *at < FAR))
}

pub fn any_has_time_left(db: &Database, now: i64) -> Result<bool> {
    let any = "SELECT 1 FROM waiters
               WHERE status = 'waiting' AND expires_at > ? AND expires_at < ? LIMIT 1";
    Ok(db.sql.value::<bool>(any, params![now, FAR])?.is_some())
}

/// The first among `seqs` that has time left and is no group, as `(seq, created_at)`.
pub fn first_live_among(db: &Database, seqs: Range<i64>, now: i64) -> Result<Option<(i64, i64)>> {
    db.sql.first(
        "SELECT seq, created_at FROM waiters NOT INDEXED WHERE seq >= ? AND seq < ?
            AND status = 'waiting' AND expires_at > ? AND expires_at < ? ORDER BY seq LIMIT 1",
        params![seqs.start, seqs.end, now, FAR],
    )
}

/// The same, among the [`INDEX_ROWS`] that expire soonest.
pub fn first_live(db: &Database, now: i64) -> Result<Option<(i64, i64)>> {
    db.sql.first(
        "SELECT seq, created_at FROM waiters WHERE seq = (SELECT min(seq) FROM (
            SELECT seq FROM waiters INDEXED BY waiters_by_expiry
            WHERE status = 'waiting' AND expires_at > ? AND expires_at < ? LIMIT ?))",
        params![now, FAR, INDEX_ROWS],
    )
}

/// How many are past their time and have yet to be ended, counted no further than [`INDEX_ROWS`].
pub fn count_overdue(db: &Database, now: i64) -> Result<i64> {
    let overdue = "SELECT count(*) FROM (
        SELECT 1 FROM waiters WHERE status = 'waiting' AND expires_at <= ? LIMIT ?)";
    Ok(db.sql.value(overdue, params![now, INDEX_ROWS])?.unwrap_or(0))
}
