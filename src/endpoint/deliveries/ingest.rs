//! Taking a request that the edge has verified: is it still welcome, and is it new?

use super::matching::PassedOver;
use super::{distribute, record};
use crate::base::error::{Code, Error, Result};
use crate::base::limits::HANDSHAKES_PER_SECOND;
use crate::base::runtime::Bytes;
use crate::endpoint::admin::secrets;
use crate::endpoint::room::sweep;
use crate::endpoint::store::Tx;
use crate::endpoint::store::config::Status;
use crate::endpoint::store::deliveries::{self, Details};
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::waiters::end;
use crate::endpoint::{ids, tally};
use crate::model::api::DeliveryId;
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::{Content, IncomingEvent, Ingest, Ingested};

/// `payloads` holds the events' bytes.
pub fn ingest(tx: &mut Tx, ingest: Ingest, payloads: &impl Bytes) -> Result<Ingested> {
    if ingest.verifier_version != tx.config().version {
        return Ok(Ingested::Stale);
    }
    let mut owner = url_owner(tx, &ingest.url)?;
    admit(tx, &ingest.content)?;
    let (headers, body_hash, events) = match ingest.content {
        Content::Events { headers, body_hash, events } => (headers, body_hash, events),
        Content::Handshake => return Ok(Ingested::Accepted { delivery_id: None }),
        Content::OfferedSecret(secret) => {
            secrets::hold_offered(tx, &secret)?;
            return Ok(Ingested::Accepted { delivery_id: None });
        }
    };
    sweep::check_room(tx)?;
    let shared = Details {
        headers,
        endpoint: record::endpoint_snapshot(tx)?,
        source: tx.state.parsed.source()?.name().to_owned(),
        body_hash,
        external_id: None,
        subscribers: Vec::new(),
        waiter_id: owner.as_ref().map(|waiter| ids::waiter(tx, waiter)).transpose()?,
        replayed_from: None,
    };
    let mut first_id = None;
    let mut passed_over = PassedOver::default();
    for (details, event) in std::iter::repeat_n(shared, events.len()).zip(events) {
        let id = take_event(tx, event, details, owner.as_mut(), &mut passed_over, payloads)?;
        first_id = first_id.or(id);
    }
    Ok(Ingested::Accepted { delivery_id: first_id.map(|id| id.0) })
}

/// Anyone who knows the URL can send a ping or an offer, so those have a rate of their own.
fn admit(tx: &mut Tx, content: &Content) -> Result<()> {
    let (rate, per_second, name) = match content {
        Content::Events { .. } => (
            &mut tx.volatile.ingest_rate,
            *tx.settings.ingest_per_second.get()?,
            "WEBHOOK_INGEST_MAX_PER_SECOND",
        ),
        Content::Handshake | Content::OfferedSecret(_) => {
            (&mut tx.volatile.handshake_rate, HANDSHAKES_PER_SECOND, "its rate of handshakes")
        }
    };
    if rate.admit(per_second, tx.now) {
        return Ok(());
    }
    Err(Code::RateLimited.error(format!("This endpoint is over {name}. Try again in a second.")))
}

/// The waiter whose own URL this is, or `None` for the endpoint's.
fn url_owner(tx: &mut Tx, url: &RowRef) -> Result<Option<Waiter>> {
    let config = tx.config();
    if config.status != Status::Active {
        return Err(Error::unknown_url());
    }
    if url.seq == 0 && url.has_nonce(&config.url_nonce) {
        return Ok(None);
    }
    let owner = waiters::find(tx.db, url.seq)?.filter(|waiter| {
        waiter.seq >= config.first_waiter
            && waiter.url_nonce.as_ref().is_some_and(|nonce| url.has_nonce(nonce))
    });
    end::up_to_date(tx, owner.ok_or_else(Error::unknown_url)?).map(Some)
}

/// The id of the delivery that holds this event. `None` at a settled waiter's URL.
fn take_event(
    tx: &mut Tx,
    incoming: IncomingEvent,
    details: Details,
    owner: Option<&mut Waiter>,
    passed_over: &mut PassedOver,
    payloads: &impl Bytes,
) -> Result<Option<DeliveryId>> {
    let own_url_of = owner.as_ref().map(|waiter| waiter.seq);
    let window_ms = tx.config().definition.dedupe_window_ms.unwrap_or(incoming.dedupe_window_ms);
    let key =
        (window_ms > 0).then(|| ids::scoped_key(tx, own_url_of.unwrap_or(0), &incoming.dedupe_key));
    if let Some(key) = &key
        && let Some(id) = count_copy(tx, key, window_ms)?
    {
        return Ok(Some(id));
    }
    if owner.as_ref().is_some_and(|waiter| !waiter.is_waiting()) {
        return Ok(None);
    }
    let event = String::from_utf8(payloads.read(incoming.json))
        .map_err(|_| Error::unavailable("An event was damaged on its way"))?;
    let details = Details { external_id: incoming.external_id, ..details };
    let mut delivery = record::begin(tx, details, event)?;
    delivery.row.own_url_of = own_url_of;
    delivery.row.dedupe_until = key.as_ref().map(|_| tx.now + window_ms);
    delivery.row.dedupe_key = key;
    let takers = match owner {
        Some(waiter) => distribute::to_owner(tx, &delivery, waiter)?,
        None => distribute::to_everyone(tx, &delivery, passed_over)?,
    };
    record::store(tx, delivery, takers).map(Some)
}

/// The first copy's id, if this is a duplicate. The window runs from that copy and never slides.
fn count_copy(tx: &Tx, key: &[u8], window_ms: i64) -> Result<Option<DeliveryId>> {
    let Some(first) = deliveries::by_dedupe_key(tx.db, key, tx.now - window_ms, tx.now)? else {
        return Ok(None);
    };
    deliveries::count_copy(tx.db, first.seq, tx.state.counters.last_waiter)?;
    tally::duplicate(tx)?;
    ids::delivery(tx, first.seq, &first.nonce).map(Some)
}
