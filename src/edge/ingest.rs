//! A provider's request: verified here, as the bytes that were sent, and then stored by the object.

use data_encoding::{BASE64, HEXLOWER};

use super::RequestContext;
use super::objects::Addressee;
use super::verifiers::Active;
use crate::base::codec::MessageWriter;
use crate::base::error::{Error, Result};
use crate::base::http::Response;
use crate::base::limits::{BATCH_HEADER_BYTES, BODY_BYTES};
use crate::base::runtime::Bytes;
use crate::edge::EdgeRuntime;
use crate::model::ids::{Kind, ObjectName, RowRef};
use crate::model::messages::endpoint::{Command, Content, IncomingEvent, Ingest, Ingested};
use crate::source::{Arrival, Key, Refusal, Unverified, Verified};

/// Verifiers that one request is tried against, while an operator keeps changing them.
const TRIES: usize = 5;

type Verdict = std::result::Result<Verified, Refusal>;

impl<R: EdgeRuntime> RequestContext<'_, R> {
    pub(super) async fn ingest(&self, opaque: &str) -> Result<Response> {
        let (object, url) =
            self.settings.id_key.get()?.open(Kind::Url, opaque).ok_or_else(Error::unknown_url)?;
        let mut body = self.runtime.read_body(BODY_BYTES).await?;
        // A timestamp is judged as of arrival, however long a refresh then takes.
        let arrived_at = self.runtime.now();
        let slot = self.edge.verifiers.slot(object, arrived_at);
        let mut verifier = self.cached_verifier(object, &slot).await?;
        for _ in 0..TRIES {
            let refusal = match verifier.at(&url) {
                None => Some(Error::unknown_url().response()),
                Some(active) => match self.verify(active, body.as_ref(), arrived_at).await? {
                    Ok(verified) => {
                        match self.store(object, &url, verifier.version, active, verified).await? {
                            Some(response) => return Ok(response),
                            None => None,
                        }
                    }
                    Err(refusal) => {
                        slot.borrow_mut().count_refusal(&verifier, refusal);
                        Some(active.source.refused(refusal))
                    }
                },
            };
            let let_go = body.take_if(|body| !slot.borrow_mut().may_hold(body.size())).is_some();
            let fresh = self.fresh_verifier(object, &slot).await?;
            if let Some(refusal) = refusal.filter(|_| fresh.version == verifier.version) {
                return Ok(refusal);
            }
            if let_go {
                break;
            }
            verifier = fresh;
        }
        Err(Error::unavailable("The endpoint changed while this request was checked"))
    }

    async fn verify(&self, active: &Active, body: Option<&R::Body>, now: i64) -> Result<Verdict> {
        let Some(body) = body else { return Ok(Err(Refusal::TooLarge)) };
        let url = format!("{}{}", self.origin()?, self.url.path_and_query);
        let with = |keys: &[Key]| {
            let (method, headers) = (&self.request.method, &self.request.headers);
            let request = Unverified { method, url: &url, headers, body: &body.read_all() };
            active.source.verify(&request, keys, now).and_then(storable)
        };
        let Some(key_set) = active.source.key_set_url() else { return Ok(with(&active.keys)) };
        match with(&self.published_keys(&active.source, key_set, false).await?) {
            Err(Refusal::SignatureMismatch) => {
                Ok(with(&self.published_keys(&active.source, key_set, true).await?))
            }
            verdict => Ok(verdict),
        }
    }

    /// `None` if the object says that the verifier is stale. A handshake asks it too.
    async fn store(
        &self,
        object: ObjectName,
        url: &RowRef,
        verifier_version: i64,
        active: &Active,
        verified: Verified,
    ) -> Result<Option<Response>> {
        let mut payloads = MessageWriter::default();
        let (content, handshake) = match verified {
            Verified::Handshake(response) => (Content::Handshake, Some(response)),
            Verified::OfferedSecret(secret) => (Content::OfferedSecret(secret), None),
            Verified::Events(arrival) => {
                let events = arrival.events.into_iter().map(|event| IncomingEvent {
                    json: payloads.push(event.json.into_bytes()),
                    external_id: event.external_id,
                    dedupe_key: BASE64.encode(&event.dedupe_key),
                    dedupe_window_ms: event.dedupe_window_ms,
                });
                let body_hash = HEXLOWER.encode(&arrival.body_hash);
                (
                    Content::Events {
                        headers: arrival.headers,
                        body_hash,
                        events: events.collect(),
                    },
                    None,
                )
            }
        };
        let command = Command::Ingest(Ingest { url: url.clone(), verifier_version, content });
        let answer = self.relay_with(&Addressee::object(object), command, payloads).await?;
        Ok(match serde_json::from_slice(&answer)? {
            Ingested::Stale => None,
            Ingested::Accepted { delivery_id } => {
                Some(handshake.unwrap_or_else(|| active.source.accepted(delivery_id.as_deref())))
            }
        })
    }
}

/// Each element of a batch is stored with its own copy of the headers.
fn storable(verified: Verified) -> Verdict {
    if let Verified::Events(Arrival { headers, events, .. }) = &verified {
        let bytes: usize = headers.iter().map(|(name, value)| name.len() + value.len()).sum();
        if bytes.saturating_mul(events.len()) > BATCH_HEADER_BYTES {
            return Err(Refusal::TooManyElements);
        }
    }
    Ok(verified)
}
