//! The ids, URLs and index keys of this endpoint's records.

use super::store::Tx;
use super::store::callbacks::Callback;
use super::store::waiters::Waiter;
use crate::base::digest::sha256;
use crate::base::error::Result;
use crate::model::api::{DeliveryId, EndpointId, EndpointRef, WaiterId};
use crate::model::ids::{APPROVAL_PATH, INGEST_PATH, Kind};

fn mint(tx: &Tx, kind: Kind, seq: i64, nonce: &[u8]) -> Result<String> {
    Ok(tx.settings.id_key.get()?.mint(kind, tx.state.parsed.object, seq, nonce))
}

pub fn endpoint(tx: &Tx) -> Result<EndpointId> {
    let (key, first) = (tx.settings.id_key.get()?, tx.state.parsed.first_object());
    Ok(EndpointId(key.mint(Kind::Endpoint, first, 0, &tx.config().id_nonce)))
}

/// `id` may be that of a deleted endpoint of the same name.
pub fn endpoint_ref(tx: &Tx, id: EndpointId) -> EndpointRef {
    EndpointRef { id, declared_id: tx.config().declared_id.clone() }
}

pub fn waiter(tx: &Tx, waiter: &Waiter) -> Result<WaiterId> {
    waiter_at(tx, waiter.seq, &waiter.nonce)
}

pub fn waiter_at(tx: &Tx, seq: i64, nonce: &[u8]) -> Result<WaiterId> {
    mint(tx, Kind::Waiter, seq, nonce).map(WaiterId)
}

pub fn delivery(tx: &Tx, seq: i64, nonce: &[u8]) -> Result<DeliveryId> {
    mint(tx, Kind::Delivery, seq, nonce).map(DeliveryId)
}

pub fn callback(tx: &Tx, callback: &Callback) -> Result<String> {
    mint(tx, Kind::Callback, callback.seq, &callback.nonce)
}

pub fn endpoint_url(tx: &Tx, origin: &str) -> Result<String> {
    ingest_url(tx, origin, 0, 0, &tx.config().url_nonce)
}

pub fn waiter_url(tx: &Tx, waiter: &Waiter, origin: &str) -> Result<Option<String>> {
    let Some(nonce) = &waiter.url_nonce else { return Ok(None) };
    Ok(Some(match waiter.details.approval {
        Some(_) => {
            format!("{origin}{APPROVAL_PATH}{}", mint(tx, Kind::Approval, waiter.seq, nonce)?)
        }
        None => ingest_url(tx, origin, tx.config().kin.partition, waiter.seq, nonce)?,
    }))
}

fn ingest_url(tx: &Tx, origin: &str, partition: u8, seq: i64, nonce: &[u8]) -> Result<String> {
    let (key, first) = (tx.settings.id_key.get()?, tx.state.parsed.first_object());
    Ok(format!("{origin}{INGEST_PATH}{}", key.mint_url(first, partition, seq, nonce)))
}

/// A key for an index, which means nothing to a later endpoint of the same name.
pub fn scoped_key(tx: &Tx, scope: i64, key: &str) -> Vec<u8> {
    let hash = sha256(&[&tx.config().id_nonce, &scope.to_le_bytes(), key.as_bytes()]);
    hash.into_iter().take(16).collect()
}
