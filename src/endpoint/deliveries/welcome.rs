//! Whether a request that the edge has verified is still welcome, and requests that bring no events.

use super::admission;
use crate::base::codec;
use crate::base::error::{Code, Error, Result};
use crate::endpoint::admin::secrets;
use crate::endpoint::store::config::Status;
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::store::{Tx, old_keys};
use crate::endpoint::waiters::end;
use crate::endpoint::{ids, tally};
use crate::event::EventView;
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::{Content, Ingest, Ingested};
use crate::source::Refusal;

/// Takes a ping, or an offer of a secret.
pub fn handshake(tx: &mut Tx, request: &Ingest) -> Result<Ingested> {
    if is_stale(tx, request) {
        return Ok(Ingested::Stale);
    }
    url_owner(tx, &request.url)?;
    admission::admit_handshake(tx)?;
    if let Content::OfferedSecret(secret) = &request.content {
        secrets::hold_offered(tx, secret)?;
    }
    Ok(Ingested::Accepted { delivery_id: None, ends_refusals: false })
}

/// Whether the endpoint has changed since the edge verified the request.
pub(super) fn is_stale(tx: &Tx, request: &Ingest) -> bool {
    let config = tx.config();
    if config.kin.partition == 0 {
        return request.verifier_version != config.version;
    }
    // A newer verifier is that of a change which is on its way here, and has not been answered. So
    // nothing that it accepts has been revoked, but it may be what opens this partition.
    let followed = config.kin.followed_version;
    request.verifier_version < followed
        || request.verifier_version > followed && config.status != Status::Active
}

/// Fails if an event belongs to another partition, where its waiters are.
pub(super) fn check_partition(tx: &Tx, view: &EventView, dedupe_key: &str) -> Result<()> {
    let (partitioning, own) = (&tx.config().definition.partition, tx.config().kin.partition);
    let is_astray = partitioning.as_ref().is_some_and(|it| it.of_event(view, dedupe_key) != own);
    if is_astray { Err(codec::other_release()) } else { Ok(()) }
}

/// The waiter whose own URL this is, or `None` for the endpoint's.
pub(super) fn url_owner(tx: &mut Tx, url: &RowRef) -> Result<Option<Waiter>> {
    let config = tx.config();
    if config.status != Status::Active {
        return Err(Error::unknown_url());
    }
    if url.seq == 0 && url.has_nonce(&config.url_nonce) {
        return Ok(None);
    }
    let owner = waiters::find(tx.db, url.seq)?
        .filter(|waiter| waiter.seq >= config.first_waiter && waiter.has_url(url));
    end::up_to_date(tx, owner.ok_or_else(Error::unknown_url)?).map(Some)
}

/// Gives a weak signature to the first body that comes with it, at any of the endpoint's URLs, and
/// refuses every other. It is apart from duplicates, since a provider's retry has a signature of its
/// own, which must be remembered though its event is not stored again.
pub(super) fn reused_signature(tx: &mut Tx, request: &Ingest) -> Result<Option<Error>> {
    /// No other kind of key has this scope.
    const SCOPE: i64 = i64::MIN;
    let Content::Events { weak_signature: Some(signature), body_hash, .. } = &request.content
    else {
        return Ok(None);
    };
    let [key, body] = [&signature.key, body_hash].map(|text| ids::scoped_key(tx, SCOPE, text));
    match old_keys::body_of_signature(tx.db, &key, tx.now)? {
        Some(first) if first != body => {
            tally::refusals(tx, [(Refusal::SignatureMismatch.code().to_owned(), 1)].into());
            let problem = "This signature has already come with another body.";
            return Ok(Some(Code::InvalidRequest.error(problem)));
        }
        Some(_) => {}
        None => {
            let until = tx.now.saturating_add(signature.window_ms);
            old_keys::keep_signature(tx.db, &key, &body, until)?;
            tx.state.counters.eviction.note_key(until);
        }
    }
    Ok(None)
}
