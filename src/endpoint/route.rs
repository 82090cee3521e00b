//! Where a new delivery goes: to the waiters that it matches, and to subscribers.

use serde_json::{Value, json};

use super::deliveries::{Delivery, DeliveryDetails, Route, Routing};
use super::letter::{Letter, Subject};
use super::matching::PassedOver;
use super::settle::{Cause, Settlement};
use super::state::stored_filter;
use super::waiters::Waiter;
use super::{Tx, WaiterStatus};
use crate::base::error::{Error, Result};
use crate::event::filter::Filter;
use crate::event::{EventView, Json};
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::Subscriber;

pub fn passes(filter: Option<&Filter>, facts: &EventView) -> bool {
    filter.is_none_or(|filter| filter.passes(facts))
}

impl Tx<'_> {
    /// A delivery to the endpoint's URL.
    pub(super) fn route(
        &mut self,
        delivery: &mut Delivery,
        id: &str,
        event: &str,
        passed_over: &mut PassedOver,
    ) -> Result<()> {
        let facts = delivery.details.facts(id, Json::trusted(event));
        let cause = Cause::new(delivery.seq, id, &delivery.details, event);
        let had_waiters = self.live_waiters()? > 0;
        let mut settlement = Settlement::resumed(&cause);
        if had_waiters {
            for probe in self.probes(&facts)? {
                self.resume_probed(probe, &facts, &mut settlement, passed_over)?;
            }
        }
        let matched = settlement.count;
        self.finish(settlement)?;
        let routes = self.route_to_subscribers(&facts, &cause)?;
        drop(facts);
        delivery.details.routes = routes;
        delivery.record_routing(matched, had_waiters);
        Ok(())
    }

    /// A delivery to a live waiter's own URL, which subscribers never see.
    pub(super) fn route_to_owner(
        &mut self,
        delivery: &mut Delivery,
        id: &str,
        event: &str,
        waiter: &mut Waiter,
    ) -> Result<()> {
        let filter = waiter.filter.as_deref().map(stored_filter).transpose()?;
        let is_taken = passes(filter.as_ref(), &delivery.details.facts(id, Json::trusted(event)));
        if is_taken {
            let cause = Cause::new(delivery.seq, id, &delivery.details, event);
            self.settle_one(waiter.seq, waiter.targets.clone(), Settlement::resumed(&cause))?;
            waiter.status = WaiterStatus::Resumed;
        }
        delivery.record_routing(is_taken.into(), true);
        Ok(())
    }

    fn route_to_subscribers(&mut self, facts: &EventView, cause: &Cause) -> Result<Vec<Route>> {
        let setup = self.setup();
        let subscribers = setup.config.definition.subscribers.iter().zip(&setup.filters);
        let routes = subscribers.map(|(subscriber, filter)| {
            let filter = filter.as_ref().map(|it| it.as_ref().map_err(Error::clone)).transpose()?;
            match filter.and_then(|filter| filter.check(facts).err()) {
                Some(miss) => Ok(Route::Filtered {
                    subscriber: subscriber.id.clone(),
                    reason: miss.to_string(),
                }),
                None => self.queue_for_subscriber(subscriber, cause),
            }
        });
        routes.collect()
    }

    fn queue_for_subscriber(&mut self, subscriber: &Subscriber, cause: &Cause) -> Result<Route> {
        let callback = self.next_callback();
        let subject = Subject::Subscriber(subscriber.id.clone());
        self.queue(
            callback,
            &Letter::new(&subscriber.target, subject, Some(cause), self.settings),
            Some(cause),
        )?;
        Ok(Route::Queued { subscriber: subscriber.id.clone(), callback })
    }

    /// Routes a stored event to the subscribers again, as a new delivery. It resumes no waiter.
    /// Naming a subscriber sends it there alone, past its filter.
    pub(super) fn replay(&mut self, original: &RowRef, only: Option<&str>) -> Result<Value> {
        let original = self.delivery_by_id(original)?;
        if original.seq < self.config().first_delivery {
            return Err(Error::endpoint_not_found());
        }
        if original.own_url_of.is_some() {
            return Err(Error::invalid(
                "delivery",
                "came to a waiter's own URL, so no subscriber may have it",
            ));
        }
        self.check_room()?;
        let (original_id, event) = (self.delivery_id(&original)?, self.event(&original)?);
        let details = DeliveryDetails {
            endpoint: self.endpoint_snapshot()?,
            replayed_from: Some(original_id.clone()),
            ..original.details
        };
        let mut delivery = self.new_delivery(details, &event);
        delivery.replay_of = original.replay_of.or(Some(original.seq));
        let id = self.delivery_id(&delivery)?;
        let cause = Cause::new(delivery.seq, &id, &delivery.details, &event);
        let routes = match only {
            None => self.route_to_subscribers(
                &delivery.details.facts(&id, Json::trusted(&event)),
                &cause,
            )?,
            Some(name) => {
                let setup = self.setup();
                let subscriber =
                    setup.config.definition.subscribers.iter().find(|it| it.id == name);
                let subscriber = subscriber.ok_or_else(|| {
                    Error::invalid("targetId", "names no subscriber of this endpoint")
                })?;
                vec![self.queue_for_subscriber(subscriber, &cause)?]
            }
        };
        delivery.details.routes = routes;
        delivery.record_routing(0, false);
        self.insert_delivery(&delivery, &event)?;
        Ok(json!({ "deliveryId": id, "replayedFrom": original_id }))
    }
}

impl Delivery {
    fn record_routing(&mut self, matched: i64, had_waiters: bool) {
        self.matched = matched;
        self.outcome = if matched > 0 || !self.details.callbacks().is_empty() {
            Routing::Routed
        } else if had_waiters {
            Routing::Unmatched
        } else {
            Routing::Filtered
        };
    }
}
