//! Taking a request that the edge has verified: is it still welcome, and which events are new?

use super::admission::{self, Admission, Terms};
use super::dedupe::DedupeKey;
use super::matching::PassedOver;
use super::{distribute, record};
use crate::base::error::{Error, Result};
use crate::base::limits::LATE_DELIVERIES;
use crate::base::runtime::Bytes;
use crate::endpoint::admin::secrets;
use crate::endpoint::ids;
use crate::endpoint::store::Tx;
use crate::endpoint::store::config::Status;
use crate::endpoint::store::deliveries::Details;
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::waiters::end;
use crate::model::api::DeliveryId;
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::{Content, IncomingEvent, Ingest, Ingested};

/// What became of one event.
enum Taken {
    /// It is stored, now or by an earlier copy.
    As(DeliveryId),
    /// Its waiter has ended, and has had all the late deliveries that are kept.
    Dropped,
    Refused(Error),
}

/// Takes a request that brings no events: a ping, or an offer of a secret.
pub fn handshake(tx: &mut Tx, request: &Ingest) -> Result<Ingested> {
    if request.verifier_version != tx.config().version {
        return Ok(Ingested::Stale);
    }
    url_owner(tx, &request.url)?;
    admission::admit_handshake(tx)?;
    if let Content::OfferedSecret(secret) = &request.content {
        secrets::hold_offered(tx, secret)?;
    }
    Ok(Ingested::Accepted { delivery_id: None })
}

/// `payloads` holds the events' bytes. The inner error refuses the request, so that the provider
/// sends it again, but leaves the transaction to commit the events that were let in.
pub fn events(tx: &mut Tx, request: &Ingest, payloads: &impl Bytes) -> Result<Result<Ingested>> {
    if request.verifier_version != tx.config().version {
        return Ok(Ok(Ingested::Stale));
    }
    let mut owner = url_owner(tx, &request.url)?;
    let Content::Events { headers, body_hash, events } = &request.content else {
        return handshake(tx, request).map(Ok);
    };
    let shared = Details {
        headers: headers.clone(),
        endpoint: record::endpoint_snapshot(tx)?,
        source: tx.state.parsed.source()?.name().to_owned(),
        body_hash: body_hash.clone(),
        external_id: None,
        subscribers: Vec::new(),
        waiter_id: owner.as_ref().map(|waiter| ids::waiter(tx, waiter)).transpose()?,
        replayed_from: None,
    };
    let (mut first_id, mut refusal) = (None, None);
    let (mut admission, mut passed_over) = Default::default();
    for (position, (details, event)) in
        std::iter::repeat_n(shared, events.len()).zip(events).enumerate()
    {
        let key = DedupeKey::of(tx, request, position, event);
        let owner = owner.as_mut();
        match take(tx, (event, key), details, owner, &mut admission, &mut passed_over, payloads)? {
            Taken::As(id) => first_id = first_id.or(Some(id.0)),
            Taken::Dropped => {}
            Taken::Refused(error) => refusal = Some(error),
        }
    }
    Ok(refusal.map_or(Ok(Ingested::Accepted { delivery_id: first_id }), Err))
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

fn take(
    tx: &mut Tx,
    (incoming, key): (&IncomingEvent, Option<DedupeKey>),
    details: Details,
    owner: Option<&mut Waiter>,
    admission: &mut Admission,
    passed_over: &mut PassedOver,
    payloads: &impl Bytes,
) -> Result<Taken> {
    if let Some(first) = key.as_ref().map(|key| key.count_copy(tx)).transpose()?.flatten() {
        return ids::delivery(tx, first.seq, &first.nonce).map(Taken::As);
    }
    let ended = owner.as_ref().filter(|waiter| !waiter.is_waiting()).map(|waiter| waiter.seq);
    let terms = match ended {
        Some(seq) if waiters::late_deliveries(tx.db, seq)? >= LATE_DELIVERIES => {
            return Ok(Taken::Dropped);
        }
        Some(_) => admission::terms_of_room(tx)?,
        None => admission.terms(tx)?,
    };
    if let Terms::Never(refusal) = terms {
        return Ok(Taken::Refused(refusal));
    }
    let event = String::from_utf8(payloads.read(incoming.json.clone()))
        .map_err(|_| Error::unavailable("An event was damaged on its way"))?;
    let details = Details { external_id: incoming.external_id.clone(), ..details };
    let mut delivery = record::begin(tx, details, event)?;
    delivery.row.own_url_of = owner.as_ref().map(|waiter| waiter.seq);
    if let Some(key) = key {
        key.give_to(&mut delivery.row);
    }
    let view = delivery.view();
    let mut takers = match owner {
        Some(waiter) => distribute::to_owner(tx, &delivery, &view, waiter)?,
        None => distribute::to_waiters(tx, &delivery, &view, passed_over)?,
    };
    if takers.resumed > 0 {
        admission.resumed(tx)?;
    } else if let Terms::IfItResumes(refusal) = terms {
        return Ok(Taken::Refused(refusal));
    }
    if let Some(waiter) = ended {
        waiters::count_late_delivery(tx.db, waiter)?;
    }
    if delivery.row.own_url_of.is_none() {
        takers.subscribers = distribute::to_subscribers(tx, &delivery, &view)?;
    }
    drop(view);
    record::store(tx, delivery, takers).map(Taken::As)
}
