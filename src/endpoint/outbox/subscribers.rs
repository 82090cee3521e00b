//! A subscriber's callbacks follow it: to its new target, or to their end if it is removed.
//!
//! A change starts a pass over the pending and failed callbacks, in slices. Each callback is also
//! checked before it is leased, so none goes to an old target while the pass is on its way.
//! Deleting the endpoint is no such change: what its subscribers are owed still goes.

use super::cancel;
use crate::base::error::Result;
use crate::endpoint::sealing;
use crate::endpoint::store::callbacks::{self, Callback, CallbackSpec};
use crate::endpoint::store::config::Config;
use crate::endpoint::store::{Tx, unless_unreadable};
use crate::model::messages::endpoint::CallbackFilter;
use crate::model::status::CallbackStatus;
use crate::model::target::Target;

/// Notes when each subscriber of a config that is about to be saved joined, and says whether any of
/// the present ones loses its target.
pub fn compare(tx: &Tx, next: &mut Config) -> bool {
    let present = tx.config();
    let joined = next.definition.subscribers.iter().filter_map(|subscriber| {
        let from = match target_of(present, &subscriber.id) {
            Some(_) => *present.subscribed_from.get(&subscriber.id)?,
            None => tx.state.last_delivery + 1,
        };
        Some((subscriber.id.clone(), from))
    });
    next.subscribed_from = joined.collect();
    present.definition.subscribers.iter().any(|it| target_of(next, &it.id) != Some(&it.target))
}

/// Starts the pass, from the beginning if one was under way, and does its first slice.
pub fn start_following(tx: &mut Tx) -> Result<()> {
    tx.state.counters.unfollowed = Some((0, tx.state.last_callback + 1));
    continue_following(tx)
}

/// One slice of the pass, if one is under way.
pub fn continue_following(tx: &mut Tx) -> Result<()> {
    let Some((start, end)) = tx.state.counters.unfollowed else { return Ok(()) };
    let (seqs, left) = callbacks::slice(tx.db, start..end, &CallbackFilter::default())?;
    for seq in seqs {
        if let Some(callback) = unless_unreadable(callbacks::find(tx.db, seq))?.flatten() {
            follow(tx, &callback)?;
        }
    }
    tx.state.counters.unfollowed = left.map(|left| (left.start, left.end));
    Ok(())
}

/// The target that a callback's subscriber has now, which is `None` if it was removed. The outer
/// `None` is for a callback that has no subscriber to follow.
fn present_target<'a>(
    tx: &Tx,
    config: &'a Config,
    callback: &Callback,
) -> Option<Option<&'a Target>> {
    let (id, delivery) = (callback.spec.recipient.subscriber()?, callback.delivery?);
    let has_subscribers = config.exists() || tx.state.counters.unfollowed.is_some();
    let had_joined = config.subscribed_from.get(id).is_none_or(|from| delivery >= *from);
    (has_subscribers && delivery >= config.first_delivery)
        .then(|| target_of(config, id).filter(|_| had_joined))
}

/// Those of the `seqs` that would be cancelled before they were sent, as their subscriber is gone.
pub(super) fn orphaned(tx: &Tx, seqs: &[i64]) -> Result<Vec<i64>> {
    let mut orphaned = Vec::new();
    for seq in seqs {
        let callback = unless_unreadable(callbacks::find(tx.db, *seq))?.flatten();
        if callback.is_some_and(|it| present_target(tx, tx.config(), &it) == Some(None)) {
            orphaned.push(*seq);
        }
    }
    Ok(orphaned)
}

/// Moves or cancels a callback whose subscriber no longer has its target, and says whether it did.
pub(super) fn follow(tx: &mut Tx, callback: &Callback) -> Result<bool> {
    let parsed = tx.parsed_config();
    let Some(target) = present_target(tx, &parsed.config, callback) else { return Ok(false) };
    match target {
        Some(target) if is_same(tx, target, &callback.spec.target) => return Ok(false),
        Some(target) => {
            let spec = CallbackSpec { target: target.clone(), ..callback.spec.clone() };
            callbacks::retarget(tx.db, callback.seq, &spec, tx.now)?;
            if callback.status == CallbackStatus::Pending {
                // The old one too, which may be left with nothing to wait for.
                tx.state.note_due(&callback.destination, tx.now);
                tx.state.note_due(&target.destination(), tx.now);
            }
        }
        None => cancel::end(tx, &[callback.seq], "Cancelled, since its subscriber was removed")?,
    }
    Ok(true)
}

/// One URL has two stored forms while 0.1.0's are being sealed.
fn is_same(tx: &Tx, one: &Target, other: &Target) -> bool {
    one == other || sealing::open(tx, one).is_ok_and(|one| sealing::open(tx, other) == Ok(one))
}

fn target_of<'a>(config: &'a Config, subscriber: &str) -> Option<&'a Target> {
    config.definition.subscribers.iter().find(|it| it.id == subscriber).map(|it| &it.target)
}
