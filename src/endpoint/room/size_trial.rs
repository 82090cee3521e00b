//! Finding out whether the plan allows more than the free plan's 1 GB, before that is reached.
//!
//! Nothing tells an object its plan, and on a full disk even a timeout cannot commit. So while the
//! database is near that size, the alarm keeps trying whether a little more would fit.

use crate::base::error::{Code, Result};
use crate::base::limits::{DAY_MS, FREE_PLAN_BYTES, SIZE_TRIAL_BYTES};
use crate::endpoint::store::{State, Store, Tx, deliveries};

/// An object can die in a trial for other reasons, so one failure proves nothing.
const FAILURES_TO_BELIEVE: i64 = 3;
/// After this the endpoint grows again, and so finds out if the plan has changed.
const BELIEVED_FOR_MS: i64 = 7 * DAY_MS;

pub fn due(state: &State, store: &Store) -> Option<i64> {
    let trial = state.counters.size_trial;
    if trial.refused_until > state.clock || trial.proven_bytes > *FREE_PLAN_BYTES.end() {
        return None;
    }
    let proven = trial.proven_bytes.max(FREE_PLAN_BYTES.start() - SIZE_TRIAL_BYTES);
    let is_allowed_more =
        store.settings.storage_bytes.get().is_ok_and(|it| it > FREE_PLAN_BYTES.start());
    (is_allowed_more && store.is_larger_than(proven - SIZE_TRIAL_BYTES / 2)).then_some(0)
}

/// A trial takes two slices. The first commits it as a failure, since a full disk can reset the
/// object. The second makes it, and takes that back if it succeeds.
pub fn slice(tx: &mut Tx) -> Result<()> {
    let used = tx.db.used_bytes();
    let trial = &mut tx.state.counters.size_trial;
    if std::mem::take(&mut tx.volatile.room.is_trial_counted) {
        match deliveries::try_to_fit(tx.db, SIZE_TRIAL_BYTES) {
            Ok(()) => (trial.proven_bytes, trial.failures) = (used + SIZE_TRIAL_BYTES, 0),
            Err(error) if error.code == Code::StorageFull => {}
            Err(error) => return Err(error),
        }
    } else if trial.failures < FAILURES_TO_BELIEVE {
        trial.failures += 1;
        tx.volatile.room.is_trial_counted = true;
    } else {
        trial.proven_bytes = trial.proven_bytes.max(used);
        (trial.refused_until, trial.failures) = (tx.now + BELIEVED_FOR_MS, 0);
    }
    Ok(())
}
