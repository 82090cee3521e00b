//! Who gets a delivery without a match key: the waiter whose own URL it came to, or the subscribers.

use super::budget::{Budget, Cost};
use super::matching;
use crate::base::error::{Error, Result};
use crate::endpoint::outbox::queue;
use crate::endpoint::store::Tx;
use crate::endpoint::store::callbacks::Recipient;
use crate::endpoint::store::deliveries::SubscriberFate;
use crate::endpoint::store::waiters::Waiter;
use crate::endpoint::waiters::criteria::Criteria;
use crate::endpoint::waiters::take::{Left, Taking};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::event::EventView;
use crate::model::messages::endpoint::Subscriber;
use crate::model::status::WaiterStatus;

/// Offers a delivery to the waiter whose own URL it came to, and says how many took it.
pub fn to_owner(
    tx: &mut Tx,
    delivery: &WholeDelivery,
    view: &EventView,
    waiter: &mut Waiter,
    budget: &mut Budget,
) -> Result<i64> {
    let filter = waiter.parsed_filter(tx.db)?;
    let criteria = Criteria { expected: &waiter.details.expected, filter: filter.as_ref() };
    let is_met = waiter.is_waiting() && criteria.are_met_by(view);
    budget.spend(Cost::FilterText(waiter.filter.as_ref().map_or(0, String::len)));
    let mut taking = Taking::of(delivery);
    if is_met {
        let stream = waiter.stream.as_ref();
        if matching::give(tx, &mut taking, waiter.as_live(), stream, view, budget)? == Left::Ended {
            waiter.status = WaiterStatus::Resumed;
        }
    }
    budget.spend(Cost::FilterSteps(view.take_steps()));
    taking.finish(tx)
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
