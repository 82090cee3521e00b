//! A callback's body, in two pieces. The second holds the event and is the same for every waiter,
//! so a fan-out builds it, and hands it to a sender, once.

use crate::base::error::Result;
use crate::endpoint::ids;
use crate::endpoint::store::callbacks::{Callback, CallbackSpec, Recipient};
use crate::endpoint::store::{Tx, deliveries, groups, stream_events, waiters};
use crate::endpoint::whole_delivery::{WholeDelivery, output_without_event};
use crate::event::Json;
use crate::model::api::{
    Always, CallbackBody, CallbackOutput, CallbackRecipient, CallbackType, CallbackWaiter,
    GroupOutput, WaiterError, WaiterId,
};

/// The start of a body. If the callback has a delivery, its [`closing`] follows.
pub struct Opening {
    pub bytes: Vec<u8>,
    /// The first of its waiters.
    pub waiter_id: Option<WaiterId>,
}

pub fn callback_type(recipient: &Recipient) -> CallbackType {
    match recipient {
        Recipient::Subscriber(_) => CallbackType::Delivery,
        Recipient::Waiters { status, .. } => CallbackType::of(*status),
    }
}

pub fn opening(tx: &Tx, callback: &Callback) -> Result<Opening> {
    let (spec, r#type) = (&callback.spec, callback_type(&callback.spec.recipient));
    let mut resolved_by = None;
    let told = spec.recipient.waiters().iter().map(|seq| {
        let waiter = waiters::labels(tx.db, *seq)?;
        // A waiter that is resolved has its callbacks to itself.
        resolved_by = waiter.details.resolved_by.filter(|_| r#type == CallbackType::Resumed);
        let is_stream = waiter.is_stream;
        let place = |delivery| stream_events::place_of(tx.db, *seq, delivery);
        let has_count = is_stream && r#type != CallbackType::Event;
        Ok(CallbackWaiter {
            n: callback.delivery.filter(|_| is_stream).map(place).transpose()?.flatten(),
            event_count: has_count.then(|| stream_events::count(tx.db, *seq)).transpose()?,
            waiter_id: ids::waiter_at(tx, *seq, &waiter.nonce)?,
            tags: waiter.details.tags,
            context: waiter.details.context,
        })
    });
    let mut told = told.collect::<Result<Vec<_>>>()?;
    let waiter_id = told.first().map(|waiter| waiter.waiter_id.clone());
    let (recipient, error) = match &spec.recipient {
        Recipient::Subscriber(id) => {
            (CallbackRecipient::Subscriber { subscriber_id: id.clone() }, None)
        }
        Recipient::Waiters { status, batch, .. } => {
            let lone = told.pop_if(|_| !batch).map(CallbackRecipient::Waiter);
            (lone.unwrap_or(CallbackRecipient::Batch { waiters: told }), WaiterError::of(*status))
        }
    };
    let mut bytes = serde_json::to_vec(&CallbackBody {
        r#type,
        recipient,
        ok: error.is_none(),
        event_omitted: spec.omit_event.then_some(Always),
        error,
        output: group_output(tx, spec)?.map(CallbackOutput::Group),
    })?;
    if spec.delivery_id.is_some() {
        bytes.pop();
        bytes.extend(br#","output":{"#);
        if let Some(author) = resolved_by {
            bytes.extend(format!(r#""resolvedBy":{},"#, serde_json::to_string(&author)?).bytes());
        }
    }
    Ok(Opening { bytes, waiter_id })
}

/// Only a group resumes without a delivery.
fn group_output(tx: &Tx, spec: &CallbackSpec) -> Result<Option<GroupOutput>> {
    let has_resumed = callback_type(&spec.recipient) == CallbackType::Resumed;
    let group =
        spec.recipient.waiters().first().filter(|_| has_resumed && spec.delivery_id.is_none());
    group.map(|seq| Ok(GroupOutput { resumed: groups::output(tx.db, *seq)? })).transpose()
}

/// The fields of the output that are the delivery's own, and the end of the body.
pub fn closing(tx: &Tx, delivery: i64, omit_event: bool) -> Result<Vec<u8>> {
    let row = deliveries::get(tx.db, delivery)?;
    let event = if omit_event { String::new() } else { deliveries::event(tx.db, &row)? };
    closing_of(&WholeDelivery::new(tx, row, event)?, omit_event)
}

/// The same, of a delivery that is in memory.
pub fn closing_of(delivery: &WholeDelivery, omit_event: bool) -> Result<Vec<u8>> {
    let rest = serde_json::to_vec(&output_without_event(&delivery.row, delivery.id.clone()))?;
    // The output's own brace is the opening's to write.
    let rest = rest.get(1..).unwrap_or_default();
    // The event is known to be JSON, and a serialiser would read all of it to make sure.
    let event = Json::trusted(&delivery.event).text().as_bytes();
    let pieces: &[&[u8]] =
        if omit_event { &[rest, b"}"] } else { &[br#""event":"#, event, b",", rest, b"}"] };
    Ok(pieces.concat())
}
