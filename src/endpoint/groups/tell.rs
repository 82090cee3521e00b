//! Telling a group's members something, with one notice for each endpoint that has any.

use std::collections::BTreeMap;

use crate::base::error::Result;
use crate::endpoint::outbox::notices;
use crate::endpoint::store::Tx;
use crate::model::api::WaiterId;
use crate::model::ids::ObjectName;
use crate::model::messages::endpoint::{News, Seat};

/// Says whether any of them is on another endpoint.
pub fn members(
    tx: &mut Tx,
    group: &WaiterId,
    seats: impl IntoIterator<Item = Seat>,
    news: impl Fn(Vec<Seat>) -> News,
) -> Result<bool> {
    let mut by_endpoint = BTreeMap::<ObjectName, Vec<Seat>>::new();
    for seat in seats {
        by_endpoint
            .entry(tx.settings.id_key.get()?.open_waiter(&seat.1.0)?.0)
            .or_default()
            .push(seat);
    }
    let is_any_remote = by_endpoint.keys().any(|it| *it != tx.state.parsed.object);
    for (to, seats) in by_endpoint {
        notices::queue(tx, to, group, news(seats))?;
    }
    Ok(is_any_remote)
}
