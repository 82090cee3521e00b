//! The `waiters` table: a row for each wait, live or ended.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::config::checked_filter;
use super::database::{Database, Record, Slice, Table};
use super::first_resumed::resumed_waiters;
use super::paging::{self, Found, Span, listing};
use crate::base::error::{Error, Result};
use crate::base::limits::{INDEX_ROWS, SCAN_ROWS};
use crate::base::sql::{FAR, FromRow, Row, params};
use crate::event::Path;
use crate::event::filter::Filter;
use crate::model::access::Extent;
use crate::model::api::{Approval, Author, DeliveryId, EndpointId};
use crate::model::ids::{RowRef, is_group_nonce};
use crate::model::messages::endpoint::{RawJson, StreamEnd};
use crate::model::status::WaiterStatus;
use crate::model::target::Target;

pub struct Waiter {
    pub seq: i64,
    pub nonce: Vec<u8>,
    /// Set if it has a URL of its own.
    pub url_nonce: Option<Vec<u8>>,
    pub status: WaiterStatus,
    pub created_at: i64,
    /// [`FAR`] for a live group, whose members hold the deadlines.
    pub expires_at: i64,
    pub settled_at: Option<i64>,
    pub delivery: Option<i64>,
    pub delivery_id: Option<DeliveryId>,
    /// The filter in force, which may be the source's default.
    pub filter: Option<String>,
    pub targets: Vec<Attachment>,
    pub details: Details,
    /// How often its result has been read, counted until it is handed over.
    pub reads: usize,
    pub stream: Option<Stream>,
}

/// What a waiter that takes many events has besides.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stream {
    pub end: StreamEnd,
    pub reads: FinalReads,
}

/// The reads that reached an ended stream's end, counted until it is handed over. One reader may
/// make one of each kind.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FinalReads {
    pub with_last_event: usize,
    pub empty: usize,
}

/// One of a waiter's targets.
#[derive(Clone, Serialize, Deserialize)]
pub struct Attachment {
    pub target: Target,
    /// Set once the waiter has settled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub callback: Option<i64>,
    /// Set if a tenant's key gave it. The waiter then takes no other tenant's delivery.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
}

/// What only a repair changes and no query filters by, bar the tags.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Details {
    pub endpoint_id: EndpointId,
    pub expected: BTreeMap<Path, String>,
    pub written_match: Option<RawJson>,
    pub written_filter: Option<String>,
    pub tags: Vec<String>,
    pub context: Option<RawJson>,
    /// The last delivery committed before this waiter.
    pub after_delivery: i64,
    /// Set if its lookback could not see the start of its window.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub searched_since: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    /// Where a group's members are.
    #[serde(default, skip_serializing_if = "Extent::is_unknown")]
    pub extent: Extent,
    /// What `expected` was until a rematch first changed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created_with: Option<BTreeMap<Path, String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resolved_by: Option<Author>,
}

/// How a waiter is found again, other than by its id.
pub struct Keys<'a> {
    pub match_key: Option<&'a str>,
    pub idempotency_key: Option<&'a [u8]>,
    pub idempotent_until: i64,
}

/// All that settling needs of a live waiter.
#[derive(Clone)]
pub struct Live {
    pub seq: i64,
    pub targets: Vec<Attachment>,
}

/// A live waiter whose match key a delivery has.
pub struct Candidate {
    pub waiter: Live,
    pub filter: Option<String>,
    pub expires_at: i64,
    pub stream: Option<Stream>,
}

/// How a waiter ended.
pub struct Ending<'a> {
    pub status: WaiterStatus,
    pub at: i64,
    pub delivery: Option<(i64, &'a DeliveryId)>,
    /// The delivery will name it as its [`first_resumed`](super::first_resumed).
    pub is_first_resumed: bool,
}

impl Details {
    /// Those of a waiter that waits for no delivery.
    pub fn bare(endpoint_id: EndpointId) -> Self {
        Self {
            endpoint_id,
            expected: BTreeMap::new(),
            written_match: None,
            written_filter: None,
            tags: Vec::new(),
            context: None,
            after_delivery: 0,
            searched_since: None,
            approval: None,
            extent: Extent::default(),
            created_with: None,
            resolved_by: None,
        }
    }
}

impl Attachment {
    pub fn with_callback(&self) -> Option<(&Target, i64)> {
        Some((&self.target, self.callback?))
    }
}

impl Waiter {
    pub fn is_waiting(&self) -> bool {
        self.status == WaiterStatus::Waiting
    }

    pub fn has_url(&self, url: &RowRef) -> bool {
        self.url_nonce.as_ref().is_some_and(|nonce| url.has_nonce(nonce))
    }

    pub fn is_group(&self) -> bool {
        is_group_nonce(&self.nonce)
    }

    pub fn as_live(&self) -> Live {
        Live { seq: self.seq, targets: self.targets.clone() }
    }

    /// The row numbers of its callbacks.
    pub fn callbacks(&self) -> Vec<i64> {
        self.targets.iter().filter_map(|attachment| attachment.callback).collect()
    }

    pub fn parsed_filter(&self, db: &Database) -> Result<Option<Filter>> {
        filter_in_force(db, self.seq, self.filter.as_deref(), &self.targets)
    }
}

impl Stream {
    pub fn parsed_until(&self, db: &Database, waiter: i64) -> Result<Option<Filter>> {
        db.understood(Table::Waiters, waiter, checked_filter(self.end.until.as_deref()))
    }
}

impl Candidate {
    pub fn parsed_filter(&self, db: &Database) -> Result<Option<Filter>> {
        filter_in_force(db, self.waiter.seq, self.filter.as_deref(), &self.waiter.targets)
    }
}

/// An endpoint can be given to another tenant, whose events must not go to the last one's targets.
fn filter_in_force(
    db: &Database,
    seq: i64,
    text: Option<&str>,
    targets: &[Attachment],
) -> Result<Option<Filter>> {
    let filter = db.understood(Table::Waiters, seq, checked_filter(text))?;
    let Some(tenant) = targets.iter().find_map(|it| it.tenant.as_ref()) else { return Ok(filter) };
    let path = Path::parse("webhook.tenantId").map_err(Error::unavailable)?;
    Ok(Some(Filter::narrowed(filter, &path, tenant)))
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

/// That part of its [`Details`].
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
pub fn worth_following(db: &Database, mut keys: Vec<String>, waiting: i64) -> Result<Vec<String>> {
    db.live_keys.borrow_mut().sift(&db.sql, &mut keys, waiting.try_into().unwrap_or(0))?;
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

/// Up to `count` that have ended, as `(settled_at, seq)`, in that order from beyond `after`. The
/// two halves each start at their place in the index, however many ended in one moment. Those that
/// their deliveries name are left to [`places`](super::deliveries::places).
pub fn settled(db: &Database, after: (i64, i64), count: usize) -> Result<Vec<(i64, i64)>> {
    db.sql.all(
        "SELECT settled_at, seq FROM waiters WHERE settled_at = ?1 AND seq > ?2
         UNION ALL
         SELECT settled_at, seq FROM waiters WHERE settled_at > ?1
         ORDER BY settled_at, seq LIMIT ?3",
        params![after.0, after.1, count],
    )
}

/// Those of the last `count` to end that matched on this path, and were resumed by their match. One
/// that its delivery names is missed only if both are more than [`SCAN_ROWS`] from the newest.
pub fn resumed_on(db: &Database, path: &Path, count: usize) -> Result<Vec<i64>> {
    db.sql.column(
        "SELECT seq FROM (
            SELECT seq AS latest, coalesce(settled_at, resumed_at) AS at FROM waiters WHERE seq IN (
                SELECT * FROM (SELECT seq FROM waiters WHERE settled_at IS NOT NULL
                    ORDER BY settled_at DESC LIMIT ?1)
                UNION ALL
                SELECT * FROM (SELECT first_resumed FROM deliveries
                    WHERE seq > (SELECT max(seq) FROM deliveries) - ?3 AND first_resumed IS NOT NULL
                    ORDER BY seq DESC LIMIT ?1)
                UNION ALL
                SELECT * FROM (SELECT seq FROM waiters
                    WHERE seq > (SELECT max(seq) FROM waiters) - ?3 AND status = 'resumed'
                    ORDER BY seq DESC LIMIT ?1))
            ORDER BY at DESC, seq DESC LIMIT ?1)
         CROSS JOIN waiters ON seq = latest
         WHERE status = 'resumed' AND iif(json_valid(details), details ->> 'resolvedBy' IS NULL
            AND EXISTS (SELECT 1 FROM json_each(details, '$.expected') WHERE key = ?2), 0)
         ORDER BY at DESC, seq DESC",
        params![count, path.to_string(), SCAN_ROWS],
    )
}

/// Whether it is the result of a waiter that is still stored, or one of a stream's events.
pub fn any_has_taken(db: &Database, delivery: i64) -> Result<bool> {
    let any =
        resumed_waiters!("1", "UNION ALL SELECT 1 FROM stream_events WHERE delivery = ?1 LIMIT 1");
    Ok(db.sql.value::<bool>(any, params![delivery])?.is_some())
}

/// When the oldest of the stored waiters that took this delivery ended: [`FAR`] if it has not.
pub fn first_taker_ended_at(db: &Database, delivery: i64) -> Result<Option<i64>> {
    db.sql.value(
        concat!(
            "SELECT min(coalesce(settled_at, resumed_at, ?2)) FROM waiters WHERE seq IN ((",
            resumed_waiters!("seq", "ORDER BY seq LIMIT 1"),
            "), (SELECT min(waiter) FROM stream_events WHERE delivery = ?1))"
        ),
        params![delivery, FAR],
    )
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
