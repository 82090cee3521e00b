//! Giving a stored event to the subscribers again, as a new delivery. It resumes no waiter.

use super::distribute;
use super::record::{self, Takers};
use crate::base::error::{Error, Result};
use crate::endpoint::room::limit;
use crate::endpoint::store::Tx;
use crate::endpoint::store::deliveries::{self, Details};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::model::api::Replay;
use crate::model::ids::RowRef;

/// Naming a subscriber sends it there alone, past its filter.
pub fn replay(tx: &mut Tx, original: &RowRef, only: Option<&str>) -> Result<Replay> {
    let original = deliveries::by_id(tx.db, original)?;
    if original.seq < tx.config().first_delivery {
        return Err(Error::endpoint_not_found());
    }
    if original.own_url_of.is_some() {
        let problem = "came to a waiter's own URL, so no subscriber may have it";
        return Err(Error::invalid("delivery", problem));
    }
    limit::check(tx)?;
    let WholeDelivery { row: original, id: replayed_from, event, .. } =
        WholeDelivery::of(tx, original)?;
    let details = Details {
        endpoint: record::endpoint_snapshot(tx)?,
        replayed_from: Some(replayed_from.clone()),
        ..original.details
    };
    let mut delivery = record::begin(tx, details, event)?;
    delivery.row.replay_of = original.replay_of.or(Some(original.seq));
    let subscribers = match only {
        None => distribute::to_subscribers(tx, &delivery, &delivery.view())?,
        Some(name) => {
            let parsed = tx.parsed_config();
            let named = parsed.config.definition.subscribers.iter().find(|it| it.id == name);
            let unknown = || Error::invalid("targetId", "names no subscriber of this endpoint");
            vec![distribute::to_subscriber(tx, &delivery, named.ok_or_else(unknown)?)?]
        }
    };
    let delivery_id = record::store(tx, delivery, Takers { subscribers, ..Takers::default() })?;
    Ok(Replay { delivery_id, replayed_from })
}
