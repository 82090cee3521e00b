//! Taking a person's answer to an approval. One that is valid and first becomes an event, which
//! [`Intake`] takes as it does any that comes to a waiter's own URL. No other is stored.

use data_encoding::HEXLOWER;

use super::budget::Budget;
use super::ingest::Intake;
use super::matching::Work;
use super::passed_over::PassedOver;
use crate::base::digest::sha256;
use crate::base::error::{Error, Result};
use crate::base::http::Headers;
use crate::base::limits::COMMENT_CHARS;
use crate::endpoint::store::Tx;
use crate::endpoint::store::config::Status;
use crate::endpoint::waiters::{approval, end};
use crate::model::api::{Date, Decision};
use crate::model::ids::RowRef;
use crate::model::messages::endpoint::{
    Answer, Answered, Content, IncomingEvent, Ingest, Ingested,
};

/// The check and the delivery share a transaction, so the first answer stands under any race.
pub fn decide(tx: &mut Tx, link: RowRef, answer: Answer) -> Result<Answered> {
    let (waiter, asked) = approval::at_link(tx, &link)?;
    let waiter = end::up_to_date(tx, waiter)?;
    let Answer { choice, comment, email } = answer;
    let comment = comment.filter(|_| asked.comment);
    if !waiter.is_waiting() {
        // A double click, or a message whose reply was lost, must not be told that it came too late.
        let is_copy = approval::decision(tx, &waiter)?
            .is_some_and(|it| (Some(it.choice), it.comment, it.email) == (choice, comment, email));
        return Ok(if is_copy { Answered::Stands } else { Answered::TooLate });
    }
    if tx.config().status != Status::Active {
        return Ok(Answered::Paused);
    }
    let Some(choice) = choice.filter(|it| asked.choices.contains(it)) else {
        return Ok(Answered::UnknownChoice);
    };
    if comment.as_ref().is_some_and(|it| it.chars().count() > COMMENT_CHARS) {
        return Ok(Answered::CommentTooLong);
    }
    deliver(tx, link, &Decision { choice, comment, decided_at: Date(tx.now), email })?;
    Ok(Answered::Stands)
}

/// The delivery has no headers: a browser's say who the visitor is, and nothing that a run needs.
fn deliver(tx: &mut Tx, url: RowRef, decision: &Decision) -> Result<()> {
    let json = serde_json::to_vec(decision)?;
    let body_hash = HEXLOWER.encode(&sha256(&[&json]));
    let event = IncomingEvent {
        json: 0..json.len(),
        external_id: None,
        dedupe_key: body_hash.clone(),
        key_without_query: None,
        dedupe_window_ms: 0,
    };
    let content = Content::Events {
        headers: Headers::new(),
        query: None,
        body_hash,
        weak_signature: None,
        events: vec![event],
    };
    let request = Ingest { url, verifier_version: tx.config().version, request_id: None, content };
    let passed_over = &mut PassedOver::default();
    let mut work = Work { budget: Budget::slice(tx.host), passed_over, is_batch: false };
    let taken = Intake::of(&request).map(|mut intake| intake.slice(tx, &json, &mut work));
    match taken.transpose()?.transpose()?.flatten() {
        Some(Ingested::Accepted { .. }) => Ok(()),
        _ => Err(Error::unavailable("The decision was not stored")),
    }
}
