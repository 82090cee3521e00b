//! How the API shows a stream's events.

use serde_json::value::RawValue;

use crate::base::error::{Error, Result};
use crate::base::exact_alloc;
use crate::base::limits::STREAM_PAGE_BYTES;
use crate::endpoint::store::stream_events::{self, StreamEvent};
use crate::endpoint::store::waiters::Waiter;
use crate::endpoint::store::{Tx, deliveries};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::model::api::{self, Always, StreamPage, StreamSummary};

/// A page of events, read into memory.
pub struct Page {
    /// Each with its delivery, unless that was erased.
    events: Vec<(StreamEvent, Option<WholeDelivery>)>,
    pub has_more: bool,
}

impl Page {
    /// As many of the events that follow the `after`th as fit, and at least one.
    pub fn read(tx: &Tx, waiter: &Waiter, after: i64) -> Result<Self> {
        if waiter.stream.is_none() {
            let problem = "is not a stream: it was created with neither until nor maxEvents";
            return Err(Error::invalid("waiter", problem));
        }
        let (mut events, mut bytes) = (Vec::new(), 0);
        for event in stream_events::after(tx.db, waiter.seq, after)? {
            let row = deliveries::find(tx.db, event.delivery)?;
            if !events.is_empty()
                && bytes + row.as_ref().map_or(0, |it| it.size) > STREAM_PAGE_BYTES
            {
                return Ok(Self { events, has_more: true });
            }
            let delivery = row.map(|row| WholeDelivery::of(tx, row)).transpose()?;
            bytes += delivery.as_ref().map_or(0, WholeDelivery::output_bytes);
            events.push((event, delivery));
        }
        Ok(Self { events, has_more: false })
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    pub fn to_json(&self, waiter: &Waiter) -> Result<Vec<u8>> {
        let data = self.events.iter().map(|(event, delivery)| {
            let json = delivery.as_ref().map(|it| serde_json::from_str(&it.event)).transpose()?;
            Ok(api::StreamEvent {
                n: event.n,
                event: json.unwrap_or(RawValue::NULL),
                headers: delivery
                    .as_ref()
                    .map(|it| it.row.details.headers.clone())
                    .unwrap_or_default(),
                query: delivery.as_ref().and_then(|it| it.row.details.query.clone()),
                delivery_id: event.delivery_id.clone(),
                event_erased: delivery.is_none().then_some(Always),
                resolved_by: waiter
                    .details
                    .resolved_by
                    .filter(|_| waiter.delivery == Some(event.delivery)),
            })
        });
        let data = data.collect::<Result<_>>()?;
        Ok(exact_alloc::to_vec(&StreamPage {
            data,
            status: waiter.status,
            has_more: self.has_more,
        })?)
    }
}

/// `None` unless the waiter is a stream.
pub fn summary(tx: &Tx, waiter: &Waiter) -> Result<Option<StreamSummary>> {
    let Some(stream) = &waiter.stream else { return Ok(None) };
    Ok(Some(StreamSummary {
        until: stream.end.until.clone(),
        max_events: stream.end.max_events,
        event_count: stream_events::count(tx.db, waiter.seq)?,
    }))
}
