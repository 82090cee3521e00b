//! Giving a waiter another target.

use super::settle::Settlement;
use crate::base::error::{Code, Error, Result};
use crate::base::limits::TARGETS;
use crate::endpoint::sealing;
use crate::endpoint::store::Tx;
use crate::endpoint::store::waiters::{self, Attachment, Waiter};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::model::target::Target;

/// Adds a target that the waiter lacks, and calls it now if the waiter has ended.
pub fn attach(tx: &mut Tx, waiter: &mut Waiter, target: Target) -> Result<()> {
    // Opened, since the same URL may be stored under an earlier data key, or not sealed yet.
    let is_same = |it: &Attachment| sealing::open(tx, &it.target).is_ok_and(|it| it == target);
    if waiter.targets.iter().any(is_same) {
        return Ok(());
    }
    if waiter.targets.len() >= TARGETS {
        let problem = format!("resume: a waiter takes up to {TARGETS} targets.");
        return Err(Code::TooManyTargets.error(problem));
    }
    let target = sealing::admit(tx, target)?;
    let callback = (!waiter.is_waiting()).then(|| call_late(tx, waiter, &target)).transpose()?;
    waiter.targets.push(Attachment { target, callback });
    waiters::save_targets(tx.db, waiter)
}

fn call_late(tx: &mut Tx, waiter: &Waiter, target: &Target) -> Result<i64> {
    let erased = || Error::not_found("event for this waiter");
    let delivery = waiter.delivery.map(|seq| WholeDelivery::find(tx, seq)?.ok_or_else(erased));
    let delivery = delivery.transpose()?;
    Settlement::new(waiter.status, delivery.as_ref()).call_late(tx, waiter.seq, target)
}
