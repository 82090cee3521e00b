//! Keeping a key for each arrival and each shape that lookback has lately been used with.

use std::collections::BTreeMap;
use std::rc::Rc;

use data_encoding::BASE64_NOPAD;

use super::budget::Budget;
use super::skim::Skimmer;
use crate::base::error::Result;
use crate::base::limits::{HOUR_MS, LOOKBACK_SHAPE_IDLE_MS, LOOKBACK_SHAPES};
use crate::base::time::earliest;
use crate::endpoint::ids;
use crate::endpoint::store::deliveries::Delivery;
use crate::endpoint::store::lookback_keys::{self, Coverage, IndexedShape, Key};
use crate::endpoint::store::paging::Span;
use crate::endpoint::store::texts::{self, BLOCK_ROWS};
use crate::endpoint::store::{Tx, unless_unreadable};
use crate::endpoint::waiters::criteria::text_at;
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::event::{EventView, Path};

/// What the index can do for a search.
pub enum Lookup {
    /// Every stored delivery that has the expected values has this key. One that was dropped for
    /// room has it too, if it arrived after `unknown_through`.
    ByKey { key: String, unknown_through: Option<i64> },
    /// The turn ended before the keys reached far enough back.
    NotYet,
    /// Other shapes have every slot, so each delivery has to be read.
    Unindexed,
}

/// A new delivery's keys, to [`insert`] with it. An endpoint that does not look back has none.
pub fn keys_of_arrival(
    tx: &mut Tx,
    delivery: &WholeDelivery,
    view: &EventView,
) -> Result<Vec<Key>> {
    drop_idle_shapes(tx)?;
    keys_of(tx, &tx.state.lookback.shapes, &delivery.row, view)
}

/// Deletes the keys of a delivery that is about to be erased. Left behind, they would say that it
/// had been dropped for room.
pub fn erase(tx: &Tx, seq: i64) -> Result<()> {
    if tx.state.lookback.shapes.is_empty() {
        return Ok(());
    }
    let Some(delivery) = unless_unreadable(WholeDelivery::find(tx, seq))?.flatten() else {
        return Ok(());
    };
    let keys = keys_of(tx, &tx.state.lookback.shapes, &delivery.row, &delivery.view())?;
    keys.iter().try_for_each(|key| lookback_keys::delete(tx.db, key))
}

/// Stops indexing, for an endpoint that is deleted. Its keys mean nothing to a later one.
pub fn forget_all(tx: &mut Tx) -> Result<()> {
    tx.volatile.searches.clear();
    if tx.state.lookback.shapes.is_empty() && tx.state.lookback.forgotten_through.is_none() {
        return Ok(());
    }
    change(tx, |coverage| *coverage = Coverage::default())
}

/// Gives keys to the deliveries from `first` on that lack them, as far as the budget goes.
pub fn prepare(
    tx: &mut Tx,
    expected: &BTreeMap<Path, String>,
    first: i64,
    budget: &mut Budget,
) -> Result<Lookup> {
    drop_idle_shapes(tx)?;
    let is_wanted = |shape: &IndexedShape| shape.paths.iter().eq(expected.keys());
    let known = tx.state.lookback.shapes.iter().find(|it| is_wanted(it)).cloned();
    if known.is_none() && tx.state.lookback.shapes.len() >= LOOKBACK_SHAPES {
        return Ok(Lookup::Unindexed);
    }
    let mut shape = known.clone().unwrap_or_else(|| IndexedShape {
        paths: expected.keys().cloned().collect(),
        added_at: tx.now,
        used_at: tx.now,
        first_delivery: tx.state.last_delivery + 1,
        missed_through: tx.state.counters.evicted_through,
    });
    backfill(tx, &mut shape, first, budget)?;
    let is_saved = |known: IndexedShape| {
        known.first_delivery == shape.first_delivery && tx.now < known.used_at + HOUR_MS
    };
    if !known.is_some_and(is_saved) {
        let used = IndexedShape { used_at: tx.now, ..shape.clone() };
        change(tx, |coverage| {
            coverage.shapes.retain(|it| !is_wanted(it));
            coverage.shapes.push(used);
        })?;
    }
    if shape.first_delivery > first {
        return Ok(Lookup::NotYet);
    }
    Ok(Lookup::ByKey {
        key: key(tx, &shape, &expected.values().collect::<Vec<_>>())?,
        unknown_through: shape.missed_through.max(tx.state.lookback.forgotten_through),
    })
}

/// Works backwards, so that one number says how far it has come, whichever search it was for.
fn backfill(tx: &mut Tx, shape: &mut IndexedShape, first: i64, budget: &mut Budget) -> Result<()> {
    let mut keys = Vec::new();
    let mut skimmer = Skimmer::new(&shape.paths);
    while shape.first_delivery > first && !budget.is_spent() {
        shape.missed_through = tx.state.counters.evicted_through.min(Some(shape.added_at));
        let span =
            Span { seqs: first..shape.first_delivery, is_newest_first: true, count: BLOCK_ROWS };
        let page = lookback_keys::all_deliveries(tx.db, &span)?;
        let block = texts::deliveries(tx.db, &span)?;
        for (candidate, row) in page.iter().zip(block.rows()) {
            if budget.is_spent() {
                return insert(tx, &keys);
            }
            let look = |view: &EventView| key_in(tx, shape, view);
            if let Some(key) = skimmer.read(tx, *candidate, &row, budget, look)?.flatten() {
                keys.push(Key { key: key?, seq: candidate.seq, at: candidate.arrived_at });
            }
            shape.first_delivery = candidate.seq;
        }
        if page.len() < BLOCK_ROWS {
            shape.first_delivery = first;
        }
        budget.pay_for_page(&page);
    }
    insert(tx, &keys)
}

fn keys_of(tx: &Tx, shapes: &[IndexedShape], row: &Delivery, view: &EventView) -> Result<Vec<Key>> {
    if row.own_url_of.is_some() || row.replay_of.is_some() {
        return Ok(Vec::new());
    }
    let keys = shapes.iter().filter_map(|shape| key_in(tx, shape, view));
    keys.map(|key| Ok(Key { key: key?, seq: row.seq, at: row.created_at })).collect()
}

/// `None` if the delivery lacks one of the shape's values.
fn key_in(tx: &Tx, shape: &IndexedShape, view: &EventView) -> Option<Result<String>> {
    let values: Vec<_> =
        shape.paths.iter().map(|path| text_at(view, path)).collect::<Option<_>>()?;
    Some(key(tx, shape, &values))
}

fn key(tx: &Tx, shape: &IndexedShape, values: &[impl serde::Serialize]) -> Result<String> {
    let text = serde_json::to_string(&(&shape.paths, values))?;
    Ok(BASE64_NOPAD.encode(&ids::scoped_key(tx, shape.added_at, &text)))
}

pub fn insert(tx: &mut Tx, keys: &[Key]) -> Result<()> {
    let Some(oldest) = keys.iter().map(|key| key.at).min() else { return Ok(()) };
    lookback_keys::insert(tx.db, keys)?;
    let hour = &mut tx.state.oldest_lookback_hour;
    *hour = earliest([*hour, Some(oldest - oldest % HOUR_MS)]);
    Ok(())
}

/// Done when a key or a slot is wanted, since an idle shape costs nothing until then.
fn drop_idle_shapes(tx: &mut Tx) -> Result<()> {
    let idle_by = tx.now - LOOKBACK_SHAPE_IDLE_MS;
    if tx.state.lookback.shapes.iter().all(|shape| shape.used_at > idle_by) {
        return Ok(());
    }
    change(tx, |coverage| coverage.shapes.retain(|shape| shape.used_at > idle_by))
}

fn change(tx: &mut Tx, edit: impl FnOnce(&mut Coverage)) -> Result<()> {
    edit(Rc::make_mut(&mut tx.state.lookback));
    lookback_keys::save_coverage(tx.db, &tx.state.lookback)
}
