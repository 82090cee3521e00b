//! A delivery's status. It is read from its own callbacks, and never stored.

use super::callback_counts;
use super::database::{Database, Table};
use super::deliveries::{Delivery, Fate};
use super::first_resumed::resumed_waiters;
use super::paging::{self, Found, Span, listing};
use crate::base::error::Result;
use crate::base::sql::params;
use crate::model::status::DeliveryStatus;

/// Past this many waiters, it is worth finding out whether the backlog is the shorter to read.
const MANY_WAITERS: i64 = 100;

/// How far a delivery has got.
pub struct Progress {
    pub status: DeliveryStatus,
    pub untold: Untold,
    /// The waiters or callbacks that were read to find out.
    pub rows_read: i64,
}

/// The waiters of one delivery that have yet to be told of it.
#[derive(Default)]
pub struct Untold {
    pub waiters: i64,
    /// Those among them for which a callback was given up or cancelled.
    pub failed: i64,
    pub an_error: Option<String>,
    /// Those among them for which a callback is pending.
    pub pending: i64,
}

impl Progress {
    /// Whether a pending callback carries the delivery.
    pub fn is_open(&self) -> bool {
        matches!(self.status, DeliveryStatus::Pending | DeliveryStatus::Processing)
    }
}

pub fn of(db: &Database, delivery: &Delivery) -> Result<Progress> {
    let (untold, rows_read) = untold(db, delivery)?;
    let subscribers = delivery.details.callbacks();
    let (any_pending, any_failed) = any_pending_and_failed(db, &subscribers)?;
    let status = match delivery.fate {
        Fate::Unmatched => DeliveryStatus::Unmatched,
        Fate::Filtered => DeliveryStatus::Filtered,
        Fate::Routed if any_pending || untold.pending > 0 => match delivery.matched {
            0 => DeliveryStatus::Pending,
            _ => DeliveryStatus::Processing,
        },
        Fate::Routed if any_failed || untold.failed > 0 => DeliveryStatus::Failed,
        Fate::Routed => DeliveryStatus::Succeeded,
    };
    Ok(Progress { status, untold, rows_read: rows_read + subscribers.len() as i64 })
}

fn any_pending_and_failed(db: &Database, callbacks: &[i64]) -> Result<(bool, bool)> {
    if callbacks.is_empty() {
        return Ok((false, false));
    }
    let any = db.sql.first(
        "SELECT total(status = 'pending') > 0, total(status IN ('failed', 'cancelled')) > 0
         FROM json_each(?) CROSS JOIN callbacks ON seq = value",
        params![serde_json::to_string(callbacks)?],
    )?;
    Ok(any.unwrap_or_default())
}

/// A waiter is told once every callback is accepted, and has failed if any callback did.
fn untold(db: &Database, delivery: &Delivery) -> Result<(Untold, i64)> {
    macro_rules! by_waiter {
        ($($callbacks:expr),+) => {
            concat!(
                "SELECT count(*), total(has_failed), max(error), total(is_pending) FROM (
                    SELECT max(callbacks.status IN ('failed', 'cancelled')) AS has_failed,
                        max(last_error) AS error, max(callbacks.status = 'pending') AS is_pending ",
                $($callbacks,)+
                ")"
            )
        };
    }
    let Delivery { seq, matched, .. } = *delivery;
    if matched == 0 {
        return Ok((Untold::default(), 0));
    }
    let backlog = (matched > MANY_WAITERS).then(|| callback_counts::indexed(db, matched));
    let backlog =
        backlog.transpose()?.map(|(pending, failed, cancelled)| pending + failed + cancelled);
    let backlog = backlog.filter(|backlog| *backlog < matched);
    let statement = match backlog {
        Some(_) => by_waiter!(
            "FROM callbacks CROSS JOIN
                json_each(iif(json_valid(letter), letter, '{}'), '$.subject.waiters.waiters') AS waiter
             WHERE delivery = ? AND seq IN (
                SELECT seq FROM callbacks INDEXED BY pending_callbacks WHERE status = 'pending'
                UNION ALL SELECT seq FROM callbacks INDEXED BY failed_callbacks WHERE status = 'failed'
                UNION ALL SELECT seq FROM cancelled_callbacks)
             GROUP BY waiter.value"
        ),
        None => by_waiter!(
            "FROM (SELECT seq AS waiter, json_extract(value, '$.callback') AS callback FROM (",
            resumed_waiters!("seq, targets", ""),
            "), json_each(iif(json_valid(targets), targets, '[]'))
                UNION ALL
                SELECT waiter, value FROM stream_events, json_each(callbacks) WHERE delivery = ?1)
             CROSS JOIN callbacks ON callbacks.seq = callback
             WHERE callbacks.status != 'accepted' GROUP BY waiter"
        ),
    };
    let (waiters, failed, an_error, pending): (i64, i64, _, _) =
        db.sql.first(statement, params![seq])?.unwrap_or_default();
    let gone = "SELECT never_told FROM deliveries WHERE seq = ?";
    let gone: i64 = db.sql.value(gone, params![seq])?.unwrap_or(0);
    let untold = Untold { waiters: waiters + gone, failed: failed + gone, an_error, pending };
    Ok((untold, backlog.unwrap_or(matched)))
}

/// The deliveries that may have any of the `statuses`, or all if there are none. Only [`of`] tells
/// the routed ones apart.
pub fn candidates(db: &Database, span: &Span, statuses: &[String]) -> Result<Found> {
    let listing = listing!(
        "deliveries",
        "size IS NOT NULL AND (?2 = '[]' OR outcome IN (SELECT value FROM json_each(?2)))",
        "SELECT delivery FROM callbacks INDEXED BY pending_callbacks
         WHERE (instr(?1, 'pending') OR instr(?1, 'processing')) AND status = 'pending'
         UNION ALL SELECT delivery FROM callbacks INDEXED BY failed_callbacks
         WHERE instr(?1, 'failed') AND status = 'failed'
         UNION ALL SELECT delivery FROM cancelled_callbacks CROSS JOIN callbacks USING (seq)
         WHERE instr(?1, 'failed')
         UNION ALL SELECT seq FROM deliveries INDEXED BY deliveries_never_told
         WHERE instr(?1, 'failed') AND never_told > 0"
    );
    let fate = |status: &String| status.parse().unwrap_or(Fate::Routed).as_str().to_owned();
    let fates: Vec<_> = statuses.iter().map(fate).collect();
    let needs_attention = |status: &String| {
        use DeliveryStatus::{Failed, Pending, Processing};
        matches!(status.parse(), Ok(Pending | Processing | Failed))
    };
    let all_need_attention = !statuses.is_empty() && statuses.iter().all(needs_attention);
    paging::page(db, (Table::Deliveries, listing), all_need_attention, span, [statuses, &fates])
}
