//! Sending callbacks again on an operator's word, under the same ids and with the same bodies.

use crate::base::error::{Error, Result};
use crate::endpoint::store::waiters::Waiter;
use crate::endpoint::store::{Tx, callbacks, deliveries};
use crate::model::api::Redelivered;
use crate::model::messages::endpoint::CallbackFilter;

/// Failed and pending callbacks go now. Returns how many.
pub fn matching(tx: &mut Tx, filter: &CallbackFilter) -> Result<i64> {
    let admits = |allowed: &[String], value: &str| {
        allowed.is_empty() || allowed.iter().any(|it| it == value)
    };
    let mut total = 0;
    for (status, destination, count) in callbacks::count_unaccepted(tx.db)? {
        if admits(&filter.statuses, status.as_str()) && admits(&filter.destinations, &destination) {
            callbacks::restart_all(tx.db, status, &destination, tx.now)?;
            tx.state.note_due(&destination, tx.now);
            total += count;
        }
    }
    Ok(total)
}

/// All of one waiter's callbacks, accepted ones too.
pub fn of_waiter(tx: &mut Tx, waiter: &Waiter) -> Result<Redelivered> {
    if let Some(seq) = waiter.delivery {
        deliveries::size(tx.db, seq)?.ok_or_else(|| Error::not_found("event for this waiter"))?;
    }
    let mut redelivered = 0;
    for callback in callbacks::among(tx.db, &waiter.callbacks())? {
        callbacks::restart(tx.db, callback.seq, tx.now)?;
        tx.state.note_due(&callback.destination, tx.now);
        redelivered += 1;
    }
    Ok(Redelivered { redelivered, next: None })
}
