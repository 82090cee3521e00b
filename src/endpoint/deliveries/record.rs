//! Making a delivery's record, and storing it once it is known who took it.

use crate::base::error::Result;
use crate::base::http::Headers;
use crate::endpoint::ids;
use crate::endpoint::store::deliveries::{self, Delivery, Details, Fate, SubscriberFate};
use crate::endpoint::store::waiters::Waiter;
use crate::endpoint::store::{Tx, lookback_keys};
use crate::endpoint::waiters::lookback;
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::model::api::{DeliveryId, EndpointSnapshot};
use crate::model::ids::Kind;

/// Who took a delivery.
#[derive(Default)]
pub struct Takers {
    pub had_live_waiters: bool,
    pub resumed: i64,
    pub subscribers: Vec<SubscriberFate>,
    /// By which a later waiter can. Worked out while the event is parsed anyway.
    pub lookback_keys: Vec<lookback_keys::Key>,
}

pub fn endpoint_snapshot(tx: &Tx) -> Result<EndpointSnapshot> {
    let config = tx.config();
    let make = || {
        Ok(EndpointSnapshot {
            id: ids::endpoint(tx)?,
            declared_id: config.declared_id.clone(),
            metadata: config.definition.metadata_or_empty()?,
            tenant_id: config.definition.tenant_id.clone(),
            external_ref: config.definition.external_ref.clone(),
        })
    };
    tx.state.parsed.snapshot.get_or_init(make).clone()
}

/// What all the events of a request have in common. `owner` is the waiter whose URL it came to.
pub fn details(
    tx: &Tx,
    headers: &Headers,
    body_hash: &str,
    owner: Option<&Waiter>,
) -> Result<Details> {
    Ok(Details {
        headers: headers.clone(),
        query: None,
        endpoint: endpoint_snapshot(tx)?,
        source: tx.state.parsed.source()?.name().to_owned(),
        body_hash: body_hash.to_owned(),
        external_id: None,
        subscribers: Vec::new(),
        waiter_id: owner.map(|waiter| ids::waiter(tx, waiter)).transpose()?,
        replayed_from: None,
        written_by: None,
    })
}

/// The next delivery, not yet offered to anyone. It leaves no trace unless it is stored.
pub fn begin(tx: &mut Tx, details: Details, event: String) -> Result<WholeDelivery> {
    let row = Delivery {
        seq: tx.state.last_delivery + 1,
        nonce: Kind::Delivery.nonce(tx.host),
        created_at: tx.now,
        fate: Fate::Filtered,
        matched: 0,
        own_url_of: None,
        replay_of: None,
        dedupe_key: None,
        dedupe_until: None,
        copies: 1,
        copied_after: None,
        size: event.len(),
        batch: None,
        details,
    };
    WholeDelivery::new(tx, row, event)
}

pub fn store(tx: &mut Tx, mut delivery: WholeDelivery, takers: Takers) -> Result<DeliveryId> {
    let row = &mut delivery.row;
    row.matched = takers.resumed;
    row.details.subscribers = takers.subscribers;
    row.fate = if row.matched > 0 || !row.details.callbacks().is_empty() {
        Fate::Routed
    } else if takers.had_live_waiters {
        Fate::Unmatched
    } else {
        Fate::Filtered
    };
    tx.state.last_delivery = row.seq;
    let first_resumed = delivery.first_resumed.get().copied();
    deliveries::insert(tx.db, row, &delivery.event, first_resumed)?;
    tx.state.checkpoint.note_delivery(row.created_at, first_resumed);
    tx.state.counters.note_history(tx.now);
    lookback::index::insert(tx, &takers.lookback_keys)?;
    Ok(delivery.id)
}
