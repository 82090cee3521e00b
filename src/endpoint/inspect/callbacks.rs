//! How the API shows callbacks.

use super::page;
use crate::base::error::Result;
use crate::base::sql::FAR;
use crate::endpoint::ids;
use crate::endpoint::outbox::{EVENT_ERASED, callback_type, next_attempt, unheard};
use crate::endpoint::store::callbacks::{self, Callback};
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::store::{Table, Tx, deliveries};
use crate::model::api::{self, Date};
use crate::model::messages::endpoint::{CallbackFilter, Listed, Window};
use crate::model::status::CallbackStatus;

pub fn list(tx: &Tx, filter: &CallbackFilter, window: Window) -> Result<Vec<Listed>> {
    let span = page::span(tx, Table::Callbacks, 0..FAR, window)?;
    let found = callbacks::page(tx.db, &span, filter)?;
    page::listed(tx, found, window, |seq| show(tx, callbacks::get(tx.db, seq)?))
}

/// One for each target, even while the waiter is waiting.
pub fn of_waiter(tx: &Tx, waiter: &Waiter) -> Result<Vec<api::Callback>> {
    if !waiter.is_waiting() {
        let queued = callbacks::among(tx.db, &waiter.callbacks())?;
        return queued.into_iter().filter_map(|callback| show(tx, callback).transpose()).collect();
    }
    let waiter_id = ids::waiter(tx, waiter)?;
    let unsent = waiter.targets.iter().map(|attachment| api::Callback {
        id: None,
        endpoint: ids::endpoint_ref(tx, waiter.details.endpoint_id.clone()),
        r#type: None,
        destination: attachment.target.destination(),
        status: CallbackStatus::Pending,
        attempts: 0,
        last_error: None,
        next_attempt_at: None,
        created_at: None,
        waiter_id: Some(waiter_id.clone()),
        waiter_count: 1,
        subscriber_id: None,
        delivery_id: None,
        event_erased: false,
    });
    Ok(unsent.collect())
}

/// `None` if it is about something that the caller may not see.
pub(super) fn show(tx: &Tx, callback: Callback) -> Result<Option<api::Callback>> {
    let recipient = &callback.spec.recipient;
    let first = recipient.waiters().first().map(|seq| waiters::get(tx.db, *seq)).transpose()?;
    if !tx.view.sees_callback(&callback, first.as_ref()) {
        return Ok(None);
    }
    let is_pending = callback.status == CallbackStatus::Pending;
    let unheard = unheard::error(tx, &callback)?;
    let next =
        (is_pending && unheard.is_none()).then(|| next_attempt(tx, &callback)).transpose()?;
    let carried = callback.delivery.map(|seq| deliveries::size(tx.db, seq)).transpose()?;
    let event_erased = carried == Some(None);
    let cannot_succeed = event_erased && callback.status == CallbackStatus::Failed;
    Ok(Some(api::Callback {
        id: Some(ids::callback(tx, &callback)?),
        endpoint: ids::endpoint_ref(tx, ids::endpoint(tx)?),
        r#type: Some(callback_type(recipient)),
        destination: callback.destination,
        status: callback.status,
        attempts: callback.attempts,
        last_error: cannot_succeed
            .then(|| EVENT_ERASED.into())
            .or(unheard)
            .or(callback.round.last_error),
        next_attempt_at: next.map(|next| Date(next.at)),
        created_at: Some(Date(callback.created_at)),
        waiter_id: first.map(|waiter| ids::waiter(tx, &waiter)).transpose()?,
        waiter_count: recipient.waiters().len(),
        subscriber_id: recipient.subscriber().map(str::to_owned),
        delivery_id: callback.spec.delivery_id,
        event_erased,
    }))
}
