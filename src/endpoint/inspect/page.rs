//! One endpoint's page of a list, in the one order that all endpoints share.

use std::ops::Range;

use serde::Serialize;
use serde_json::value::to_raw_value;

use crate::base::error::Result;
use crate::base::sql::FAR;
use crate::endpoint::store::paging::{Place, Span};
use crate::endpoint::store::{Table, Tx, unless_unreadable};
use crate::model::messages::endpoint::{Listed, Position, Start, Window};

/// The part of `seqs` that lies beyond the window's start.
pub fn span(tx: &Tx, table: Table, seqs: Range<i64>, window: Window) -> Result<Span> {
    let (is_newest_first, beyond) = match window.start {
        Start::Newest => (true, 0..FAR),
        Start::OlderThan(position) => (true, 0..rows_at(tx, table, position)?.start),
        Start::NewerThan(position) => (false, rows_at(tx, table, position)?.end..FAR),
    };
    let seqs = seqs.start.max(beyond.start)..seqs.end.min(beyond.end);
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

/// Each row as `show` gives it, leaving out any that cannot be read.
pub fn listed<T: Serialize>(
    tx: &Tx,
    places: Vec<Place>,
    show: impl Fn(i64) -> Result<T>,
) -> Result<Vec<Listed>> {
    let mut listed = Vec::new();
    for Place { seq, created_at } in places {
        let Some(item) = unless_unreadable(show(seq))? else { continue };
        let position = Position { created_at, object: tx.state.parsed.object, seq };
        listed.push(Listed { position, item: to_raw_value(&item)? });
    }
    Ok(listed)
}
