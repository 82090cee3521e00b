//! A delivery's status. It is read from the callbacks, and never stored.

use super::database::Database;
use super::paging::{self, Place, Span, listing};
use crate::base::error::{Error, Result};
use crate::base::sql::params;
use crate::model::status::DeliveryStatus;

macro_rules! status {
    () => {
        "(CASE WHEN outcome != 'routed' THEN outcome
            WHEN seq IN (SELECT delivery FROM callbacks INDEXED BY pending_callbacks WHERE status = 'pending')
                THEN iif(matched > 0, 'processing', 'pending')
            WHEN never_told > 0 THEN 'failed'
            WHEN seq IN (SELECT delivery FROM callbacks INDEXED BY failed_callbacks WHERE status = 'failed')
                THEN 'failed'
            ELSE 'succeeded' END)"
    };
}

macro_rules! has_status {
    () => {
        concat!(
            "size IS NOT NULL AND (?4 = '[]' OR ",
            status!(),
            " IN (SELECT value FROM json_each(?4)))"
        )
    };
}

/// Few deliveries have these, so a list of them starts from the callbacks and scans no other.
const RARE: [DeliveryStatus; 3] =
    [DeliveryStatus::Pending, DeliveryStatus::Processing, DeliveryStatus::Failed];

/// The waiters of one delivery that have yet to be told of it.
pub struct Untold {
    pub waiters: i64,
    /// Those among them for which a callback was given up.
    pub failed: i64,
    pub an_error: Option<String>,
}

pub fn of(db: &Database, delivery: i64) -> Result<DeliveryStatus> {
    let status = concat!("SELECT ", status!(), " FROM deliveries WHERE seq = ?");
    db.sql.value(status, params![delivery])?.ok_or_else(|| Error::not_found("delivery"))
}

/// The deliveries with any of the `statuses`, or all if there are none.
pub fn page(db: &Database, span: &Span, statuses: &[String]) -> Result<Vec<Place>> {
    let is_rare = |status: &String| RARE.iter().any(|rare| rare.as_str() == status);
    let listing = if !statuses.is_empty() && statuses.iter().all(is_rare) {
        listing!(
            "deliveries",
            concat!(
                "seq IN (SELECT delivery FROM callbacks INDEXED BY pending_callbacks WHERE status = 'pending'
                    UNION ALL SELECT delivery FROM callbacks INDEXED BY failed_callbacks WHERE status = 'failed'
                    UNION ALL SELECT seq FROM deliveries INDEXED BY deliveries_never_told WHERE never_told > 0)
                 AND ",
                has_status!()
            )
        )
    } else {
        listing!("deliveries", has_status!())
    };
    paging::page(db, listing, span, &[statuses])
}

/// A waiter is told once every callback is accepted, and has failed if any callback did.
pub fn untold(db: &Database, delivery: i64) -> Result<Untold> {
    let counts = db.sql.first(
        "SELECT count(*), coalesce(sum(has_failed), 0), max(error) FROM (
            SELECT max(callbacks.status = 'failed') AS has_failed, max(last_error) AS error
            FROM waiters, json_each(iif(json_valid(targets), targets, '[]')) AS attachment
            JOIN callbacks ON callbacks.seq = json_extract(attachment.value, '$.callback')
            WHERE waiters.delivery = ? AND callbacks.status != 'accepted' GROUP BY waiters.seq)",
        params![delivery],
    )?;
    let (waiters, failed, an_error): (i64, i64, _) = counts.unwrap_or_default();
    let erased = "SELECT never_told FROM deliveries WHERE seq = ?";
    let erased: i64 = db.sql.value(erased, params![delivery])?.unwrap_or(0);
    Ok(Untold { waiters: waiters + erased, failed: failed + erased, an_error })
}
