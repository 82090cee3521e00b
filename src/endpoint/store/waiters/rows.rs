//! Writing and reading one waiter, and listing them.

use serde::Deserialize;

use super::record::{Live, Stream, Waiter};
use crate::base::error::{Error, Result};
use crate::base::sql::{FromRow, Row, params};
use crate::endpoint::store::database::{Database, Record, Table};
use crate::endpoint::store::paging::{self, Found, Span, listing};
use crate::model::api::{Author, DeliveryId};
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::RawJson;
use crate::model::status::WaiterStatus;

/// How a waiter is found again, other than by its id.
pub struct Keys<'a> {
    pub match_key: Option<&'a str>,
    pub idempotency_key: Option<&'a [u8]>,
    pub idempotent_until: i64,
}

/// How a waiter ended.
pub struct Ending<'a> {
    pub status: WaiterStatus,
    pub at: i64,
    pub delivery: Option<(i64, &'a DeliveryId)>,
    /// The delivery will name it as its [`first_resumed`](crate::endpoint::store::first_resumed).
    pub is_first_resumed: bool,
}

impl Record for Waiter {
    const TABLE: Table = Table::Waiters;
}

impl FromRow for Waiter {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self {
            seq: row.take()?,
            nonce: row.take()?,
            url_nonce: row.take()?,
            status: row.take()?,
            created_at: row.take()?,
            expires_at: row.take()?,
            settled_at: row.take()?,
            delivery: row.take()?,
            delivery_id: row.take::<Option<_>>()?.map(DeliveryId),
            filter: row.take()?,
            targets: row.json()?,
            details: row.json()?,
            reads: row.take()?,
            stream: row.json()?,
        })
    }
}

pub fn insert(db: &Database, waiter: &Waiter, keys: &Keys) -> Result<()> {
    keys.match_key.inspect(|key| db.live_keys.borrow_mut().add(key));
    db.sql.write(
        "INSERT INTO waiters (seq, nonce, url_nonce, status, probe, key, key_until, created_at,
            expires_at, filter, targets, details, stream)
         VALUES (?, ?, ?, 'waiting', ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        params![
            waiter.seq,
            waiter.nonce,
            waiter.url_nonce,
            keys.match_key,
            keys.idempotency_key,
            keys.idempotent_until,
            waiter.created_at,
            waiter.expires_at,
            waiter.filter,
            serde_json::to_string(&waiter.targets)?,
            serde_json::to_string(&waiter.details)?,
            waiter.stream.as_ref().map(serde_json::to_string).transpose()?,
        ],
    )
}

/// Ends a waiter that is still waiting, and says whether it was. One that has ended is untouched.
pub fn end(db: &Database, waiter: &Live, ending: &Ending) -> Result<bool> {
    let end = if ending.is_first_resumed {
        "UPDATE waiters SET status = ?, resumed_at = ?, resumed_by = ?, delivery_id = ?, targets = ?
         WHERE seq = ? AND status = 'waiting' RETURNING seq"
    } else {
        "UPDATE waiters SET status = ?, settled_at = ?, delivery = ?, delivery_id = ?, targets = ?
         WHERE seq = ? AND status = 'waiting' RETURNING seq"
    };
    let ended = db.sql.write_counting(
        end,
        params![
            ending.status,
            ending.at,
            ending.delivery.map(|(seq, _)| seq),
            ending.delivery.map(|(_, id)| &id.0),
            serde_json::to_string(&waiter.targets)?,
            waiter.seq,
        ],
    )?;
    Ok(ended > 0)
}

pub fn save_targets(db: &Database, waiter: &Waiter) -> Result<()> {
    db.sql.write(
        "UPDATE waiters SET targets = ? WHERE seq = ?",
        params![serde_json::to_string(&waiter.targets)?, waiter.seq],
    )
}

pub fn save_details(db: &Database, waiter: &Waiter) -> Result<()> {
    db.sql.write(
        "UPDATE waiters SET details = ? WHERE seq = ?",
        params![serde_json::to_string(&waiter.details)?, waiter.seq],
    )
}

/// How many deliveries to its own URL were stored after it had ended.
pub fn late_deliveries(db: &Database, seq: i64) -> Result<i64> {
    let late = "SELECT late_deliveries FROM waiters WHERE seq = ?";
    Ok(db.sql.value(late, params![seq])?.unwrap_or(0))
}

pub fn count_late_delivery(db: &Database, seq: i64) -> Result<()> {
    let count = "UPDATE waiters SET late_deliveries = late_deliveries + 1 WHERE seq = ?";
    db.sql.write(count, params![seq])
}

pub fn save_match_key(db: &Database, seq: i64, match_key: &str) -> Result<()> {
    db.live_keys.borrow_mut().add(match_key);
    db.sql.write("UPDATE waiters SET probe = ? WHERE seq = ?", params![match_key, seq])
}

pub fn count_read(db: &Database, seq: i64) -> Result<()> {
    db.sql.write("UPDATE waiters SET reads = reads + 1 WHERE seq = ?", params![seq])
}

pub fn keep_until(db: &Database, seq: i64, until: i64) -> Result<()> {
    db.sql.write("UPDATE waiters SET kept_until = ? WHERE seq = ?", params![until, seq])
}

pub fn kept_until(db: &Database, seq: i64) -> Result<Option<i64>> {
    db.sql.value("SELECT kept_until FROM waiters WHERE seq = ?", params![seq])
}

pub fn save_stream(db: &Database, seq: i64, stream: &Stream) -> Result<()> {
    let save = "UPDATE waiters SET stream = ? WHERE seq = ?";
    db.sql.write(save, params![serde_json::to_string(stream)?, seq])
}

pub fn delete(db: &Database, seq: i64) -> Result<()> {
    db.sql.write("DELETE FROM waiters WHERE seq = ?", params![seq])
}

pub fn find(db: &Database, seq: i64) -> Result<Option<Waiter>> {
    db.record(
        "SELECT seq, nonce, url_nonce, status, created_at, expires_at,
            coalesce(settled_at, resumed_at), coalesce(delivery, resumed_by),
            delivery_id, filter, targets, details, reads, coalesce(stream, 'null')
         FROM waiters WHERE seq = ?",
        params![seq],
    )
}

pub fn get(db: &Database, seq: i64) -> Result<Waiter> {
    find(db, seq)?.ok_or_else(|| Error::not_found("waiter"))
}

/// What a callback tells of one of its waiters, which is much quicker to read than all of it.
pub struct Labels {
    pub nonce: Vec<u8>,
    pub is_stream: bool,
    pub details: LabelDetails,
}

/// That part of its [`Details`](super::Details).
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LabelDetails {
    pub tags: Vec<String>,
    pub context: Option<RawJson>,
    pub resolved_by: Option<Author>,
}

impl Record for Labels {
    const TABLE: Table = Table::Waiters;
}

impl FromRow for Labels {
    fn from_row(row: &mut Row) -> Result<Self> {
        let _seq: i64 = row.take()?;
        Ok(Self { nonce: row.take()?, is_stream: row.take()?, details: row.json()? })
    }
}

pub fn labels(db: &Database, seq: i64) -> Result<Labels> {
    let labels = "SELECT seq, nonce, stream IS NOT NULL, details FROM waiters WHERE seq = ?";
    db.record(labels, params![seq])?.ok_or_else(|| Error::not_found("waiter"))
}

pub fn by_id(db: &Database, id: &RowRef) -> Result<Waiter> {
    let waiter = find(db, id.seq)?.filter(|waiter| id.has_nonce(&waiter.nonce));
    waiter.ok_or_else(|| Error::not_found("waiter"))
}

pub fn by_idempotency_key(db: &Database, key: &[u8], now: i64) -> Result<Option<Waiter>> {
    // A key is used again only once it has lapsed, so only its latest waiter can still hold it.
    let known = "SELECT seq FROM waiters
                 WHERE seq = (SELECT max(seq) FROM waiters WHERE key = ?) AND key_until > ?";
    db.sql.value(known, params![key, now])?.map(|seq| get(db, seq)).transpose()
}

/// Those with any of the `statuses` and any of the `tags`. An empty list lets all through.
pub fn page(db: &Database, span: &Span, statuses: &[String], tags: &[String]) -> Result<Found> {
    let listing = listing!(
        "waiters",
        "(?1 = '[]' OR +status IN (SELECT value FROM json_each(?1)))
         AND (?2 = '[]' OR EXISTS (SELECT 1 FROM json_each(iif(json_valid(details), details, '{}'), '$.tags')
            WHERE value IN (SELECT value FROM json_each(?2))))",
        "SELECT seq FROM waiters INDEXED BY waiters_by_expiry WHERE status = 'waiting'"
    );
    let wants_only_live = statuses == [WaiterStatus::Waiting.as_str()];
    paging::page(db, (Table::Waiters, listing), wants_only_live, span, [statuses, tags])
}
