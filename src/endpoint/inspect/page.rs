//! One endpoint's page of a list, in the one order that all endpoints share.

use std::ops::Range;

use serde::Serialize;
use serde_json::value::to_raw_value;

use crate::base::error::{Error, Result};
use crate::base::limits::SLICE_ROWS;
use crate::base::sql::FAR;
use crate::endpoint::scan::Scanned;
use crate::endpoint::store::paging::{Found, Place, Span};
use crate::endpoint::store::{Table, Tx, unless_unreadable};
use crate::model::messages::endpoint::{Listed, Position, Start, Window};

/// The part of `seqs` that lies beyond the window's start.
pub fn span(tx: &Tx, table: Table, seqs: Range<i64>, window: Window) -> Result<Span> {
    let (is_newest_first, beyond) = match window.start {
        Start::Newest => (true, 0..FAR),
        Start::OlderThan(position) => (true, 0..rows_at(tx, table, position)?.start),
        Start::NewerThan(position) => (false, rows_at(tx, table, position)?.end..FAR),
    };
    let recent = window.since.map_or(Ok(0), |since| tx.first_since(table, since))?;
    let seqs = seqs.start.max(beyond.start).max(recent).max(tx.view.first(table))
        ..seqs.end.min(beyond.end);
    Ok(Span { seqs, is_newest_first, count: window.count })
}

/// Where a position falls among our rows: on one, or between two if it is another endpoint's.
fn rows_at(tx: &Tx, table: Table, position: Position) -> Result<Range<i64>> {
    let object = tx.state.parsed.object;
    if position.object == object {
        return Ok(position.seq..position.seq.saturating_add(1));
    }
    // Within one millisecond, the order is that of the objects' names.
    let time = position.created_at.saturating_add((object < position.object).into());
    tx.first_since(table, time).map(|seq| seq..seq)
}

/// What a list makes of one row.
pub struct Row<T> {
    /// `None` if it is not wanted after all.
    pub item: Option<T>,
    /// How many ordinary rows it was the work of.
    pub weight: usize,
}

/// Each row as `show` gives it, leaving out any that it withholds or that cannot be read.
pub fn listed<T: Serialize>(
    tx: &Tx,
    found: Found,
    window: Window,
    show: impl Fn(i64) -> Result<Option<T>>,
) -> Result<Vec<Listed>> {
    sifted(tx, found, window, |seq| Ok(Row { item: show(seq)?, weight: 1 }))
}

/// The rows that `sift` wants, from a slice of work. If that neither fills the window nor reaches
/// the end, the last entry says where it stopped.
pub fn sifted<T: Serialize>(
    tx: &Tx,
    Found { places, mut rest }: Found,
    window: Window,
    sift: impl Fn(i64) -> Result<Row<T>>,
) -> Result<Vec<Listed>> {
    let object = tx.state.parsed.object;
    let position = |Place { seq, created_at }| Position { created_at, object, seq };
    let entry = |place, item| Listed { position: position(place), item };
    let (mut listed, mut work) = (Vec::new(), 0);
    for place in places {
        let is_full = listed.len() == window.count || window.is_filled_before(position(place));
        if is_full || work >= SLICE_ROWS {
            rest = Some(place);
            break;
        }
        let Some(Row { item, weight }) = unless_unreadable(sift(place.seq))? else { continue };
        work += weight;
        if let Some(item) = item {
            listed.push(entry(place, Some(to_raw_value(&item)?)));
        }
    }
    if let Some(rest) = rest.filter(|_| listed.len() < window.count) {
        if !window.may_stop_short {
            return Err(Error::unavailable(
                "A deploy is under way, and this list is too long to search",
            ));
        }
        listed.push(entry(rest, None));
    }
    Ok(listed)
}

/// What a scan found and, if it stopped short, where.
pub fn scanned<T: Serialize>(
    Scanned { found, rest, .. }: Scanned<T>,
    position: impl Fn(Place) -> Position,
) -> Result<Vec<Listed>> {
    let items = found.into_iter().map(|(place, item)| Ok((place, Some(to_raw_value(&item)?))));
    let entries = items.chain(rest.map(|place| Ok((place, None))));
    entries.map(|it| it.map(|(place, item)| Listed { position: position(place), item })).collect()
}
