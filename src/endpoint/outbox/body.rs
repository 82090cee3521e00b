//! A callback's body, in two pieces. The second holds the event and is the same for every waiter,
//! so a fan-out builds it, and hands it to a sender, once.

use crate::base::error::{Error, Result};
use crate::base::exact_alloc;
use crate::endpoint::ids;
use crate::endpoint::store::callbacks::{CallbackSpec, Recipient};
use crate::endpoint::store::{Tx, deliveries, waiters};
use crate::endpoint::whole_delivery::{WholeDelivery, output_without_event};
use crate::model::api::{
    Always, CallbackBody, CallbackRecipient, CallbackType, CallbackWaiter, WaiterError, WaiterId,
};

/// The start of a body. If the callback has a delivery, its [`closing`] follows.
pub struct Opening {
    pub bytes: Vec<u8>,
    /// The first of its waiters.
    pub waiter_id: Option<WaiterId>,
}

pub fn callback_type(recipient: &Recipient) -> Result<CallbackType> {
    match recipient {
        Recipient::Subscriber(_) => Ok(CallbackType::Delivery),
        Recipient::Waiters { status, .. } => CallbackType::of(*status)
            .ok_or_else(|| Error::unavailable("A callback names a waiter that has not ended")),
    }
}

pub fn opening(tx: &Tx, spec: &CallbackSpec) -> Result<Opening> {
    let told = spec.recipient.waiters().iter().map(|seq| {
        let waiter = waiters::get(tx.db, *seq)?;
        Ok(CallbackWaiter {
            waiter_id: ids::waiter(tx, &waiter)?,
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
        r#type: callback_type(&spec.recipient)?,
        recipient,
        ok: error.is_none(),
        event_omitted: spec.omit_event.then_some(Always),
        error,
        output: None,
    })?;
    if spec.delivery_id.is_some() {
        bytes.pop();
        bytes.extend(br#","output":"#);
    }
    Ok(Opening { bytes, waiter_id })
}

pub fn closing(tx: &Tx, delivery: i64, omit_event: bool) -> Result<Vec<u8>> {
    let row = deliveries::get(tx.db, delivery)?;
    let mut bytes = if omit_event {
        serde_json::to_vec(&output_without_event(&row, ids::delivery(tx, row.seq, &row.nonce)?))?
    } else {
        exact_alloc::to_vec(&WholeDelivery::of(tx, row)?.output()?)?
    };
    bytes.push(b'}');
    Ok(bytes)
}
