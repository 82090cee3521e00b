//! One endpoint's page of a search: its waiters and its deliveries, in one order of time.

use serde_json::value::to_raw_value;

use super::page;
use crate::base::error::Result;
use crate::base::sql::FAR;
use crate::endpoint::ids;
use crate::endpoint::scan::{self, Budget, Scanned, numbering, sightings};
use crate::endpoint::store::deliveries::{self, Delivery};
use crate::endpoint::store::paging::{Place, Span};
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::store::{Table, Tx, callbacks, delivery_status};
use crate::event::search::{Sieve, Term};
use crate::model::api::{Date, RecordType, SearchHit};
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::{Listed, Position, Sought, Start, Window};

pub fn search(tx: &Tx, sought: &Sought, window: Window) -> Result<Vec<Listed>> {
    let (table, mut seqs) = match sought {
        Sought::Text(text) => return by_text(tx, &Term::new(text), window),
        Sought::Waiter(id) | Sought::Url(id) => (Table::Waiters, vec![id.seq]),
        Sought::Delivery(id) => (Table::Deliveries, vec![id.seq]),
        Sought::Callback(id) => served_by(tx, id)?,
    };
    let span = span(tx, table, window)?;
    seqs.retain(|seq| span.seqs.contains(seq));
    seqs.sort_by_key(|seq| if span.is_newest_first { -seq } else { *seq });
    let hits = seqs.into_iter().filter_map(|seq| by_row(tx, table, seq, sought).transpose());
    hits.take(window.count).collect()
}

/// The records that a callback is for.
fn served_by(tx: &Tx, id: &RowRef) -> Result<(Table, Vec<i64>)> {
    Ok(match callbacks::find(tx.db, id.seq)?.filter(|callback| id.has_nonce(&callback.nonce)) {
        Some(callback) if callback.spec.recipient.subscriber().is_some() => {
            (Table::Deliveries, callback.delivery.into_iter().collect())
        }
        Some(callback) => (Table::Waiters, callback.spec.recipient.waiters().to_vec()),
        None => (Table::Waiters, Vec::new()),
    })
}

/// The record in a row, unless it is another than the one that was there when the id was made.
fn by_row(tx: &Tx, table: Table, seq: i64, sought: &Sought) -> Result<Option<Listed>> {
    let named_at = |nonce: &[u8], url_nonce: Option<&[u8]>| match sought {
        Sought::Waiter(id) | Sought::Delivery(id) => id.has_nonce(nonce).then_some("id"),
        Sought::Url(url) => url.has_nonce(url_nonce?).then_some("url"),
        Sought::Callback(_) => Some("callback"),
        Sought::Text(_) => None,
    };
    let hit = if table == Table::Waiters {
        waiters::find(tx.db, seq)?.filter(|it| tx.view.sees(it)).and_then(|it| {
            let at = named_at(&it.nonce, it.url_nonce.as_deref())?;
            Some(waiter_hit(tx, &it, at.into(), String::new()))
        })
    } else {
        deliveries::find(tx.db, seq)?.and_then(|it| {
            Some(delivery_hit(tx, &it, named_at(&it.nonce, None)?.into(), String::new()))
        })
    };
    let Some(hit) = hit.transpose()? else { return Ok(None) };
    let position = position(tx, table, Place { seq, created_at: hit.created_at.0 });
    Ok(Some(Listed { position, item: Some(to_raw_value(&hit)?) }))
}

fn by_text(tx: &Tx, term: &Term, window: Window) -> Result<Vec<Listed>> {
    let sieve = Sieve::all(std::slice::from_ref(term));
    let of_deliveries = span(tx, Table::Deliveries, window)?;
    let deliveries =
        scan::deliveries(tx, &of_deliveries, &sieve, &mut Budget::slice(), |it, view| {
            let seen = sightings::in_delivery(term, it, view);
            seen.map(|seen| delivery_hit(tx, &it.row, seen.at, seen.excerpt)).transpose()
        })?;

    let mut of_waiters = span(tx, Table::Waiters, window)?;
    // The page ends where the deliveries stopped, so what lies beyond would be read in vain.
    if let Some(stop) = deliveries.rest {
        let stop = position(tx, Table::Deliveries, stop);
        let back = if of_waiters.is_newest_first { Start::NewerThan } else { Start::OlderThan };
        let short_of_it = span(tx, Table::Waiters, Window { start: back(stop), ..window })?.seqs;
        let seqs = &mut of_waiters.seqs;
        *seqs = seqs.start.max(short_of_it.start)..seqs.end.min(short_of_it.end);
    }
    let waiters = scan::waiters(tx, &of_waiters, &sieve, &mut Budget::slice(), |it| {
        let seen = sightings::in_waiter(term, it);
        seen.map(|seen| waiter_hit(tx, it, seen.at, seen.excerpt)).transpose()
    })?;

    let listed = |table, scanned: Scanned<_>| page::scanned(scanned, |it| position(tx, table, it));
    let mut entries = listed(Table::Deliveries, deliveries)?;
    entries.extend(listed(Table::Waiters, waiters)?);
    Ok(entries)
}

/// Of a waiter and a delivery with one date, the delivery counts as the newer.
fn position(tx: &Tx, table: Table, Place { seq, created_at }: Place) -> Position {
    Position { created_at, object: tx.state.parsed.object, seq: numbering::of(table, seq) }
}

/// The table's rows beyond the window's start, which may be a record of the other table.
fn span(tx: &Tx, table: Table, window: Window) -> Result<Span> {
    // `before` is what to take from the row that comes after a place between two rows.
    let in_table = |position: Position, before: i64| {
        let seq = match numbering::row(position.seq) {
            _ if position.object != tx.state.parsed.object => position.seq,
            (its_table, seq) if its_table == table => seq,
            _ => {
                let time = position.created_at.saturating_add((table == Table::Waiters).into());
                tx.first_since(table, time)? - before
            }
        };
        Result::Ok(Position { seq, ..position })
    };
    let start = match window.start {
        Start::Newest => Start::Newest,
        Start::OlderThan(position) => Start::OlderThan(in_table(position, 0)?),
        Start::NewerThan(position) => Start::NewerThan(in_table(position, 1)?),
    };
    page::span(tx, table, 0..FAR, Window { start, ..window })
}

fn waiter_hit(tx: &Tx, waiter: &Waiter, at: String, excerpt: String) -> Result<SearchHit> {
    Ok(SearchHit {
        r#type: RecordType::Waiter,
        id: ids::waiter(tx, waiter)?.0,
        endpoint: tx.config().declared_id.clone(),
        at,
        excerpt,
        status: waiter.status.as_str(),
        created_at: Date(waiter.created_at),
    })
}

fn delivery_hit(tx: &Tx, delivery: &Delivery, at: String, excerpt: String) -> Result<SearchHit> {
    Ok(SearchHit {
        r#type: RecordType::Delivery,
        id: ids::delivery(tx, delivery.seq, &delivery.nonce)?.0,
        endpoint: tx.config().declared_id.clone(),
        at,
        excerpt,
        status: delivery_status::of(tx.db, delivery)?.status.as_str(),
        created_at: Date(delivery.created_at),
    })
}
