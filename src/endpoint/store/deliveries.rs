//! The `deliveries` table: a row for each verified event. What does not fit in it is in `chunks`.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::batches;
use super::database::{Database, Record, Table};
use super::paging::Span;
use crate::base::codec::RawJson;
use crate::base::error::{Error, Result};
use crate::base::http::Headers;
use crate::base::limits::{CHUNK_BYTES, SCAN_ROWS};
use crate::base::sql::{FromRow, Row, Stored, params, stored_as_text};
use crate::event::{EventView, Json, Webhook};
use crate::model::api::{Author, DeliveryId, EndpointSnapshot, WaiterId};
use crate::model::ids::RowRef;

/// Starts a dedupe key that names the request which brought an event, and not the event.
pub const REQUEST_KEY_PREFIX: &[u8] = b"request:";

/// What became of a delivery when it arrived.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr, strum::VariantNames,
)]
#[strum(serialize_all = "snake_case")]
pub enum Fate {
    /// A waiter or a subscriber took it.
    Routed,
    /// Waiters were live, but nothing took it.
    Unmatched,
    /// No waiter was live, and no subscriber took it.
    Filtered,
}
stored_as_text!(Fate);

/// A delivery that still has its content. The event itself is read apart, by [`event`].
pub struct Delivery {
    pub seq: i64,
    pub nonce: Vec<u8>,
    pub created_at: i64,
    pub fate: Fate,
    /// How many waiters have taken it, as their result or as one of a stream's events.
    pub matched: i64,
    pub own_url_of: Option<i64>,
    /// The original that this is a copy of, however many replays lie between.
    pub replay_of: Option<i64>,
    pub dedupe_key: Option<Vec<u8>>,
    pub dedupe_until: Option<i64>,
    pub copies: i64,
    /// The last waiter that had been created when the latest duplicate came.
    pub copied_after: Option<i64>,
    pub size: usize,
    /// The row in `batches` that holds most of its details, if it came in one.
    pub batch: Option<i64>,
    pub details: Details,
}

/// What never changes and no query filters by.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Details {
    pub headers: Headers,
    /// An object of the query's fields, if it had any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub query: Option<RawJson>,
    /// As it was on arrival, so that a later PUT changes no callback's body.
    pub endpoint: EndpointSnapshot,
    pub source: String,
    /// Empty if the body was the event, byte for byte, and there is an `external_id`.
    pub body_hash: String,
    pub external_id: Option<String>,
    #[serde(rename = "routes", default, skip_serializing_if = "Vec::is_empty")]
    pub subscribers: Vec<SubscriberFate>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiter_id: Option<WaiterId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replayed_from: Option<DeliveryId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub written_by: Option<Author>,
}

/// The [`Details`] that differ between the elements of a batch.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ElementDetails<'a> {
    external_id: Cow<'a, Option<String>>,
    subscribers: Cow<'a, [SubscriberFate]>,
}

/// What became of a delivery at one subscriber.
#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum SubscriberFate {
    Queued { subscriber: String, callback: i64 },
    Filtered { subscriber: String, reason: String },
}

impl SubscriberFate {
    /// The subscriber's id, if it was sent the delivery.
    pub fn queued_for(&self) -> Option<String> {
        match self {
            Self::Queued { subscriber, .. } => Some(subscriber.clone()),
            Self::Filtered { .. } => None,
        }
    }
}

impl Details {
    /// What `match` and filters see.
    pub fn view<'a>(&'a self, id: &'a DeliveryId, event: &'a str) -> EventView<'a> {
        let webhook = Webhook {
            id: &self.endpoint.declared_id,
            source: &self.source,
            delivery_id: &id.0,
            tenant_id: self.endpoint.tenant_id.as_deref(),
            external_ref: self.endpoint.external_ref.as_deref(),
        };
        let query = self.query.as_ref().map(|query| Json::trusted(query.get()));
        EventView::new(Json::trusted(event), &self.headers, webhook).with_query(query)
    }

    /// The row numbers of the subscribers' callbacks.
    pub fn callbacks(&self) -> Vec<i64> {
        let queued = |fate: &SubscriberFate| match fate {
            SubscriberFate::Queued { callback, .. } => Some(*callback),
            SubscriberFate::Filtered { .. } => None,
        };
        self.subscribers.iter().filter_map(queued).collect()
    }
}

impl Record for Delivery {
    const TABLE: Table = Table::Deliveries;
}

impl FromRow for Delivery {
    fn from_row(row: &mut Row) -> Result<Self> {
        let mut delivery = Self {
            seq: row.take()?,
            nonce: row.take()?,
            created_at: row.take()?,
            fate: row.take()?,
            matched: row.take()?,
            own_url_of: row.take()?,
            replay_of: row.take()?,
            dedupe_key: row.take()?,
            dedupe_until: row.take()?,
            copies: row.take()?,
            copied_after: row.take()?,
            size: row.take()?,
            batch: row.take()?,
            details: row.json()?,
        };
        if let Some(Stored::<ElementDetails>(own)) = row.take()? {
            delivery.details.external_id = own.external_id.into_owned();
            delivery.details.subscribers = own.subscribers.into_owned();
        }
        Ok(delivery)
    }
}

/// A delivery, and as much of its event as is in its row.
struct WithEvent(Delivery, Option<Vec<u8>>);

impl Record for WithEvent {
    const TABLE: Table = Table::Deliveries;
}

impl FromRow for WithEvent {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self(Delivery::from_row(row)?, row.take()?))
    }
}

pub fn insert(
    db: &Database,
    delivery: &Delivery,
    event: &str,
    first_resumed: Option<i64>,
) -> Result<()> {
    let details = match delivery.batch {
        None => serde_json::to_vec(&delivery.details),
        Some(_) => serde_json::to_vec(&ElementDetails {
            external_id: Cow::Borrowed(&delivery.details.external_id),
            subscribers: Cow::Borrowed(&delivery.details.subscribers),
        }),
    }?;
    let mut chunks = event.as_bytes().chunks(CHUNK_BYTES);
    db.sql.write(
        "INSERT INTO deliveries (seq, nonce, created_at, outcome, matched, own_url_of, replay_of,
            dedupe_key, dedupe_until, size, batch, details, event, first_resumed)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        params![
            delivery.seq,
            delivery.nonce,
            delivery.created_at,
            delivery.fate,
            delivery.matched,
            delivery.own_url_of,
            delivery.replay_of,
            delivery.dedupe_key,
            delivery.dedupe_until,
            delivery.size,
            delivery.batch,
            details,
            chunks.next(),
            first_resumed,
        ],
    )?;
    chunks.enumerate().try_for_each(|(position, chunk)| {
        db.sql.write("INSERT INTO chunks VALUES (?, ?, ?)", params![delivery.seq, position, chunk])
    })
}

pub fn delete(db: &Database, delivery: &Delivery) -> Result<()> {
    if delivery.size > CHUNK_BYTES {
        db.sql.write("DELETE FROM chunks WHERE delivery = ?", params![delivery.seq])?;
    }
    db.sql.write("DELETE FROM deliveries WHERE seq = ?", params![delivery.seq])?;
    delivery.batch.map_or(Ok(()), |batch| batches::remove_element(db, batch))
}

/// Fails as a full disk does, unless so many more bytes would fit. It leaves nothing stored.
pub fn try_to_fit(db: &Database, bytes: i64) -> Result<()> {
    let positions: Vec<_> = (0..bytes / CHUNK_BYTES as i64).collect();
    db.sql.write(
        "INSERT INTO chunks SELECT 0, value, zeroblob(?) FROM json_each(?)",
        params![CHUNK_BYTES, serde_json::to_string(&positions)?],
    )?;
    db.sql.write("DELETE FROM chunks WHERE delivery = 0", &[])
}

/// Notes a duplicate, which came when `last_waiter` was the newest waiter.
pub fn count_copy(db: &Database, seq: i64, last_waiter: i64) -> Result<()> {
    let count = "UPDATE deliveries SET copies = copies + 1, copied_after = ? WHERE seq = ?";
    db.sql.write(count, params![last_waiter, seq])
}

/// Notes waiters that took the delivery after it had been stored.
pub fn count_late_matches(db: &Database, seq: i64, waiters: i64) -> Result<()> {
    let count = "UPDATE deliveries SET matched = matched + ?, outcome = 'routed' WHERE seq = ?";
    db.sql.write(count, params![waiters, seq])
}

/// Notes that one of its waiters was erased with a failed callback.
pub fn count_never_told(db: &Database, seq: i64) -> Result<()> {
    db.sql.write("UPDATE deliveries SET never_told = never_told + 1 WHERE seq = ?", params![seq])
}

macro_rules! select_one {
    ($more_columns:literal) => {
        concat!(
            "SELECT seq, nonce, created_at, outcome, matched, own_url_of, replay_of, dedupe_key,
                dedupe_until, copies, copied_after, size, batch,
                iif(batch IS NULL, details, (SELECT details FROM batches WHERE batches.seq = batch)),
                iif(batch IS NULL, NULL, details)",
            $more_columns,
            " FROM deliveries WHERE seq = ? AND size IS NOT NULL"
        )
    };
}

pub fn find(db: &Database, seq: i64) -> Result<Option<Delivery>> {
    db.record(select_one!(""), params![seq])
}

/// As [`find`] and then [`event`], with one statement fewer.
pub fn find_with_event(db: &Database, seq: i64) -> Result<Option<(Delivery, String)>> {
    let Some(WithEvent(delivery, start)) = db.record(select_one!(", event"), params![seq])? else {
        return Ok(None);
    };
    let event = completed(db, &delivery, start)?;
    Ok(Some((delivery, event)))
}

pub fn get(db: &Database, seq: i64) -> Result<Delivery> {
    find(db, seq)?.ok_or_else(|| Error::not_found("delivery"))
}

pub fn by_id(db: &Database, id: &RowRef) -> Result<Delivery> {
    let delivery = find(db, id.seq)?.filter(|delivery| id.has_nonce(&delivery.nonce));
    delivery.ok_or_else(|| Error::not_found("delivery"))
}

/// The first copy of an event, if it came after `since` and its key is still in force.
pub fn by_dedupe_key(db: &Database, key: &[u8], since: i64, now: i64) -> Result<Option<RowRef>> {
    // Under a short window, one key can be on any number of rows. All but the latest have lapsed,
    // unless the window has been changed in between.
    const LATEST_USES: usize = 10;
    let first = db.sql.first(
        "SELECT seq, nonce FROM (SELECT seq, nonce, created_at, dedupe_until FROM deliveries
            WHERE dedupe_key = ?1 ORDER BY seq DESC LIMIT ?4)
         WHERE dedupe_until > ?2 AND created_at > ?3
         UNION ALL
         SELECT delivery, nonce FROM (SELECT delivery, nonce, created_at, until FROM old_keys
            WHERE key = ?1 ORDER BY seq DESC LIMIT ?4)
         WHERE until > ?2 AND created_at > ?3",
        params![key, now, since, LATEST_USES],
    )?;
    Ok(first.map(|(seq, nonce)| RowRef { seq, nonce }))
}

/// The event's JSON text.
pub fn event(db: &Database, delivery: &Delivery) -> Result<String> {
    let first = "SELECT event FROM deliveries WHERE seq = ?";
    completed(db, delivery, db.sql.value(first, params![delivery.seq])?)
}

/// The event whose `start` is in the delivery's row.
fn completed(db: &Database, delivery: &Delivery, start: Option<Vec<u8>>) -> Result<String> {
    let mut bytes = start.unwrap_or_default();
    bytes.reserve_exact(delivery.size.saturating_sub(bytes.len()));
    for position in 0..delivery.size.saturating_sub(1) / CHUNK_BYTES {
        let chunk = "SELECT bytes FROM chunks WHERE delivery = ? AND position = ?";
        let chunk: Option<Vec<u8>> = db.sql.value(chunk, params![delivery.seq, position])?;
        bytes.extend(chunk.unwrap_or_default());
    }
    let event = String::from_utf8(bytes).ok().filter(|event| event.len() == delivery.size);
    let event = event.ok_or_else(|| Error::unavailable("A stored event is damaged"));
    db.understood(Table::Deliveries, delivery.seq, event)
}

/// The event's size, without reading the rest. `None` if it is gone.
pub fn size(db: &Database, seq: i64) -> Result<Option<usize>> {
    db.sql.value("SELECT size FROM deliveries WHERE seq = ?", params![seq])
}

/// Whether none of these has been erased or dropped.
pub fn are_stored(db: &Database, seqs: &[i64]) -> Result<bool> {
    let stored = "SELECT count(*) FROM json_each(?) CROSS JOIN deliveries ON seq = value";
    Ok(db.sql.value(stored, params![serde_json::to_string(seqs)?])? == Some(seqs.len()))
}

/// Up to `count` of its replays that still have their content, the latest first.
pub fn replays_of(db: &Database, original: i64, count: usize) -> Result<Vec<i64>> {
    db.sql.column(
        "SELECT seq FROM deliveries WHERE replay_of = ? ORDER BY seq DESC LIMIT ?",
        params![original, count],
    )
}

/// Those of the `seqs` that came to the endpoint's URL and that no waiter took, in the same order.
pub fn unclaimed(db: &Database, seqs: &[i64]) -> Result<Vec<i64>> {
    db.sql.column(
        "SELECT seq FROM json_each(?) CROSS JOIN deliveries ON seq = value
         WHERE size IS NOT NULL AND matched = 0 AND replay_of IS NULL AND own_url_of IS NULL",
        params![serde_json::to_string(seqs)?],
    )
}

/// The newest of its replays that is still stored.
pub fn last_replay_of(db: &Database, original: i64) -> Result<Option<i64>> {
    db.sql.value("SELECT max(seq) FROM deliveries WHERE replay_of = ?", params![original])
}

/// How many of an original and its replays are still stored.
pub fn count_with_replays(db: &Database, original: i64) -> Result<usize> {
    let count = "SELECT count(*) FROM deliveries WHERE replay_of = ?";
    let replays: usize = db.sql.value(count, params![original])?.unwrap_or(0);
    Ok(replays + usize::from(size(db, original)?.is_some()))
}

/// The first `count` among `seqs`, as `(created_at, seq)` and the waiter that each names as its
/// [`first_resumed`](super::first_resumed), if that is still stored.
pub fn places(
    db: &Database,
    seqs: Range<i64>,
    count: usize,
) -> Result<Vec<(i64, i64, Option<i64>)>> {
    db.sql.all(
        "SELECT created_at, seq, (SELECT seq FROM waiters WHERE seq = first_resumed) AS waiter
         FROM deliveries WHERE seq >= ? AND seq < ? ORDER BY seq LIMIT ?",
        params![seqs.start, seqs.end, count],
    )
}

/// How many among `seqs` still have their content.
pub fn count_kept(db: &Database, seqs: Range<i64>) -> Result<i64> {
    let kept = "SELECT count(*) FROM deliveries WHERE seq >= ? AND seq < ? AND size IS NOT NULL";
    Ok(db.sql.value(kept, params![seqs.start, seqs.end])?.unwrap_or(0))
}

/// What a delivery's id is checked against, and when it arrived.
pub fn nonce_and_arrival(db: &Database, seq: i64) -> Result<Option<(Vec<u8>, i64)>> {
    db.sql.first("SELECT nonce, created_at FROM deliveries WHERE seq = ?", params![seq])
}

/// Those that came to this waiter's own URL, or else to the endpoint's, among the first
/// [`SCAN_ROWS`] of the span. No replay is among them.
pub fn to_url(db: &Database, span: &Span, own_url_of: Option<i64>) -> Result<Vec<i64>> {
    macro_rules! select {
        ($order:literal) => {
            concat!(
                "SELECT seq FROM (SELECT seq, size, replay_of, own_url_of FROM deliveries
                    WHERE seq >= ? AND seq < ? ORDER BY ",
                $order,
                " LIMIT ?)
                 WHERE size IS NOT NULL AND replay_of IS NULL AND own_url_of IS ? LIMIT ?"
            )
        };
    }
    db.sql.column(
        if span.is_newest_first { select!("seq DESC") } else { select!("seq") },
        params![span.seqs.start, span.seqs.end, SCAN_ROWS, own_url_of, span.count],
    )
}

/// For each fate and hour among `seqs`, replays aside: the fate, the last arrival, and the count.
pub fn count_by_hour(db: &Database, seqs: Range<i64>) -> Result<Vec<(String, i64, i64)>> {
    db.sql.all(
        "SELECT outcome, max(created_at), count(*) FROM deliveries
         WHERE seq >= ? AND seq < ? AND replay_of IS NULL GROUP BY outcome, created_at / 3600000",
        params![seqs.start, seqs.end],
    )
}
