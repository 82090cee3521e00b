//! Giving a stored event to the subscribers again, as a new delivery. It resumes no waiter.

use std::collections::BTreeMap;

use super::distribute;
use super::record::{self, Takers};
use crate::base::error::{Code, Error, Result};
use crate::base::limits::ATTEMPT_MS;
use crate::endpoint::ids;
use crate::endpoint::room::limit;
use crate::endpoint::store::deliveries::{self, Delivery, Details, SubscriberFate};
use crate::endpoint::store::{Tx, callbacks};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::model::api::{DeliveryId, Replay, ReplayTarget};
use crate::model::ids::RowRef;
use crate::model::status::CallbackStatus;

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
    let retrying = retrying(tx, &original)?;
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
    let sent_to: Vec<_> = subscribers.iter().filter_map(SubscriberFate::queued_for).collect();
    if let Some((subscriber, delivery)) = sent_to.iter().find_map(|it| retrying.get_key_value(it)) {
        return Err(Code::StillPending.error(format!(
            "This event is still being retried for the subscriber {subscriber}, which would get it \
             twice. Retry delivery {delivery} now instead, or cancel its callback first."
        )));
    }
    let delivery_id = record::store(tx, delivery, Takers { subscribers, ..Takers::default() })?;
    Ok(Replay { delivery_id, replayed_from, sent_to })
}

/// What a replay of the delivery would do at each subscriber. Empty if it cannot be replayed.
pub fn targets(tx: &Tx, delivery: &WholeDelivery) -> Result<Vec<ReplayTarget>> {
    let (row, config) = (&delivery.row, tx.config());
    let subscribers = &config.definition.subscribers;
    let is_replayable =
        config.exists() && row.seq >= config.first_delivery && row.own_url_of.is_none();
    if !is_replayable || subscribers.is_empty() {
        return Ok(Vec::new());
    }
    let retrying = retrying(tx, row)?;
    let details = Details { endpoint: record::endpoint_snapshot(tx)?, ..row.details.clone() };
    let view = details.view(&delivery.id, &delivery.event);
    let targets = subscribers.iter().zip(&tx.state.parsed.filters).map(|(subscriber, filter)| {
        let filter = filter.as_ref().map_err(Error::clone)?;
        Ok(ReplayTarget {
            id: subscriber.id.clone(),
            passes_filter: filter.as_ref().is_none_or(|filter| filter.passes(&view)),
            is_retrying: retrying.contains_key(&subscriber.id),
        })
    });
    targets.collect()
}

/// By subscriber, the copy of this event that has failed to reach it, or waits in a backlog: the
/// delivery itself, its original or its latest replay. A prompt first attempt does not count, or a
/// replay straight after a delivery would be refused or not by chance.
fn retrying(tx: &Tx, delivery: &Delivery) -> Result<BTreeMap<String, DeliveryId>> {
    let original = delivery.replay_of.unwrap_or(delivery.seq);
    let others = [Some(original), deliveries::last_replay_of(tx.db, original)?].into_iter();
    let others = others.flatten().filter(|seq| *seq != delivery.seq);
    let others = others.filter_map(|seq| deliveries::find(tx.db, seq).transpose());
    let mut retrying = BTreeMap::new();
    for copy in others.collect::<Result<Vec<_>>>()?.iter().chain([delivery]) {
        for callback in callbacks::among(tx.db, &copy.details.callbacks())? {
            if let Some(subscriber) = callback.spec.recipient.subscriber()
                && callback.status == CallbackStatus::Pending
                && (callback.round.last_error.is_some()
                    || callback.created_at + ATTEMPT_MS < tx.now)
            {
                retrying.insert(subscriber.to_owned(), ids::delivery(tx, copy.seq, &copy.nonce)?);
            }
        }
    }
    Ok(retrying)
}
