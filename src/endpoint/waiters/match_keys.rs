//! Matching as a look-up. A waiter's sorted paths are its shape, and its match key is a hash of the
//! shape and the values that it expects. A delivery computes one key for each shape and looks them
//! up, so its cost does not follow the number of waiters.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::rc::Rc;

use data_encoding::BASE64_NOPAD;
use sha2::Digest;

use super::criteria::text_at;
use crate::base::error::{Limit, Result};
use crate::endpoint::room::remove;
use crate::endpoint::store::shapes::{self, Shape};
use crate::endpoint::store::{Tx, waiters};
use crate::event::{EventView, Path};

/// 144 bits: no sender can find two events with one key.
const HASH_BYTES: usize = 18;

/// Starts with the shape's id, so that its waiters are one range of the index. The paths are hashed
/// in, since an id passes to another shape while overdue waiters may still carry it.
pub fn key(shape: &Shape, values: &[impl AsRef<str>]) -> String {
    let (mut hasher, mut digits) = (shape.hasher.clone(), itoa::Buffer::new());
    for value in values.iter().map(AsRef::as_ref) {
        [digits.format(value.len()), ":", value].into_iter().for_each(|part| hasher.update(part));
    }
    let mut key = String::with_capacity(2 * HASH_BYTES);
    key.extend([digits.format(shape.id), ":"]);
    BASE64_NOPAD.encode_append(hasher.finalize().split_at(HASH_BYTES).0, &mut key);
    key
}

/// The shape's key for the values that a delivery has at `paths`, which stand in for its own.
pub fn read_at(shape: &Shape, paths: &[Path], view: &EventView) -> Option<String> {
    let values = paths.iter().map(|path| text_at(view, path));
    Some(key(shape, &values.collect::<Option<Vec<_>>>()?))
}

/// A waiter's key. If no live waiter has these paths yet, it takes one of `limit` slots for shapes.
pub fn of_waiter(tx: &mut Tx, expected: &BTreeMap<Path, String>, limit: i64) -> Result<String> {
    let values: Vec<_> = expected.values().collect();
    if let Some(shape) = tx.state.shapes.iter().find(|it| it.paths.iter().eq(expected.keys())) {
        return Ok(key(shape, &values));
    }
    remove::unused_shapes(tx)?;
    if i64::try_from(tx.state.shapes.len()).is_ok_and(|count| count >= limit) {
        return Err(Limit::Shapes.error(format!(
            "This endpoint's live waiters already use {limit} distinct sets of match paths. \
             Reuse one, or raise WEBHOOK_WAITER_MAX_SHAPES."
        )));
    }
    let shape = shapes::insert(tx.db, expected.keys().cloned().collect())?;
    let key = key(&shape, &values);
    Rc::make_mut(&mut tx.state.shapes).push(shape);
    Ok(key)
}

/// The delivery's keys that are worth following.
pub fn of_delivery(tx: &Tx, view: &EventView) -> Result<Vec<String>> {
    // Shapes have most of their paths in common.
    let mut texts: Vec<(&Path, Option<Cow<str>>)> = Vec::new();
    let mut keys = Vec::with_capacity(tx.state.shapes.len());
    for shape in tx.state.shapes.iter() {
        let values = shape.paths.iter().map(|path| {
            let known = texts.iter().find(|(it, _)| *it == path).map(|(_, text)| text.clone());
            known.unwrap_or_else(|| {
                let text = text_at(view, path);
                texts.push((path, text.clone()));
                text
            })
        });
        keys.extend(values.collect::<Option<Vec<_>>>().map(|values| key(shape, &values)));
    }
    waiters::worth_following(tx.db, keys, tx.state.counters.waiting)
}
