//! Handing a verified request to its endpoint's object or, event by event, to its partitions.

use data_encoding::{BASE64, HEXLOWER};

use super::verifiers::Active;
use crate::base::codec::MessageWriter;
use crate::base::error::Result;
use crate::base::http::Response;
use crate::base::runtime::Bytes;
use crate::edge::context::RequestContext;
use crate::edge::objects::{Addressee, call_alone, message, pooled, relay, relay_with};
use crate::edge::runtime::EdgeRuntime;
use crate::event::{EventView, Json, Webhook};
use crate::model::ids::{ObjectName, RowRef};
use crate::model::messages::endpoint::{Command, Content, IncomingEvent, Ingest, Ingested};
use crate::model::partition::Partitioning;
use crate::source::{Arrival, Event, Verified, WeakSignature};

/// A request, as each message that is sent for it describes it.
#[derive(Clone, Copy)]
pub struct Handover<'a> {
    /// The endpoint's first object.
    pub first: ObjectName,
    /// That of the waiter whose own URL it came to, or else 0.
    pub partition: u8,
    pub url: &'a RowRef,
    pub request_id: &'a str,
    /// Of the verifier that passed it.
    pub version: i64,
}

impl Handover<'_> {
    /// `None` if an object says that the verifier is stale. A handshake asks one too.
    pub async fn store(
        self,
        cx: &RequestContext<'_, impl EdgeRuntime>,
        active: &Active,
        verified: Verified,
    ) -> Result<Option<Response>> {
        let (ingested, handshake) = match verified {
            Verified::Handshake(response) | Verified::Confirmation { response, .. } => (
                self.send(cx, (Content::Handshake, MessageWriter::default())).await?,
                Some(response),
            ),
            Verified::OfferedSecret(secret) => {
                (Box::pin(self.offer(cx, active, secret)).await?, None)
            }
            Verified::Events(mut arrival) => {
                if let Some(partitioning) = &active.partitioning
                    && let Some(signature) = arrival.weak_signature.take()
                    && let Ingested::Stale = Box::pin(self.claim_signature(
                        cx,
                        active,
                        partitioning,
                        signature,
                        arrival.body_hash,
                    ))
                    .await?
                {
                    return Ok(None);
                }
                let partitioning = active.partitioning.as_ref().filter(|_| self.url.seq == 0);
                let ingested = match partitioning {
                    Some(partitioning) => Box::pin(self.spread(cx, partitioning, arrival)).await,
                    None => self.send(cx, content(arrival)).await,
                };
                (ingested?, None)
            }
        };
        let Ingested::Accepted { delivery_id, ends_refusals } = ingested else { return Ok(None) };
        if ends_refusals {
            // The event is stored whatever comes of this, and the other partitions would say it too.
            let _noted =
                Box::pin(relay(cx, &Addressee::object(self.first), Command::NoteAccepted)).await;
        }
        Ok(Some(handshake.unwrap_or_else(|| active.source.accepted(delivery_id.as_deref()))))
    }

    async fn send(
        self,
        cx: &RequestContext<'_, impl EdgeRuntime>,
        (content, payloads): (Content, MessageWriter),
    ) -> Result<Ingested> {
        let answer = relay_with(cx, &self.addressee(), self.command(content), payloads).await?;
        Ok(serde_json::from_slice(&answer)?)
    }

    /// Secrets are the first partition's, but only a waiter's own can check that waiter's URL.
    async fn offer(
        self,
        cx: &RequestContext<'_, impl EdgeRuntime>,
        active: &Active,
        secret: String,
    ) -> Result<Ingested> {
        let offer = (Content::OfferedSecret(secret), MessageWriter::default());
        if self.partition == 0 {
            return self.send(cx, offer).await;
        }
        if let Ingested::Stale =
            self.send(cx, (Content::Handshake, MessageWriter::default())).await?
        {
            return Ok(Ingested::Stale);
        }
        let url = &RowRef { seq: 0, nonce: active.url_nonce.clone() };
        Handover { partition: 0, url, ..self }.send(cx, offer).await
    }

    /// A weak signature may serve one body alone, and a forged body can be bound for any partition.
    /// So the signature first goes to the one that its own hash picks, in a message with no events.
    async fn claim_signature(
        self,
        cx: &RequestContext<'_, impl EdgeRuntime>,
        active: &Active,
        partitioning: &Partitioning,
        signature: WeakSignature,
        body_hash: Option<[u8; 32]>,
    ) -> Result<Ingested> {
        let partition = partitioning.of_text(&signature.key);
        let url = &RowRef { seq: 0, nonce: active.url_nonce.clone() };
        let claim = Arrival {
            headers: Default::default(),
            query: None,
            body_hash,
            weak_signature: Some(signature),
            events: Vec::new(),
        };
        Handover { partition, url, ..self }.send(cx, content(claim)).await
    }

    /// A batch is accepted once every partition has its share. If one fails the provider sends it
    /// all again, and the others know their shares as duplicates.
    async fn spread(
        self,
        cx: &RequestContext<'_, impl EdgeRuntime>,
        partitioning: &Partitioning,
        arrival: Arrival,
    ) -> Result<Ingested> {
        let mut shares = split(partitioning, arrival);
        if let [(partition, _)] = shares[..]
            && let Some((_, whole)) = shares.pop()
        {
            return Self { partition, ..self }.send(cx, content(whole)).await;
        }
        // Each waits for its turn outside WASM's memory.
        let held = shares.into_iter().map(|(partition, share)| {
            let (to, (content, payloads)) =
                (Self { partition, ..self }.addressee(), content(share));
            Ok((cx.runtime.hold(message(cx, &to, self.command(content), payloads)?), to))
        });
        let held = held.collect::<Result<Vec<_>>>()?;
        let sent = held.iter().map(async |(message, to)| {
            Result::Ok(serde_json::from_slice(
                &call_alone(cx, to, message.read_all(), true).await?,
            )?)
        });
        let (mut first_id, mut ends_any) = (None, false);
        for answer in pooled(sent).await {
            let Ingested::Accepted { delivery_id, ends_refusals } = answer? else {
                return Ok(Ingested::Stale);
            };
            (first_id, ends_any) = (first_id.or(delivery_id), ends_any || ends_refusals);
        }
        Ok(Ingested::Accepted { delivery_id: first_id, ends_refusals: ends_any })
    }

    fn addressee(self) -> Addressee {
        Addressee::object(self.first.partition(self.partition))
    }

    fn command(self, content: Content) -> Command {
        let (url, request_id) = (self.url.clone(), Some(self.request_id.to_owned()));
        Command::Ingest(Ingest { url, verifier_version: self.version, request_id, content })
    }
}

/// Each partition's events, in the provider's order. The first event's partition comes first.
fn split(partitioning: &Partitioning, arrival: Arrival) -> Vec<(u8, Arrival)> {
    let Arrival { headers, query, body_hash, events, .. } = arrival;
    // No endpoint is partitioned by a `webhook.` path.
    let webhook =
        Webhook { id: "", source: "", delivery_id: "", tenant_id: None, external_ref: None };
    let mut shares: Vec<(u8, Vec<Event>)> = Vec::new();
    for event in events {
        let view = EventView::new(Json::trusted(&event.json), &headers, webhook)
            .with_query(query.as_deref().map(Json::trusted));
        let partition = partitioning.of_event(&view, &BASE64.encode(&event.dedupe_key));
        drop(view);
        match shares.iter_mut().find(|(it, _)| *it == partition) {
            Some((_, share)) => share.push(event),
            None => shares.push((partition, vec![event])),
        }
    }
    let arrival = |events| Arrival {
        headers: headers.clone(),
        query: query.clone(),
        body_hash,
        weak_signature: None,
        events,
    };
    shares.into_iter().map(|(partition, events)| (partition, arrival(events))).collect()
}

fn content(arrival: Arrival) -> (Content, MessageWriter) {
    let mut payloads = MessageWriter::default();
    let events = arrival.events.into_iter().map(|event| IncomingEvent {
        json: payloads.push(event.json.into_bytes()),
        external_id: event.external_id,
        dedupe_key: BASE64.encode(&event.dedupe_key),
        key_without_query: event.key_without_query.map(|key| BASE64.encode(&key)),
        dedupe_window_ms: event.dedupe_window_ms,
    });
    let events = events.collect();
    let body_hash = arrival.body_hash.map(|hash| HEXLOWER.encode(&hash)).unwrap_or_default();
    let Arrival { headers, query, weak_signature, .. } = arrival;
    (Content::Events { headers, query, body_hash, weak_signature, events }, payloads)
}
