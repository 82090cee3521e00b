//! Where a lookback starts, and whether all that came since can still be searched.

use crate::base::error::{Error, Result};
use crate::base::limits::LOOKBACK_MS;
use crate::base::time::format_date;
use crate::endpoint::store::{Table, Tx, deliveries, paging};
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::Reach;

/// The deliveries from `first` on that arrived at `since` or later.
pub struct Window {
    pub first: i64,
    pub since: i64,
    /// What arrived up to this time may be in the window and gone, beyond the reach of any key.
    pub unknown_through: Option<i64>,
}

/// The window of a create that first came at `began_at`.
pub fn of(tx: &Tx, reach: &Reach, began_at: i64) -> Result<Window> {
    match reach {
        Reach::Back(ms) => {
            let since = began_at - ms;
            let first = tx.first_since(Table::Deliveries, since)?.max(first_searchable(tx));
            Ok(Window { first, since, unknown_through: None })
        }
        Reach::After(delivery) => after(tx, delivery, began_at - LOOKBACK_MS),
    }
}

/// Earlier ones are a deleted namesake's, or are hidden from the caller.
pub fn first_searchable(tx: &Tx) -> i64 {
    tx.config().first_delivery.max(tx.view.first(Table::Deliveries))
}

/// Refuses a window that is longer than retention: "not found" would not mean "has not come".
pub fn check_retained(tx: &Tx, reach: &Reach, since: i64) -> Result<()> {
    let Some(dropped) = tx.state.counters.dropped_through.filter(|at| *at >= since) else {
        return Ok(());
    };
    let (field, advice) = match reach {
        Reach::Back(_) => ("lookback", "Shorten it"),
        Reach::After(_) => ("after", "Name a later delivery"),
    };
    let problem = format!(
        "part of the window was dropped: deliveries up to {} are gone. {advice}, or raise \
         WEBHOOK_RETENTION",
        format_date(dropped)
    );
    Err(Error::invalid(field, problem))
}

fn after(tx: &Tx, id: &RowRef, day_ago: i64) -> Result<Window> {
    let stored = deliveries::nonce_and_arrival(tx.db, id.seq)?;
    if !(tx.config().first_delivery..=tx.state.last_delivery).contains(&id.seq)
        || stored.as_ref().is_some_and(|(nonce, _)| !id.has_nonce(nonce))
    {
        let problem = "is a delivery of a deleted endpoint that had this name";
        return Err(Error::invalid("after", problem));
    }
    if id.seq < first_searchable(tx) {
        return Err(Error::invalid("after", "is a delivery of another endpoint"));
    }
    // One that is gone arrived between its neighbours.
    let first = id.seq + 1;
    let next = paging::first_from(tx.db, Table::Deliveries, first)?;
    let (earliest, latest) = match stored {
        Some((_, at)) => (at, at),
        None => {
            let before = paging::last_before(tx.db, Table::Deliveries, id.seq)?;
            let earliest = before.map_or(0, |it| it.created_at).max(tx.config().created_at);
            (earliest, next.map_or(tx.now, |it| it.created_at))
        }
    };
    if latest < day_ago {
        return Err(Error::invalid("after", "that delivery arrived more than 24 hours ago"));
    }
    let counters = &tx.state.counters;
    let gone_through = counters.dropped_through.max(counters.evicted_through);
    let since = match next {
        // Its own time does not matter while nothing that followed it is missing.
        Some(next) if next.seq == first => next.created_at,
        _ if id.seq == tx.state.last_delivery => tx.now,
        _ if gone_through.is_some_and(|at| (earliest..day_ago).contains(&at)) => {
            let problem = "that delivery is gone, and may have arrived more than 24 hours ago";
            return Err(Error::invalid("after", problem));
        }
        _ => earliest,
    };
    let is_cut_short = since < day_ago && counters.evicted_through >= Some(since);
    Ok(Window {
        first,
        since: since.max(day_ago),
        unknown_through: is_cut_short.then_some(day_ago),
    })
}
