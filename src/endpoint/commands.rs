//! From the edge's message to the operation that it asks for.

use serde::Serialize;

use super::state::Status;
use super::{Endpoint, Tx};
use crate::base::digest::constant_time_eq;
use crate::base::error::{Error, Result};
use crate::base::runtime::{Bytes, Host};
use crate::model::messages::endpoint::{Command, Message};

impl Endpoint {
    /// The answer, as JSON.
    pub(super) fn handle(
        &mut self,
        host: &dyn Host,
        message: Message,
        frame: &impl Bytes,
    ) -> Result<Vec<u8>> {
        if matches!(
            message.command,
            Command::Ingest(_) | Command::Create { .. } | Command::Replay { .. }
        ) {
            // Committed alone, so that room is made even when this request is then refused.
            self.make_room(host)?;
        }
        self.transact(host, |tx| {
            tx.drop_expired_secrets()?;
            tx.check_addressee(&message)?;
            tx.check_listed(&message)?;
            tx.run(message, frame)
        })
    }
}

impl Tx<'_> {
    /// What a deleted endpoint left behind can still be read by id, and its callbacks managed.
    fn check_addressee(&self, message: &Message) -> Result<()> {
        let config = self.config();
        let needs_endpoint = matches!(
            message.command,
            Command::Describe
                | Command::SetActive(_)
                | Command::SetSecret { .. }
                | Command::ConfirmSecret
                | Command::Source
                | Command::Create { .. }
                | Command::Waiters { .. }
                | Command::Replay { .. }
        );
        let is_outdated = |nonce: &Vec<u8>| !constant_time_eq(nonce, &config.id_nonce);
        let is_missing = match &message.command {
            Command::Deliveries { .. } | Command::Stats => !message.across_all && !config.exists(),
            Command::Callbacks { .. } | Command::Redeliver(_) => {
                !message.across_all && self.state.is_blank
            }
            _ => needs_endpoint && !config.exists(),
        };
        if is_missing || message.id_nonce.as_ref().is_some_and(is_outdated) {
            return Err(Error::endpoint_not_found());
        }
        Ok(())
    }

    /// The registry is how endpoints and callbacks are found, so it must list this object before
    /// either is made here. Only a ticket newer than the last retirement shows that it does.
    fn check_listed(&self, message: &Message) -> Result<()> {
        let config = self.config();
        let declared_id = match &message.command {
            Command::Put { declared_id, .. } => declared_id,
            Command::Attach { .. } | Command::RedeliverWaiter(_) if !self.state.is_blank => {
                &config.declared_id
            }
            _ => return Ok(()),
        };
        if config.status == Status::Absent && message.ticket <= config.retired_ticket {
            let unlisted = Some(declared_id.clone());
            return Err(Error { unlisted, ..Error::unavailable("The endpoint was being deleted") });
        }
        Ok(())
    }

    fn run(&mut self, message: Message, frame: &impl Bytes) -> Result<Vec<u8>> {
        let origin = message.origin.as_str();
        match message.command {
            Command::Put { declared_id, definition, secret } => {
                self.put(declared_id, *definition, secret, message.ticket)?;
                json(self.endpoint_view(origin))
            }
            Command::Describe => json(self.endpoint_view(origin)),
            Command::SetActive(active) => {
                self.set_active(active)?;
                json(self.endpoint_view(origin))
            }
            Command::Delete => json(self.delete()),
            Command::Retire { ticket } => json(self.retire(ticket)),
            Command::SetSecret { secret, overlap_ms } => json(self.set_secret(secret, overlap_ms)),
            Command::ConfirmSecret => json(self.confirm_secret()),
            Command::Reseal => json(self.reseal()),
            Command::Verifier { version, refused } => {
                if version == self.config().version {
                    self.count_refusals(refused)?;
                }
                json(self.verifier_state())
            }
            Command::Source => json(self.unsealed_source()),
            Command::Ingest(ingest) => json(self.ingest(ingest, frame)),
            Command::Create { waiter, grant } => json(self.create(*waiter, grant, origin)),
            Command::Release { epoch } => json(self.release(epoch)),
            Command::Waiter { waiter, .. } => {
                let waiter = self.current_waiter(&waiter)?;
                self.waiter_view(&waiter, origin)
            }
            Command::Attach { waiter, target } => {
                let mut waiter = self.current_waiter(&waiter)?;
                self.attach(&mut waiter, *target)?;
                self.waiter_view(&waiter, origin)
            }
            Command::Cancel(waiter) => json(self.cancel(&waiter)),
            Command::Explain(waiter) => json(self.explain(&waiter)),
            Command::RedeliverWaiter(waiter) => json(self.redeliver_waiter(&waiter)),
            Command::EraseWaiter(waiter) => json(self.erase_waiter(&waiter)),
            Command::Delivery(delivery) => self.delivery_view(&delivery),
            Command::Replay { delivery, subscriber } => {
                json(self.replay(&delivery, subscriber.as_deref()))
            }
            Command::EraseDelivery(delivery) => json(self.erase_delivery(&delivery)),
            Command::Waiters { statuses, tags, window } => {
                json(self.list_waiters(&statuses, &tags, window, origin))
            }
            Command::Deliveries { statuses, period, window } => {
                json(self.list_deliveries(&statuses, period, window))
            }
            Command::Callbacks { filter, window } => json(self.list_callbacks(&filter, window)),
            Command::Redeliver(filter) => json(self.redeliver(&filter)),
            Command::Stats => json(self.stats()),
        }
    }
}

fn json(answer: Result<impl Serialize>) -> Result<Vec<u8>> {
    Ok(serde_json::to_vec(&answer?)?)
}
