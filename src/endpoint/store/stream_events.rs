//! The `stream_events` table: the deliveries that each stream has taken, numbered from 1. A row
//! stays as long as its stream, even if its delivery is erased, so no number ever moves.

use super::database::Database;
use crate::base::error::Result;
use crate::base::sql::{FromRow, Row, params};
use crate::model::api::DeliveryId;

/// One place in a stream.
pub struct StreamEvent {
    pub n: i64,
    pub delivery: i64,
    pub delivery_id: DeliveryId,
}

/// How a stream's `waiter.event` callbacks stand. The default is right for any other waiter.
#[derive(Default)]
pub struct EventCallbacks {
    pub count: usize,
    pub any_pending: bool,
    /// When the latest was queued or tried.
    pub updated_at: i64,
    /// The fewest targets that accepted any one event, in a callback that carried it. `None` if
    /// the stream has no event but its result.
    pub fewest_told: Option<usize>,
}

impl FromRow for StreamEvent {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self { n: row.take()?, delivery: row.take()?, delivery_id: DeliveryId(row.take()?) })
    }
}

/// The callbacks of the stream `?1`, each beside its `event`.
macro_rules! its_callbacks {
    () => {
        " FROM stream_events AS event CROSS JOIN json_each(event.callbacks) AS listed
          CROSS JOIN callbacks ON callbacks.seq = listed.value WHERE event.waiter = ?1 "
    };
}

pub fn insert(db: &Database, waiter: i64, event: &StreamEvent, callbacks: &[i64]) -> Result<()> {
    let StreamEvent { n, delivery, delivery_id } = event;
    db.sql.write(
        "INSERT INTO stream_events VALUES (?, ?, ?, ?, ?)",
        params![waiter, n, delivery, delivery_id.0, serde_json::to_string(callbacks)?],
    )
}

pub fn add_callback(db: &Database, waiter: i64, n: i64, callback: i64) -> Result<()> {
    db.sql.write(
        "UPDATE stream_events SET callbacks = json_insert(callbacks, '$[#]', CAST(? AS INTEGER))
         WHERE waiter = ? AND n = ?",
        params![callback, waiter, n],
    )
}

/// Deletes a stream's events and their callbacks, but not their deliveries.
pub fn delete(db: &Database, waiter: i64) -> Result<()> {
    let callbacks =
        concat!("DELETE FROM callbacks WHERE seq IN (SELECT callbacks.seq", its_callbacks!(), ")");
    db.sql.write(callbacks, params![waiter])?;
    db.sql.write("DELETE FROM stream_events WHERE waiter = ?", params![waiter])
}

pub fn after(db: &Database, waiter: i64, n: i64) -> Result<Vec<StreamEvent>> {
    db.sql.all(
        "SELECT n, delivery, delivery_id FROM stream_events WHERE waiter = ? AND n > ? ORDER BY n",
        params![waiter, n],
    )
}

pub fn latest(db: &Database, waiter: i64) -> Result<Option<StreamEvent>> {
    db.sql.first(
        "SELECT n, delivery, delivery_id FROM stream_events WHERE waiter = ? ORDER BY n DESC LIMIT 1",
        params![waiter],
    )
}

/// The latest whose delivery has not been erased.
pub fn latest_stored(db: &Database, waiter: i64) -> Result<Option<StreamEvent>> {
    db.sql.first(
        "SELECT n, delivery, delivery_id FROM stream_events CROSS JOIN deliveries ON seq = delivery
         WHERE waiter = ? ORDER BY n DESC LIMIT 1",
        params![waiter],
    )
}

pub fn count(db: &Database, waiter: i64) -> Result<i64> {
    Ok(latest(db, waiter)?.map_or(0, |event| event.n))
}

/// The delivery's number in this stream, if it has one.
pub fn place_of(db: &Database, waiter: i64, delivery: i64) -> Result<Option<i64>> {
    db.sql.value(
        "SELECT n FROM stream_events INDEXED BY stream_events_by_delivery
         WHERE delivery = ? AND waiter = ?",
        params![delivery, waiter],
    )
}

/// `result` is the delivery that ended the stream, which has no such callback.
pub fn callbacks(db: &Database, waiter: i64, result: Option<i64>) -> Result<EventCallbacks> {
    let found = db.sql.first(
        "SELECT sum(queued), max(is_pending), max(updated_at), min(told) FROM (
            SELECT count(callbacks.seq) AS queued, total(status = 'pending') > 0 AS is_pending,
                coalesce(max(updated_at), 0) AS updated_at,
                count(*) FILTER (WHERE status = 'accepted'
                    AND NOT iif(json_valid(letter), letter, '{}') ->> 'omitEvent') AS told
            FROM stream_events AS event LEFT JOIN json_each(event.callbacks) AS listed
            LEFT JOIN callbacks ON callbacks.seq = listed.value
            WHERE event.waiter = ? AND event.delivery IS NOT ? GROUP BY n)
         HAVING count(*) > 0",
        params![waiter, result],
    )?;
    Ok(found.map_or_else(EventCallbacks::default, |(count, any_pending, updated_at, told)| {
        EventCallbacks { count, any_pending, updated_at, fewest_told: Some(told) }
    }))
}

/// The row numbers of the callbacks whose events have not been erased.
pub fn sendable_callbacks(db: &Database, waiter: i64) -> Result<Vec<i64>> {
    let sendable = concat!(
        "SELECT callbacks.seq",
        its_callbacks!(),
        "AND EXISTS (SELECT 1 FROM deliveries WHERE deliveries.seq = event.delivery)"
    );
    db.sql.column(sendable, params![waiter])
}

/// For each destination, the row number of its first callback that has failed, or else of its first
/// that is pending, which may be waiting for a listener.
pub fn failing_callbacks(db: &Database, waiter: i64, count: usize) -> Result<Vec<i64>> {
    let failing = concat!(
        "SELECT coalesce(min(callbacks.seq) FILTER (WHERE last_error IS NOT NULL), min(callbacks.seq))",
        its_callbacks!(),
        "AND (last_error IS NOT NULL OR +status = 'pending') GROUP BY destination LIMIT ?2"
    );
    db.sql.column(failing, params![waiter, count])
}

/// The deliveries for which a callback was given up or cancelled.
pub fn never_told(db: &Database, waiter: i64) -> Result<Vec<i64>> {
    let never_told = concat!(
        "SELECT DISTINCT event.delivery",
        its_callbacks!(),
        "AND +status IN ('failed', 'cancelled')"
    );
    db.sql.column(never_told, params![waiter])
}
