//! Finding rows by their place. Rows are in order of time as well as of `seq`, so a time is found
//! by bisection and no table pays for an index on it.

use std::ops::Range;

use super::database::{Database, Table};
use crate::base::error::Result;
use crate::base::limits::{INDEX_ROWS, SCAN_ROWS};
use crate::base::sql::{Param, params};

/// The rows that a page is taken from, and which end of them it starts at.
pub struct Span {
    pub seqs: Range<i64>,
    pub is_newest_first: bool,
    pub count: usize,
}

impl Span {
    /// Its rows from `place` on, in its own direction.
    pub fn left_from(&self, place: Place) -> Range<i64> {
        let Range { start, end } = self.seqs;
        if self.is_newest_first { start..place.seq + 1 } else { place.seq..end }
    }
}

/// Where a row is in its table.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub seq: i64,
    pub created_at: i64,
}

/// The rows that a bounded look at a [`Span`] found.
pub struct Found {
    pub places: Vec<Place>,
    /// Where to go on from. `None`: the span has no more.
    pub rest: Option<Place>,
}

/// The statements that [`listing!`] writes. Each pair is oldest first, then newest first.
pub(super) struct Listing {
    pub count_candidates: &'static str,
    pub by_candidates: [&'static str; 2],
    pub by_scan: [&'static str; 2],
}

/// Lists `$table`'s rows which meet `$condition`. `$candidates` selects row numbers from indexes,
/// for the statuses that few rows have as a rule. Both may use the filters, `?1` and `?2`.
macro_rules! listing {
    ($table:literal, $condition:expr, $candidates:expr) => {
        $crate::endpoint::store::paging::Listing {
            count_candidates: concat!("SELECT count(*) FROM (", $candidates, " LIMIT ?3)"),
            by_candidates: [
                listing!(@among $table, $condition, $candidates, "ASC"),
                listing!(@among $table, $condition, $candidates, "DESC"),
            ],
            by_scan: [
                listing!(@scan $table, $condition, "ASC"),
                listing!(@scan $table, $condition, "DESC"),
            ],
        }
    };
    (@among $table:literal, $condition:expr, $candidates:expr, $order:literal) => {
        concat!(
            "SELECT seq, created_at FROM ", $table, " WHERE seq IN (", $candidates, ")
             AND +seq >= ?3 AND +seq < ?4 AND ", $condition, " ORDER BY seq ", $order, " LIMIT ?5"
        )
    };
    // The inner query yields its rows one by one, in its order, and only while more are wanted.
    (@scan $table:literal, $condition:expr, $order:literal) => {
        concat!(
            "SELECT seq, created_at FROM (
                SELECT seq, created_at, iif(", $condition, ", 1, 0) AS is_wanted FROM ", $table, "
                WHERE seq >= ?3 AND seq < ?4 ORDER BY seq ", $order, " LIMIT ?6)
             WHERE is_wanted LIMIT ?5"
        )
    };
}
pub(super) use listing;

macro_rules! place_in {
    ($table:expr, $rest:literal) => {
        match $table {
            Table::Waiters => concat!("SELECT seq, created_at FROM waiters ", $rest),
            Table::Deliveries => concat!("SELECT seq, created_at FROM deliveries ", $rest),
            Table::Callbacks => concat!("SELECT seq, created_at FROM callbacks ", $rest),
        }
    };
}

/// Runs a [`listing!`]: through its candidates if they hold all that is wanted and are few, and
/// else over [`SCAN_ROWS`] of the table. Each of the `filters` is bound as a JSON array.
pub(super) fn page(
    db: &Database,
    (table, listing): (Table, Listing),
    is_among_candidates: bool,
    span: &Span,
    [first, second]: [&[String]; 2],
) -> Result<Found> {
    let (first, second) = (serde_json::to_string(first)?, serde_json::to_string(second)?);
    let are_few = is_among_candidates
        && db.sql.value(listing.count_candidates, params![first, second, INDEX_ROWS + 1])?
            <= Some(INDEX_ROWS);
    let in_order = |[oldest, newest]: [_; 2]| if span.is_newest_first { newest } else { oldest };
    let (Range { start, end }, count) = (span.seqs.clone(), span.count + 1);
    let rows = if are_few {
        db.sql.all(in_order(listing.by_candidates), params![first, second, start, end, count])?
    } else {
        db.sql
            .all(in_order(listing.by_scan), params![first, second, start, end, count, SCAN_ROWS])?
    };
    let mut places = rows.into_iter().map(|(seq, created_at)| Place { seq, created_at });
    let mut found =
        Found { places: places.by_ref().take(span.count).collect(), rest: places.next() };
    if found.rest.is_none() && !are_few {
        let unscanned = in_order([
            place_in!(table, "WHERE seq >= ? AND seq < ? ORDER BY seq LIMIT 1 OFFSET ?"),
            place_in!(table, "WHERE seq >= ? AND seq < ? ORDER BY seq DESC LIMIT 1 OFFSET ?"),
        ]);
        found.rest = place(db, unscanned, params![start, end, SCAN_ROWS])?;
    }
    Ok(found)
}

fn place(db: &Database, statement: &'static str, params: &[Param]) -> Result<Option<Place>> {
    Ok(db.sql.first(statement, params)?.map(|(seq, created_at)| Place { seq, created_at }))
}

/// The table's newest row.
pub fn last(db: &Database, table: Table) -> Result<Place> {
    Ok(place(db, place_in!(table, "ORDER BY seq DESC LIMIT 1"), &[])?.unwrap_or_default())
}

/// The first row from `seq` on.
pub fn first_from(db: &Database, table: Table, seq: i64) -> Result<Option<Place>> {
    place(db, place_in!(table, "WHERE seq >= ? ORDER BY seq LIMIT 1"), params![seq])
}

/// The last row before `seq`.
pub fn last_before(db: &Database, table: Table, seq: i64) -> Result<Option<Place>> {
    place(db, place_in!(table, "WHERE seq < ? ORDER BY seq DESC LIMIT 1"), params![seq])
}

/// A `seq` that parts the rows created before `time` from the rest. No row comes after `last`.
pub(super) fn first_since(db: &Database, table: Table, last: i64, time: i64) -> Result<i64> {
    let (mut low, mut high) = (0, last + 1);
    while low < high {
        let middle = low.midpoint(high);
        match first_from(db, table, middle)? {
            Some(row) if row.created_at < time => low = row.seq + 1,
            _ => high = middle,
        }
    }
    Ok(low)
}
