//! Who gets a new delivery: the waiters that it matches, and the subscribers.

use super::matching::{self, PassedOver};
use super::record::Takers;
use crate::base::error::{Error, Result};
use crate::endpoint::outbox::queue;
use crate::endpoint::store::Tx;
use crate::endpoint::store::callbacks::Recipient;
use crate::endpoint::store::deliveries::SubscriberFate;
use crate::endpoint::store::waiters::Waiter;
use crate::endpoint::waiters::criteria::Criteria;
use crate::endpoint::waiters::settle::Settlement;
use crate::endpoint::waiters::{match_keys, quota};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::event::EventView;
use crate::model::messages::endpoint::Subscriber;
use crate::model::status::WaiterStatus;

/// Resumes the waiters that a delivery to the endpoint's URL matches.
pub fn to_waiters(
    tx: &mut Tx,
    delivery: &WholeDelivery,
    view: &EventView,
    passed_over: &mut PassedOver,
) -> Result<Takers> {
    let had_live_waiters = quota::live_waiters(tx)? > 0;
    let mut settlement = Settlement::resumed_by(delivery);
    if had_live_waiters {
        for key in match_keys::of_delivery(tx, view)? {
            matching::resume_by_key(tx, key, view, &mut settlement, passed_over)?;
        }
    }
    Ok(Takers { had_live_waiters, resumed: settlement.finish(tx)?, ..Takers::default() })
}

/// A delivery to a waiter's own URL, which subscribers never see.
pub fn to_owner(
    tx: &mut Tx,
    delivery: &WholeDelivery,
    view: &EventView,
    waiter: &mut Waiter,
) -> Result<Takers> {
    let filter = waiter.parsed_filter(tx.db)?;
    let criteria = Criteria { expected: &waiter.details.expected, filter: filter.as_ref() };
    let mut takers = Takers { had_live_waiters: true, ..Takers::default() };
    if waiter.is_waiting() && criteria.are_met_by(view) {
        takers.resumed = Settlement::resumed_by(delivery).settle_one(tx, waiter.as_live())?;
        waiter.status = WaiterStatus::Resumed;
    }
    Ok(takers)
}

/// Queues a callback for each subscriber whose filter the delivery passes.
pub fn to_subscribers(
    tx: &mut Tx,
    delivery: &WholeDelivery,
    view: &EventView,
) -> Result<Vec<SubscriberFate>> {
    let parsed = tx.parsed_config();
    let subscribers = parsed.config.definition.subscribers.iter().zip(&parsed.filters);
    let fates = subscribers.map(|(subscriber, filter)| {
        let filter = filter.as_ref().map_err(Error::clone)?;
        match filter.as_ref().and_then(|filter| filter.check(view).err()) {
            Some(miss) => {
                let (subscriber, reason) = (subscriber.id.clone(), miss.to_string());
                Ok(SubscriberFate::Filtered { subscriber, reason })
            }
            None => to_subscriber(tx, delivery, subscriber),
        }
    });
    fates.collect()
}

pub fn to_subscriber(
    tx: &mut Tx,
    delivery: &WholeDelivery,
    Subscriber { id, target, .. }: &Subscriber,
) -> Result<SubscriberFate> {
    let callback = queue::reserve(tx);
    queue::add(tx, callback, target, Recipient::Subscriber(id.clone()), Some(delivery))?;
    Ok(SubscriberFate::Queued { subscriber: id.clone(), callback })
}
