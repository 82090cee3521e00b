//! How the API shows waiters.

use super::{callbacks, page, streams};
use crate::base::error::Result;
use crate::base::exact_alloc;
use crate::base::sql::FAR;
use crate::endpoint::ids;
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::store::{Table, Tx};
use crate::endpoint::waiters::end;
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::model::api::{self, Always, Date, WaitResult, WaiterError, WaiterSummary};
use crate::model::messages::endpoint::{Listed, Window};

/// The waiter with its result, as JSON.
pub fn whole(tx: &Tx, waiter: Waiter, origin: &str) -> Result<Vec<u8>> {
    let summary = summary(tx, &waiter, origin)?;
    let delivery = waiter.delivery.map(|seq| WholeDelivery::find(tx, seq)).transpose()?.flatten();
    let result = match (&delivery, waiter.delivery_id) {
        (Some(delivery), _) => Some(WaitResult::Resumed { ok: Always, output: delivery.output()? }),
        (None, Some(id)) => Some(WaitResult::erased(id, summary.endpoint.clone())),
        (None, None) => {
            WaiterError::of(waiter.status).map(|error| WaitResult::Failed { ok: Always, error })
        }
    };
    Ok(exact_alloc::to_vec(&api::Waiter { summary, context: waiter.details.context, result })?)
}

/// A waiter with any of the `tags` is listed.
pub fn list(
    tx: &mut Tx,
    statuses: &[String],
    tags: &[String],
    window: Window,
    origin: &str,
) -> Result<Vec<Listed>> {
    end::expire(tx)?;
    let span = page::span(tx, Table::Waiters, tx.config().first_waiter..FAR, window)?;
    let found = waiters::page(tx.db, &span, statuses, tags)?;
    page::listed(tx, found, window, |seq| summary(tx, &waiters::get(tx.db, seq)?, origin))
}

fn summary(tx: &Tx, waiter: &Waiter, origin: &str) -> Result<WaiterSummary> {
    let details = &waiter.details;
    Ok(WaiterSummary {
        id: ids::waiter(tx, waiter)?,
        status: waiter.status,
        endpoint: ids::endpoint_ref(tx, details.endpoint_id.clone()),
        r#match: details.written_match.clone(),
        filter: details.written_filter.clone(),
        stream: streams::summary(tx, waiter)?,
        approval: details.approval.clone(),
        tags: details.tags.clone(),
        url: ids::waiter_url(tx, waiter, origin)?,
        created_at: Date(waiter.created_at),
        expires_at: Date(waiter.expires_at),
        settled_at: waiter.settled_at.map(Date),
        delivery_id: waiter.delivery_id.clone(),
        callbacks: callbacks::of_waiter(tx, waiter)?,
    })
}
