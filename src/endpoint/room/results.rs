//! Whether an ended waiter's result has been handed over. Until it has, a run may still need it.

use super::retention::Retention;
use crate::base::error::{Code, Result};
use crate::endpoint::store::Tx;
use crate::endpoint::store::callbacks::{self, Callback};
use crate::endpoint::store::waiters::{self, Waiter};
use crate::model::status::CallbackStatus;

/// Each target may be another run, so each must have accepted a callback that carried the result,
/// or else there must have been a read for it. With no target, one read is enough.
pub fn is_handed_over(waiter: &Waiter, its_callbacks: &[Callback]) -> bool {
    let has_told = |it: &&Callback| it.status == CallbackStatus::Accepted && !it.spec.omit_event;
    its_callbacks.iter().filter(has_told).count() + waiter.reads >= waiter.targets.len().max(1)
}

/// Notes that a caller is being given the waiter's result, if it has one and that is news.
pub fn note_read(tx: &mut Tx, waiter: &Waiter) -> Result<()> {
    let Some(settled_at) = waiter.settled_at else { return Ok(()) };
    if is_handed_over(waiter, &callbacks::among(tx.db, &waiter.callbacks())?) {
        return Ok(());
    }
    let eviction = &mut tx.state.counters.eviction;
    if settled_at <= eviction.front.settled_at {
        eviction.note_released(Retention::of(tx.settings).soon(tx.now).max(settled_at));
    }
    match waiters::count_read(tx.db, waiter.seq) {
        // A result can be read however full the disk is. It then stays as if unread.
        Err(error) if error.code == Code::StorageFull => Ok(()),
        counted => counted,
    }
}
