//! Telling a group's members something, with one notice for each endpoint that has any.

use crate::base::error::Result;
use crate::endpoint::outbox::notices;
use crate::endpoint::store::Tx;
use crate::model::api::WaiterId;
use crate::model::messages::endpoint::{News, Seat};

/// Says whether any of them is on another endpoint.
pub fn members(
    tx: &mut Tx,
    group: &WaiterId,
    seats: impl IntoIterator<Item = Seat>,
    news: impl Fn(Vec<Seat>) -> News,
) -> Result<bool> {
    let by_endpoint = Seat::by_endpoint(tx.settings.id_key.get()?, seats)?;
    let is_any_remote = by_endpoint.keys().any(|it| *it != tx.state.parsed.object);
    for (to, seats) in by_endpoint {
        notices::queue(tx, to, group, news(seats))?;
    }
    Ok(is_any_remote)
}
