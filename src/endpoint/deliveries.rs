//! The delivery's row: storing it, reading it, and dropping its content.

use serde::{Deserialize, Serialize};

use super::Tx;
use super::state::earliest;
use crate::base::error::{Error, Result};
use crate::base::http::Headers;
use crate::base::limits::CHUNK_BYTES;
use crate::base::sql::{FromRow, Row, params, stored_as_text};
use crate::event::{EventView, Json, Webhook};
use crate::model::ids::{Kind, RowRef};
use crate::model::messages::endpoint::RawJson;

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    serde::Serialize,
    serde::Deserialize,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Routing {
    /// A waiter or a subscriber took it.
    Routed,
    /// Waiters were live, but nothing took it.
    Unmatched,
    /// No waiter was live, and no subscriber took it.
    Filtered,
}

stored_as_text!(Routing);

/// A delivery that still has its content. The event itself is read apart: see [`Tx::event`].
pub struct Delivery {
    pub seq: i64,
    pub nonce: Vec<u8>,
    pub created_at: i64,
    pub outcome: Routing,
    pub matched: i64,
    pub own_url_of: Option<i64>,
    /// The original that this is a copy of, however many replays lie between.
    pub replay_of: Option<i64>,
    pub dedupe_key: Option<Vec<u8>>,
    pub dedupe_until: Option<i64>,
    pub copies: i64,
    /// The last waiter that had been created when the latest duplicate came.
    pub copied_after: Option<i64>,
    pub size: usize,
    pub details: DeliveryDetails,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DeliveryDetails {
    pub headers: Headers,
    /// As it was on arrival, so that a later PUT changes no callback's body.
    pub endpoint: EndpointSnapshot,
    pub source: String,
    pub body_hash: String,
    pub external_id: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub routes: Vec<Route>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiter_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replayed_from: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EndpointSnapshot {
    pub id: String,
    pub declared_id: String,
    pub metadata: RawJson,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant_id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub external_ref: Option<String>,
}

/// What became of a delivery at one subscriber.
#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Route {
    Queued { subscriber: String, callback: i64 },
    Filtered { subscriber: String, reason: String },
}

impl DeliveryDetails {
    pub fn facts<'a>(&'a self, delivery_id: &'a str, event: Json<'a>) -> EventView<'a> {
        let webhook = Webhook {
            id: &self.endpoint.declared_id,
            source: &self.source,
            delivery_id,
            tenant_id: self.endpoint.tenant_id.as_deref(),
            external_ref: self.endpoint.external_ref.as_deref(),
        };
        EventView::new(event, &self.headers, webhook)
    }

    /// The subscribers' callbacks.
    pub fn callbacks(&self) -> Vec<i64> {
        let queued = |route: &Route| match route {
            Route::Queued { callback, .. } => Some(*callback),
            Route::Filtered { .. } => None,
        };
        self.routes.iter().filter_map(queued).collect()
    }
}

impl FromRow for Delivery {
    fn from_row(row: &mut Row) -> Result<Self> {
        Ok(Self {
            seq: row.take()?,
            nonce: row.take()?,
            created_at: row.take()?,
            outcome: row.take()?,
            matched: row.take()?,
            own_url_of: row.take()?,
            replay_of: row.take()?,
            dedupe_key: row.take()?,
            dedupe_until: row.take()?,
            copies: row.take()?,
            copied_after: row.take()?,
            size: row.take()?,
            details: row.json()?,
        })
    }
}

impl Tx<'_> {
    /// The next delivery, not yet routed or stored.
    pub(super) fn new_delivery(&mut self, details: DeliveryDetails, event: &str) -> Delivery {
        self.state.last_delivery += 1;
        Delivery {
            seq: self.state.last_delivery,
            nonce: Kind::Delivery.nonce(self.host),
            created_at: self.now,
            outcome: Routing::Filtered,
            matched: 0,
            own_url_of: None,
            replay_of: None,
            dedupe_key: None,
            dedupe_until: None,
            copies: 1,
            copied_after: None,
            size: event.len(),
            details,
        }
    }

    pub(super) fn endpoint_snapshot(&self) -> Result<EndpointSnapshot> {
        let config = self.config();
        Ok(EndpointSnapshot {
            id: self.endpoint_id()?,
            declared_id: config.declared_id.clone(),
            metadata: config.definition.metadata_or_empty()?,
            tenant_id: config.definition.tenant_id.clone(),
            external_ref: config.definition.external_ref.clone(),
        })
    }

    pub(super) fn insert_delivery(&mut self, delivery: &Delivery, event: &str) -> Result<()> {
        let mut chunks = event.as_bytes().chunks(CHUNK_BYTES);
        self.db.write(
            "INSERT INTO deliveries (seq, nonce, created_at, outcome, matched, own_url_of, replay_of,
                dedupe_key, dedupe_until, size, details, event)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                delivery.seq,
                delivery.nonce,
                delivery.created_at,
                delivery.outcome,
                delivery.matched,
                delivery.own_url_of,
                delivery.replay_of,
                delivery.dedupe_key,
                delivery.dedupe_until,
                delivery.size,
                serde_json::to_vec(&delivery.details)?,
                chunks.next(),
            ],
        )?;
        for (position, chunk) in chunks.enumerate() {
            self.db.write(
                "INSERT INTO chunks VALUES (?, ?, ?)",
                params![delivery.seq, position, chunk],
            )?;
        }
        self.keep_until_swept();
        Ok(())
    }

    pub(super) fn delivery(&self, seq: i64) -> Result<Option<Delivery>> {
        self.db.first(
            "SELECT seq, nonce, created_at, outcome, matched, own_url_of, replay_of, dedupe_key,
                dedupe_until, copies, copied_after, size, details
             FROM deliveries WHERE seq = ? AND size IS NOT NULL",
            params![seq],
        )
    }

    pub(super) fn kept_delivery(&self, seq: i64) -> Result<Delivery> {
        self.delivery(seq)?.ok_or_else(|| Error::not_found("delivery"))
    }

    pub(super) fn delivery_by_id(&self, id: &RowRef) -> Result<Delivery> {
        let delivery = self.delivery(id.seq)?.filter(|delivery| id.has_nonce(&delivery.nonce));
        delivery.ok_or_else(|| Error::not_found("delivery"))
    }

    pub(super) fn delivery_id(&self, delivery: &Delivery) -> Result<String> {
        self.id(Kind::Delivery, delivery.seq, &delivery.nonce)
    }

    /// The event's JSON text.
    pub(super) fn event(&self, delivery: &Delivery) -> Result<String> {
        let first =
            self.db.value("SELECT event FROM deliveries WHERE seq = ?", params![delivery.seq])?;
        let mut bytes: Vec<u8> = first.unwrap_or_default();
        bytes.reserve_exact(delivery.size.saturating_sub(bytes.len()));
        for position in 0..delivery.size.saturating_sub(1) / CHUNK_BYTES {
            let chunk = "SELECT bytes FROM chunks WHERE delivery = ? AND position = ?";
            bytes.extend(
                self.db
                    .value::<Vec<u8>>(chunk, params![delivery.seq, position])?
                    .unwrap_or_default(),
            );
        }
        let event = String::from_utf8(bytes).ok().filter(|event| event.len() == delivery.size);
        event.ok_or_else(|| Error::unavailable("A stored event is damaged"))
    }

    /// Drops all but the dedupe key, with the subscribers' callbacks.
    pub(super) fn drop_content(&mut self, delivery: &Delivery) -> Result<()> {
        self.tally_through(delivery.seq)?;
        // SQLite frees pages when a row is deleted, but not when one shrinks.
        self.db.write("DELETE FROM deliveries WHERE seq = ?", params![delivery.seq])?;
        if delivery.dedupe_until.is_some_and(|until| until > self.now) {
            self.db.write(
                "INSERT INTO deliveries (seq, nonce, created_at, outcome, dedupe_key, dedupe_until)
                 VALUES (?, ?, ?, ?, ?, ?)",
                params![
                    delivery.seq,
                    delivery.nonce,
                    delivery.created_at,
                    delivery.outcome,
                    delivery.dedupe_key,
                    delivery.dedupe_until,
                ],
            )?;
            // The key's window can end long before retention brings the next sweep.
            let sweep_at = &mut self.state.counters.sweep_again_at;
            *sweep_at = earliest([*sweep_at, delivery.dedupe_until]);
        }
        if delivery.size > CHUNK_BYTES {
            self.db.write("DELETE FROM chunks WHERE delivery = ?", params![delivery.seq])?;
        }
        delivery.details.callbacks().into_iter().try_for_each(|seq| self.delete_callback(seq))
    }
}
