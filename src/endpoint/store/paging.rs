//! Finding rows by their place. Rows are in order of time as well as of `seq`, so a time is found
//! by bisection and no table pays for an index on it.

use std::ops::Range;

use super::database::{Database, Table};
use crate::base::error::Result;
use crate::base::sql::{Param, params};

/// The rows that a page is taken from, and which end of them it starts at.
pub struct Span {
    pub seqs: Range<i64>,
    pub is_newest_first: bool,
    pub count: usize,
}

/// Where a row is in its table.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub seq: i64,
    pub created_at: i64,
}

/// The statements, oldest first and newest first, that list `$table`'s rows which meet
/// `$condition`. Its parameters start at `?4`.
macro_rules! listing {
    ($table:literal, $condition:expr) => {
        [listing!($table, $condition, "ASC"), listing!($table, $condition, "DESC")]
    };
    ($table:literal, $condition:expr, $order:literal) => {
        concat!(
            "SELECT seq, created_at FROM ",
            $table,
            " WHERE seq >= ?1 AND seq < ?2 AND ",
            $condition,
            " ORDER BY seq ",
            $order,
            " LIMIT ?3"
        )
    };
}
pub(super) use listing;

/// Runs a [`listing!`]. Each of the `filters` is bound as a JSON array.
pub(super) fn page(
    db: &Database,
    [oldest_first, newest_first]: [&'static str; 2],
    span: &Span,
    filters: &[&[String]],
) -> Result<Vec<Place>> {
    let filters =
        filters.iter().map(serde_json::to_string).collect::<serde_json::Result<Vec<_>>>()?;
    let mut bound = params![span.seqs.start, span.seqs.end, span.count].to_vec();
    bound.extend(filters.iter().map(|filter| Param::Text(filter)));
    let rows =
        db.sql.all(if span.is_newest_first { newest_first } else { oldest_first }, &bound)?;
    Ok(rows.into_iter().map(|(seq, created_at)| Place { seq, created_at }).collect())
}

macro_rules! place_in {
    ($table:expr, $rest:literal) => {
        match $table {
            Table::Waiters => concat!("SELECT seq, created_at FROM waiters ", $rest),
            Table::Deliveries => concat!("SELECT seq, created_at FROM deliveries ", $rest),
            Table::Callbacks => concat!("SELECT seq, created_at FROM callbacks ", $rest),
        }
    };
}

fn place(db: &Database, statement: &'static str, params: &[Param]) -> Result<Option<Place>> {
    Ok(db.sql.first(statement, params)?.map(|(seq, created_at)| Place { seq, created_at }))
}

/// The table's newest row.
pub(super) fn last(db: &Database, table: Table) -> Result<Place> {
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
