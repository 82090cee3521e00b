//! Finding the live waiter that would have taken a delivery, but for a path that the event lacks.
//!
//! No waiter is read in order to look. Each of the event's values is tried in the missing path's
//! place, and the match keys that come of that are looked up.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::base::error::Result;
use crate::endpoint::scan::{self, Budget};
use crate::endpoint::store::alerts::{Misplacement, Suspect};
use crate::endpoint::store::paging::Span;
use crate::endpoint::store::shapes::Shape;
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::store::{Tx, unless_unreadable};
use crate::endpoint::waiters::criteria::text_at;
use crate::endpoint::waiters::elsewhere::{self, Name, looks_like_an_id};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::event::EventView;
use crate::event::search::{Places, Sieve, Term};

/// The values of one delivery that are tried.
const VALUES: usize = 1_000;
/// A longer value is hardly what a run waits for, and would be hashed in each key.
const VALUE_BYTES: usize = 256;
/// The waiters that one delivery is held against, since each reads all of the event again.
const WAITERS: usize = 3;

struct Value {
    name: Name,
    text: String,
    is_like_an_id: bool,
}

/// Each value that is read, and each match key that is tried, is taken from `steps_left`.
pub fn by(tx: &Tx, delivery: &WholeDelivery, steps_left: &mut usize) -> Result<Option<Suspect>> {
    let view = delivery.view();
    if !lacks_a_path(&tx.state.shapes, &view) {
        return Ok(None);
    }
    let values = values(&view);
    let keys = tx.state.shapes.iter().flat_map(|shape| keys_to_try(shape, &view, &values));
    let keys: Vec<_> = keys.take(*steps_left).collect();
    *steps_left = steps_left.saturating_sub(keys.len() + values.len());
    if keys.is_empty() {
        return Ok(None);
    }
    for key in waiters::awaited(tx.db, &keys)?.iter().take(WAITERS) {
        let Some(oldest) = waiters::candidates(tx.db, key, 0, 1)?.records.pop() else { continue };
        let judged = waiters::get(tx.db, oldest.waiter.seq);
        let judged = judged.and_then(|waiter| suspect(tx, &waiter, delivery, &view));
        if let Some(suspect) = unless_unreadable(judged)?.flatten() {
            return Ok(Some(suspect));
        }
    }
    Ok(None)
}

/// Whether one of these resumed waiters had an event with this misplacement, and then its own.
pub fn preceded_any(tx: &Tx, resumed: &[i64], misplacement: &Misplacement) -> Result<bool> {
    let mut budget = Budget::slice();
    for seq in resumed {
        if budget.is_spent() {
            break;
        }
        let Some(waiter) = unless_unreadable(waiters::get(tx.db, *seq))? else { continue };
        let Some(value) = waiter.details.expected.get(&misplacement.path) else { continue };
        let sieve = Sieve::all(&[Term::new(value)]);
        let seqs = waiter.details.after_delivery + 1..waiter.delivery.unwrap_or(0);
        let span = Span { seqs, is_newest_first: false, count: 1 };
        let scanned = scan::deliveries(tx, &span, &sieve, &mut budget, |it, view| {
            Ok(suspect(tx, &waiter, it, view)?.filter(|it| it.misplacement == *misplacement))
        })?;
        if !scanned.found.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn lacks_a_path(shapes: &[Shape], view: &EventView) -> bool {
    shapes.iter().flat_map(|shape| &shape.paths).any(|path| text_at(view, path).is_none())
}

fn values(view: &EventView) -> Vec<Value> {
    let all = view.first_values(VALUES, VALUE_BYTES).into_iter();
    all.map(|(at, text)| Value {
        name: Name::of(&at),
        is_like_an_id: looks_like_an_id(&text),
        text,
    })
    .collect()
}

/// One missing path may be anywhere. Any others must still go by their names, as when all of them
/// have the wrong beginning.
fn keys_to_try(shape: &Shape, view: &EventView, values: &[Value]) -> BTreeSet<String> {
    let present: Vec<_> = shape.paths.iter().map(|path| text_at(view, path)).collect();
    let missing = shape.paths.iter().zip(&present).enumerate().filter(|(_, it)| it.1.is_none());
    let missing: Vec<_> = missing.map(|(place, (path, _))| (place, Name::of(path))).collect();
    let guess = |(place, text): (usize, &Option<Cow<str>>)| match text {
        Some(text) => (text.len() <= VALUE_BYTES).then(|| text.to_string()),
        None => {
            let (_, name) = missing.iter().find(|it| it.0 == place)?;
            values.iter().find(|it| it.name.agrees_with(name)).map(|it| it.text.clone())
        }
    };
    let guesses: Vec<_> = present.iter().enumerate().map(guess).collect();
    let has_an_id = guesses.iter().flatten().any(|text| looks_like_an_id(text));
    let mut keys = BTreeSet::new();
    for (place, name) in &missing {
        let may_tell = |it: &&Value| has_an_id || it.is_like_an_id || it.name.agrees_with(name);
        for value in values.iter().filter(may_tell) {
            let texts = guesses.iter().enumerate();
            let texts =
                texts.map(|(n, it)| if n == *place { Some(&value.text) } else { it.as_ref() });
            let Some(texts) = texts.collect::<Option<Vec<_>>>() else { break };
            keys.insert(shape.key(&texts).text());
        }
    }
    keys
}

fn suspect(
    tx: &Tx,
    waiter: &Waiter,
    WholeDelivery { row, .. }: &WholeDelivery,
    view: &EventView,
) -> Result<Option<Suspect>> {
    // An event from before the waiter is as likely to be what started its run.
    let would_take = row.seq > waiter.details.after_delivery
        && waiter.parsed_filter(tx.db)?.is_none_or(|filter| filter.passes(view));
    let expected = &waiter.details.expected;
    let places = Places::new(view, expected.values());
    let moved = would_take.then(|| elsewhere::moved(expected, view, &places)).flatten();
    Ok(moved.and_then(|mut moved| moved.pop_first()).map(|(path, found_at)| Suspect {
        delivery: row.seq,
        arrived_at: row.created_at,
        waiter: waiter.seq,
        misplacement: Misplacement { path, found_at },
    }))
}
