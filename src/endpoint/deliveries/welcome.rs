//! Whether a request that the edge has verified is still welcome, and requests that bring no events.

use super::admission;
use crate::base::error::{Error, Result};
use crate::endpoint::admin::secrets;
use crate::endpoint::store::Tx;
use crate::endpoint::store::config::Status;
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::waiters::end;
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::{Content, Ingest, Ingested};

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
    Ok(Ingested::Accepted { delivery_id: None })
}

/// Whether the endpoint has changed since the edge verified the request.
pub(super) fn is_stale(tx: &Tx, request: &Ingest) -> bool {
    request.verifier_version != tx.config().version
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
