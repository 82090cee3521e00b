//! Taking a request that the edge has verified: is it still welcome, and is it new?

use super::deliveries::DeliveryDetails;
use super::matching::PassedOver;
use super::state::Status;
use super::waiters::Waiter;
use super::{Tx, WaiterStatus};
use crate::base::error::{Code, Error, Result};
use crate::base::limits::HANDSHAKES_PER_SECOND;
use crate::base::runtime::Bytes;
use crate::base::sql::params;
use crate::model::ids::{Kind, RowRef};
use crate::model::messages::endpoint::{Content, IncomingEvent, Ingest, Ingested};

impl Tx<'_> {
    pub(super) fn ingest(&mut self, ingest: Ingest, frame: &impl Bytes) -> Result<Ingested> {
        if ingest.verifier_version != self.config().version {
            return Ok(Ingested::Stale);
        }
        let mut owner = self.url_owner(&ingest.url)?;
        self.admit(&ingest.content)?;
        let (headers, body_hash, events) = match ingest.content {
            Content::Events { headers, body_hash, events } => (headers, body_hash, events),
            Content::Handshake => return Ok(Ingested::Accepted { delivery_id: None }),
            Content::OfferedSecret(secret) => {
                self.hold_offered_secret(&secret)?;
                return Ok(Ingested::Accepted { delivery_id: None });
            }
        };
        self.check_room()?;
        let shared = DeliveryDetails {
            headers,
            endpoint: self.endpoint_snapshot()?,
            source: self.state.setup.source()?.name().to_owned(),
            body_hash,
            external_id: None,
            routes: Vec::new(),
            waiter_id: owner.as_ref().map(|waiter| self.waiter_id(waiter)).transpose()?,
            replayed_from: None,
        };
        let mut first_id = None;
        let mut passed_over = PassedOver::default();
        for (details, event) in std::iter::repeat_n(shared, events.len()).zip(events) {
            let id = self.take_event(event, details, owner.as_mut(), &mut passed_over, frame)?;
            first_id = first_id.or(id);
        }
        Ok(Ingested::Accepted { delivery_id: first_id })
    }

    /// Anyone who knows the URL can send a ping or an offer, so those have a rate of their own.
    fn admit(&mut self, content: &Content) -> Result<()> {
        let (rate, per_second, name) = match content {
            Content::Events { .. } => (
                &mut self.scratch.ingest_rate,
                *self.settings.ingest_per_second.get()?,
                "WEBHOOK_INGEST_MAX_PER_SECOND",
            ),
            Content::Handshake | Content::OfferedSecret(_) => {
                (&mut self.scratch.handshake_rate, HANDSHAKES_PER_SECOND, "its rate of handshakes")
            }
        };
        if rate.admit(per_second, self.now) {
            return Ok(());
        }
        Err(Code::RateLimited
            .error(format!("This endpoint is over {name}. Try again in a second.")))
    }

    /// The waiter whose own URL this is, or `None` for the endpoint's.
    fn url_owner(&mut self, url: &RowRef) -> Result<Option<Waiter>> {
        let config = self.config();
        if config.status != Status::Active {
            return Err(Error::unknown_url());
        }
        if url.seq == 0 && url.has_nonce(&config.url_nonce) {
            return Ok(None);
        }
        let owner = self.waiter(url.seq)?.filter(|waiter| {
            waiter.seq >= config.first_waiter
                && waiter.url_nonce.as_ref().is_some_and(|nonce| url.has_nonce(nonce))
        });
        self.time_out_if_due(owner.ok_or_else(Error::unknown_url)?).map(Some)
    }

    /// The id of the delivery that holds this event. `None` at a settled waiter's URL.
    fn take_event(
        &mut self,
        incoming: IncomingEvent,
        details: DeliveryDetails,
        owner: Option<&mut Waiter>,
        passed_over: &mut PassedOver,
        frame: &impl Bytes,
    ) -> Result<Option<String>> {
        let own_url_of = owner.as_ref().map(|waiter| waiter.seq);
        let window_ms =
            self.config().definition.dedupe_window_ms.unwrap_or(incoming.dedupe_window_ms);
        let key = (window_ms > 0)
            .then(|| self.scoped_key(own_url_of.unwrap_or(0), incoming.dedupe_key.as_bytes()));
        if let Some(id) =
            key.as_ref().map(|key| self.count_copy(key, window_ms)).transpose()?.flatten()
        {
            return Ok(Some(id));
        }
        if owner.as_ref().is_some_and(|waiter| waiter.status != WaiterStatus::Waiting) {
            return Ok(None);
        }
        let event = String::from_utf8(frame.read(incoming.json))
            .map_err(|_| Error::unavailable("An event was damaged on its way"))?;
        let mut delivery = self
            .new_delivery(DeliveryDetails { external_id: incoming.external_id, ..details }, &event);
        delivery.own_url_of = own_url_of;
        delivery.dedupe_until = key.as_ref().map(|_| self.now + window_ms);
        delivery.dedupe_key = key;
        let id = self.delivery_id(&delivery)?;
        match owner {
            Some(waiter) => self.route_to_owner(&mut delivery, &id, &event, waiter)?,
            None => self.route(&mut delivery, &id, &event, passed_over)?,
        }
        self.insert_delivery(&delivery, &event)?;
        Ok(Some(id))
    }

    /// The first copy's id, if this is a duplicate. The window runs from that copy and never slides.
    fn count_copy(&mut self, key: &[u8], window_ms: i64) -> Result<Option<String>> {
        let first: Option<(i64, Vec<u8>)> = self.db.first(
            "SELECT seq, nonce FROM deliveries WHERE dedupe_key = ? AND dedupe_until > ? AND created_at > ?",
            params![key, self.now, self.now - window_ms],
        )?;
        let Some((seq, nonce)) = first else { return Ok(None) };
        self.db.write(
            "UPDATE deliveries SET copies = copies + 1, copied_after = ? WHERE seq = ?",
            params![self.state.counters.last_waiter, seq],
        )?;
        self.tally("duplicate", self.now, 1)?;
        self.id(Kind::Delivery, seq, &nonce).map(Some)
    }
}
