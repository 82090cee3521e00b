//! Paging. Rows are in order of time as well as of `seq`, so a time is found by bisection and no
//! table pays for an index on it.

use std::ops::Range;

use super::Tx;
use crate::base::error::Result;
use crate::base::sql::{FAR, FromValue, Param, params};
use crate::model::messages::endpoint::{Listed, Position, RawJson, Start, Window};

#[derive(Clone, Copy)]
pub enum Table {
    Waiters,
    Deliveries,
    Callbacks,
}

impl Table {
    /// Selects the first row from a given `seq` on.
    fn row_from(self) -> &'static str {
        match self {
            Self::Waiters => {
                "SELECT seq, created_at FROM waiters WHERE seq >= ? ORDER BY seq LIMIT 1"
            }
            Self::Deliveries => {
                "SELECT seq, created_at FROM deliveries WHERE seq >= ? ORDER BY seq LIMIT 1"
            }
            Self::Callbacks => {
                "SELECT seq, created_at FROM callbacks WHERE seq >= ? ORDER BY seq LIMIT 1"
            }
        }
    }
}

pub struct Listing {
    pub table: Table,
    pub newest_first: &'static str,
    pub oldest_first: &'static str,
}

/// A list of `$table`'s rows that meet `$condition`, whose parameters start at `?4`.
macro_rules! listing {
    ($table:ident, $status:expr, $condition:expr) => {
        $crate::endpoint::listing::Listing {
            table: $crate::endpoint::listing::Table::$table,
            newest_first: listing!(@ $table, $status, $condition, "DESC"),
            oldest_first: listing!(@ $table, $status, $condition, "ASC"),
        }
    };
    (@ $table:ident, $status:expr, $condition:expr, $order:literal) => {
        concat!(
            "SELECT seq, created_at, ", $status, " FROM ", stringify!($table),
            " WHERE seq >= ?1 AND seq < ?2 AND ", $condition, " ORDER BY seq ", $order, " LIMIT ?3"
        )
    };
}
pub(super) use listing;

impl Tx<'_> {
    /// A `seq` that parts the rows created before `time` from the rest.
    pub(super) fn first_since(&self, table: Table, time: i64) -> Result<i64> {
        let last = match table {
            Table::Waiters => self.state.counters.last_waiter,
            Table::Deliveries => self.state.last_delivery,
            Table::Callbacks => self.state.last_callback,
        };
        let (mut low, mut high) = (0, last + 1);
        while low < high {
            let middle = low.midpoint(high);
            match self.db.first::<(i64, i64)>(table.row_from(), params![middle])? {
                Some((seq, created_at)) if created_at < time => low = seq + 1,
                _ => high = middle,
            }
        }
        Ok(low)
    }

    /// The rows within `seqs` that are nearest to the window's start, each shown by `view`.
    pub(super) fn list<Status: FromValue>(
        &self,
        listing: &Listing,
        seqs: Range<i64>,
        filters: &[String],
        window: Window,
        view: impl Fn(i64, Status) -> Result<RawJson>,
    ) -> Result<Vec<Listed>> {
        let (statement, beyond) = match window.start {
            Start::Newest => (listing.newest_first, 0..FAR),
            Start::OlderThan(position) => {
                (listing.newest_first, 0..self.rows_at(listing.table, position)?.start)
            }
            Start::NewerThan(position) => {
                (listing.oldest_first, self.rows_at(listing.table, position)?.end..FAR)
            }
        };
        let (from, to) = (seqs.start.max(beyond.start), seqs.end.min(beyond.end));
        let mut bound = params![from, to, window.count].to_vec();
        bound.extend(filters.iter().map(|filter| Param::Text(filter)));
        let rows = self.db.all(statement, &bound)?.into_iter().map(|(seq, created_at, status)| {
            let position = Position { created_at, object: self.state.setup.object, seq };
            Ok(Listed { position, item: view(seq, status)? })
        });
        rows.collect()
    }

    /// Where a position falls among our rows: on one, or between two if it is another endpoint's.
    fn rows_at(&self, table: Table, position: Position) -> Result<Range<i64>> {
        let object = self.state.setup.object;
        if position.object == object {
            return Ok(position.seq..position.seq.saturating_add(1));
        }
        // Within one millisecond, the order is that of the objects' names.
        let time = position.created_at.saturating_add((object < position.object).into());
        self.first_since(table, time).map(|seq| seq..seq)
    }
}
