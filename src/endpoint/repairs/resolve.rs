//! Resuming one waiter by hand, whatever its match and filter say.

use data_encoding::HEXLOWER;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::base::digest::sha256;
use crate::base::error::{Code, Error, Result};
use crate::base::http::Headers;
use crate::base::input;
use crate::base::limits::COMMENT_CHARS;
use crate::endpoint::deliveries::record::{self, Takers};
use crate::endpoint::store::stream_events::{self, StreamEvent};
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::store::{Tx, deliveries};
use crate::endpoint::waiters::approval;
use crate::endpoint::waiters::settle::Settlement;
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::model::api::{Approval, Author, Date, Decision};
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::Resolution;
use crate::model::status::WaiterStatus;

/// The part of an approval's [`Decision`] that an operator gives.
#[derive(Deserialize, PartialEq)]
struct Chosen {
    choice: String,
    comment: Option<String>,
}

/// Gives the waiter as it then is.
pub fn resolve(tx: &mut Tx, mut waiter: Waiter, with: &Resolution) -> Result<Waiter> {
    if !waiter.is_waiting() {
        return if is_repeat(tx, &waiter, with)? { Ok(waiter) } else { Err(too_late(&waiter)) };
    }
    if waiter.is_group() {
        let problem = "is a group, which has no event of its own. Resolve its members";
        return Err(Error::invalid("waiter", problem));
    }
    if !tx.config().exists() {
        return Err(Error::endpoint_not_found());
    }
    waiter.details.resolved_by = Some(Author::Operator);
    waiters::save_details(tx.db, &waiter)?;
    match (with, &waiter.details.approval) {
        (Resolution::Delivery(id), None) => with_stored(tx, &waiter, id),
        (Resolution::Event(event), None) => with_written(tx, &waiter, event.get().to_owned()),
        (Resolution::Event(event), Some(asked)) => {
            let Chosen { choice, comment } = chosen(asked, event)?;
            let decision = Decision { choice, comment, decided_at: Date(tx.now), email: None };
            with_written(tx, &waiter, serde_json::to_string(&decision)?)
        }
        (Resolution::Delivery(_), Some(_)) => {
            Err(Error::invalid("deliveryId", "an approval takes an event with one of its choices"))
        }
    }?;
    waiters::get(tx.db, waiter.seq)
}

fn with_stored(tx: &mut Tx, waiter: &Waiter, id: &RowRef) -> Result<()> {
    let delivery = WholeDelivery::of(tx, deliveries::by_id(tx.db, id)?)?;
    if id.seq < tx.config().first_delivery {
        let problem = "is a delivery of a deleted endpoint that had this name";
        return Err(Error::invalid("deliveryId", problem));
    }
    if is_another_tenants(tx, waiter, &delivery) {
        let problem = "came while the endpoint had another tenant than this waiter's";
        return Err(Error::invalid("deliveryId", problem));
    }
    match stream_events::place_of(tx.db, waiter.seq, id.seq)? {
        None => {
            deliveries::count_late_matches(tx.db, id.seq, 1)?;
            give_as_last(tx, waiter, &delivery)
        }
        Some(n) if n == stream_events::count(tx.db, waiter.seq)? => end_with(tx, waiter, &delivery),
        Some(n) => {
            let problem = format!("is this stream's event {n}, and only its latest can end it");
            Err(Error::invalid("deliveryId", problem))
        }
    }
}

fn is_another_tenants(tx: &Tx, waiter: &Waiter, delivery: &WholeDelivery) -> bool {
    let mut of_targets = waiter.targets.iter().filter_map(|it| it.tenant.as_ref());
    let of_delivery = delivery.row.details.endpoint.tenant_id.as_ref();
    delivery.row.seq < tx.config().first_delivery_for(waiter.seq)
        || of_delivery.is_some_and(|tenant| of_targets.any(|it| it != tenant))
}

/// It is stored as if it had come to the waiter's own URL, so nothing else can ever take it.
fn with_written(tx: &mut Tx, waiter: &Waiter, event: String) -> Result<()> {
    let body_hash = HEXLOWER.encode(&sha256(&[event.as_bytes()]));
    let mut details = record::details(tx, &Headers::new(), &body_hash, Some(waiter))?;
    details.written_by = Some(Author::Operator);
    let mut delivery = record::begin(tx, details, event)?;
    delivery.row.own_url_of = Some(waiter.seq);
    give_as_last(tx, waiter, &delivery)?;
    record::store(tx, delivery, Takers { resumed: 1, ..Takers::default() }).map(drop)
}

fn give_as_last(tx: &mut Tx, waiter: &Waiter, delivery: &WholeDelivery) -> Result<()> {
    if waiter.stream.is_some() {
        let n = stream_events::count(tx.db, waiter.seq)? + 1;
        let event = StreamEvent { n, delivery: delivery.row.seq, delivery_id: delivery.id.clone() };
        stream_events::insert(tx.db, waiter.seq, &event, &[])?;
    }
    end_with(tx, waiter, delivery)
}

fn end_with(tx: &mut Tx, waiter: &Waiter, delivery: &WholeDelivery) -> Result<()> {
    Settlement::resumed_by(delivery).settle_one(tx, waiter.as_live()).map(drop)
}

fn chosen(asked: &Approval, event: &RawValue) -> Result<Chosen> {
    let chosen = serde_json::from_str::<Chosen>(event.get()).ok();
    let chosen = chosen.filter(|it| asked.choices.contains(&it.choice)).ok_or_else(|| {
        let choices = &asked.choices;
        Error::invalid("event", format!("an approval's must have a choice, one of {choices:?}"))
    })?;
    let check = |comment: &String| input::check_length("event.comment", comment, COMMENT_CHARS);
    chosen.comment.iter().try_for_each(check)?;
    Ok(chosen)
}

/// Whether this very request is what resumed the waiter.
fn is_repeat(tx: &Tx, waiter: &Waiter, with: &Resolution) -> Result<bool> {
    let Some(seq) = waiter.delivery.filter(|_| waiter.details.resolved_by.is_some()) else {
        return Ok(false);
    };
    Ok(match (with, &waiter.details.approval) {
        (Resolution::Delivery(id), _) => id.seq == seq,
        (Resolution::Event(event), None) => {
            WholeDelivery::find(tx, seq)?.is_some_and(|it| it.event == event.get())
        }
        (Resolution::Event(event), Some(asked)) => {
            approval::decision(tx, waiter)?.is_some_and(|Decision { choice, comment, .. }| {
                chosen(asked, event) == Ok(Chosen { choice, comment })
            })
        }
    })
}

fn too_late(waiter: &Waiter) -> Error {
    Code::TooLate.error(match (waiter.status, &waiter.delivery_id) {
        (WaiterStatus::TimedOut, _) => "This waiter has already timed out.".into(),
        (WaiterStatus::Cancelled, _) => "This waiter has already been cancelled.".into(),
        (_, Some(id)) => format!("This waiter has already been resumed, by delivery {id}."),
        (_, None) => "This waiter has already been resumed.".into(),
    })
}
