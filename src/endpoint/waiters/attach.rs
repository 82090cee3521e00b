//! Giving a waiter another target.

use super::settle::Settlement;
use super::take;
use crate::base::error::{Code, Error, Result};
use crate::base::limits::TARGETS;
use crate::endpoint::sealing;
use crate::endpoint::store::Tx;
use crate::endpoint::store::waiters::{self, Attachment, Waiter};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::model::target::Target;

/// Adds a target that the waiter lacks, and calls it now if the waiter has ended, or is a stream
/// that has events.
pub fn attach(tx: &mut Tx, waiter: &mut Waiter, target: Target) -> Result<()> {
    if waiter.targets.iter().any(|attached| is_same(tx, attached, &target)) {
        return Ok(());
    }
    if waiter.targets.len() >= TARGETS {
        let problem = format!("resume: a waiter takes up to {TARGETS} targets.");
        return Err(Code::TooManyTargets.error(problem));
    }
    let target = sealing::admit(tx, target)?;
    let callback = (!waiter.is_waiting()).then(|| call_late(tx, waiter, &target)).transpose()?;
    if waiter.is_waiting() && waiter.stream.is_some() && !target.takes_one_call() {
        take::call_for_latest(tx, waiter.seq, &target)?;
    }
    waiter.targets.push(Attachment { callback, ..tx.view.attachment(target) });
    waiters::save_targets(tx.db, waiter)
}

/// As [`attach`], but on a live waiter the new target takes the place of the `old` one. It is not
/// called for a stream's earlier events: a run that replaces its target each time it is woken would
/// never sleep.
pub fn replace(tx: &mut Tx, waiter: &mut Waiter, old: &Target, new: Target) -> Result<()> {
    let may_replace = waiter.is_waiting() && !waiter.targets.iter().any(|it| is_same(tx, it, &new));
    let Some(replaced) = waiter.targets.iter_mut().find(|it| may_replace && is_same(tx, it, old))
    else {
        return attach(tx, waiter, new);
    };
    let new = sealing::admit(tx, new)?;
    *replaced = tx.view.attachment(new);
    waiters::save_targets(tx.db, waiter)
}

/// Opened, since the same URL may be stored under an earlier data key, or not sealed yet.
fn is_same(tx: &Tx, attached: &Attachment, target: &Target) -> bool {
    sealing::open(tx, &attached.target).is_ok_and(|it| it == *target)
}

fn call_late(tx: &mut Tx, waiter: &Waiter, target: &Target) -> Result<i64> {
    let erased = || Error::not_found("event for this waiter");
    let delivery = waiter.delivery.map(|seq| WholeDelivery::find(tx, seq)?.ok_or_else(erased));
    let delivery = delivery.transpose()?;
    Settlement::new(waiter.status, delivery.as_ref()).call_late(tx, waiter.seq, target)
}
