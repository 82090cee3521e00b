//! Matching as a look-up. A waiter's sorted paths are its shape, and its match key is a hash of the
//! shape and the values that it expects. A delivery computes one key for each shape and looks them
//! up, so its cost does not follow the number of waiters.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::rc::Rc;

use super::criteria::text_at;
use crate::base::error::{Limit, Result};
use crate::endpoint::room::remove;
use crate::endpoint::store::shapes::{self, Shape};
use crate::endpoint::store::{Tx, waiters};
use crate::event::{EventView, Path};

/// The shape's key for the values that a delivery has at `paths`, which stand in for its own.
pub fn read_at(shape: &Shape, paths: &[Path], view: &EventView) -> Option<String> {
    let values = paths.iter().map(|path| text_at(view, path));
    Some(shape.key(values.collect::<Option<Vec<_>>>()?).text())
}

/// A waiter's key. If no live waiter has these paths yet, it takes one of `limit` slots for shapes.
pub fn of_waiter(tx: &mut Tx, expected: &BTreeMap<Path, String>, limit: i64) -> Result<String> {
    if let Some(shape) = tx.state.shapes.iter().find(|it| it.paths.iter().eq(expected.keys())) {
        return Ok(shape.key(expected.values()).text());
    }
    remove::unused_shapes(tx)?;
    if i64::try_from(tx.state.shapes.len()).is_ok_and(|count| count >= limit) {
        return Err(Limit::Shapes.error(format!(
            "This endpoint's live waiters already use {limit} distinct sets of match paths. \
             Reuse one, or raise WEBHOOK_WAITER_MAX_SHAPES."
        )));
    }
    let shape = shapes::insert(tx.db, expected.keys().cloned().collect())?;
    let key = shape.key(expected.values()).text();
    Rc::make_mut(&mut tx.state.shapes).push(shape);
    Ok(key)
}

/// The delivery's keys that are worth following.
pub fn of_delivery(tx: &Tx, view: &EventView) -> Result<Vec<String>> {
    // Shapes have most of their paths in common.
    let mut texts: Vec<(u64, &Path, Option<Cow<str>>)> = Vec::new();
    let mut text_of = |(mark, path): (&u64, _)| {
        let known = texts.iter().find(|it| (it.0, it.1) == (*mark, path)).map(|it| it.2.clone());
        known.unwrap_or_else(|| {
            let text = text_at(view, path);
            texts.push((*mark, path, text.clone()));
            text
        })
    };
    let (mut keys, mut values) = (Vec::with_capacity(tx.state.shapes.len()), Vec::new());
    for shape in tx.state.shapes.iter() {
        values.clear();
        values.extend(shape.path_marks.iter().zip(&shape.paths).map_while(&mut text_of));
        keys.extend((values.len() == shape.paths.len()).then(|| shape.key(&values)));
    }
    waiters::worth_following(tx.db, keys, tx.state.counters.waiting)
}
