//! A delivery with its event in memory: what waiters are matched against, and callbacks carry.

use std::cell::OnceCell;

use super::ids;
use super::store::deliveries::{self, Delivery};
use super::store::{Tx, first_resumed};
use crate::base::error::{Error, Result};
use crate::event::{EventView, Json};
use crate::model::api::{DeliveryId, Output};

pub struct WholeDelivery {
    pub row: Delivery,
    pub id: DeliveryId,
    /// JSON text.
    pub event: String,
    /// The waiter that it will name once it is stored.
    pub first_resumed: OnceCell<i64>,
    // Worked out once, however many callbacks ask.
    details_bytes: OnceCell<usize>,
    has_unsafe_integer: OnceCell<bool>,
}

impl WholeDelivery {
    pub fn new(tx: &Tx, row: Delivery, event: String) -> Result<Self> {
        let id = ids::delivery(tx, row.seq, &row.nonce)?;
        let (first_resumed, details_bytes, has_unsafe_integer) = Default::default();
        Ok(Self { row, id, event, first_resumed, details_bytes, has_unsafe_integer })
    }

    /// Reads a stored delivery's event.
    pub fn of(tx: &Tx, row: Delivery) -> Result<Self> {
        let event = deliveries::event(tx.db, &row)?;
        Self::new(tx, row, event)
    }

    pub fn get(tx: &Tx, seq: i64) -> Result<Self> {
        Self::find(tx, seq)?.ok_or_else(|| Error::not_found("delivery"))
    }

    /// `None` if it has been erased or dropped.
    pub fn find(tx: &Tx, seq: i64) -> Result<Option<Self>> {
        let found = deliveries::find_with_event(tx.db, seq)?;
        found.map(|(row, event)| Self::new(tx, row, event)).transpose()
    }

    /// Whether a waiter that it resumed now would be its [`first_resumed`].
    pub fn can_name_waiter(&self, tx: &Tx) -> bool {
        let is_arriving = self.row.seq > tx.state.last_delivery;
        is_arriving
            && self.first_resumed.get().is_none()
            && self.row.size <= first_resumed::EVENT_BYTES
    }

    /// What `match` and filters see.
    pub fn view(&self) -> EventView<'_> {
        self.row.details.view(&self.id, &self.event)
    }

    pub fn output(&self) -> Result<Output<'_>> {
        let event = Some(serde_json::from_str(&self.event)?);
        Ok(Output { event, ..output_without_event(&self.row, self.id.clone()) })
    }

    /// No less than the size of its [`Output`].
    pub fn output_bytes(&self) -> usize {
        let details = || serde_json::to_vec(&self.row.details).map_or(0, |json| json.len());
        self.event.len() + self.details_bytes.get_or_init(details)
    }

    /// Whether the event has a number that JavaScript would round.
    pub fn has_unsafe_integer(&self) -> bool {
        *self.has_unsafe_integer.get_or_init(|| Json::trusted(&self.event).has_unsafe_integer())
    }
}

pub fn output_without_event(row: &Delivery, delivery_id: DeliveryId) -> Output<'static> {
    let (headers, endpoint) = (row.details.headers.clone(), row.details.endpoint.clone());
    let query = row.details.query.clone();
    Output { resolved_by: None, event: None, headers, query, delivery_id, endpoint }
}
