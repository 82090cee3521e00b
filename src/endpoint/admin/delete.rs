//! Deleting an endpoint: it closes at once, its waiters are cancelled in slices, and its records
//! stay until they are purged. A group goes on waiting for its members elsewhere.

use crate::base::error::Result;
use crate::endpoint::store::config::{Config, Status};
use crate::endpoint::store::counters::Counters;
use crate::endpoint::store::{State, Tx, callback_counts, groups};
use crate::endpoint::waiters::{end, lookback};
use crate::endpoint::{ids, tally};
use crate::model::messages::endpoint::{Definition, Deletion};

/// Closes the endpoint and does one slice. `None` if there was nothing to delete.
pub fn delete(tx: &mut Tx) -> Result<Option<Deletion>> {
    if tx.config().status == Status::Absent {
        return Ok(None);
    }
    if tx.config().exists() {
        // Callbacks that have yet to follow their subscribers need them a little longer.
        let subscribers = tx.config().definition.subscribers.clone();
        tx.save_config(Config {
            status: Status::Deleting,
            definition: Definition { subscribers, ..remains(tx) },
            secrets: Vec::new(),
            ..tx.config().clone().without_offer()
        })?;
        tally::forget_all(tx)?;
        lookback::index::forget_all(tx)?;
    }
    // Otherwise one waiter whose time is up would take the whole slice.
    end::expire(tx)?;
    continue_deleting(tx)?;
    Ok(Some(Deletion {
        id: ids::endpoint(tx)?.0,
        declared_id: tx.config().declared_id.clone(),
        is_unfinished: tx.config().status == Status::Deleting,
    }))
}

/// Whether the endpoint is being deleted, and has no fan-out, subscriber's callbacks or other
/// partition to wait for.
pub fn can_continue(state: &State) -> bool {
    let Counters { waiting, unfollowed, .. } = state.counters;
    state.parsed.config.status == Status::Deleting
        && state.fan_outs.is_empty()
        && (waiting > 0 || unfollowed.is_none() && !state.is_spreading())
}

/// One slice, if the endpoint is being deleted.
pub fn continue_deleting(tx: &mut Tx) -> Result<()> {
    if tx.config().status != Status::Deleting {
        return Ok(());
    }
    end::cancel_slice(tx)?;
    if tx.state.counters.waiting == 0
        && tx.state.counters.unfollowed.is_none()
        && !tx.state.is_spreading()
    {
        tx.save_config(Config {
            status: Status::Absent,
            definition: remains(tx),
            subscribed_from: Default::default(),
            updated_at: tx.now,
            ..tx.config().clone()
        })?;
    }
    Ok(())
}

/// All that a deleted endpoint keeps of its definition: whose records it holds.
fn remains(tx: &Tx) -> Definition {
    Definition { tenant_id: tx.config().definition.tenant_id.clone(), ..Definition::default() }
}

/// Whether the registry may forget the registration with this ticket. It is how callbacks are
/// found, so it keeps one while any needs attention.
pub fn retire(tx: &mut Tx, ticket: i64) -> Result<bool> {
    if tx.config().status != Status::Absent || is_owing(tx)? {
        return Ok(false);
    }
    if ticket > tx.config().retired_ticket {
        tx.save_config(Config {
            retired_ticket: ticket,
            updated_at: tx.now,
            ..tx.config().clone()
        })?;
    }
    Ok(true)
}

/// Whether any callback is pending or has failed, or a live group has yet to send its own.
pub fn is_owing(tx: &Tx) -> Result<bool> {
    Ok(callback_counts::any_needs_attention(tx.db)? || groups::any_is_live(tx.db)?)
}
