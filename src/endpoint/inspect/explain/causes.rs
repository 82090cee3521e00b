//! Naming the causes that keep a waiter waiting, the likeliest first.

use super::nearest::{self, Near, Search, Timing};
use super::{groups, streams};
use crate::base::error::Result;
use crate::base::limits::MINUTE_MS;
use crate::base::time::{format_date, format_duration};
use crate::endpoint::outbox::next_attempt;
use crate::endpoint::store::config::Status;
use crate::endpoint::store::waiters::Waiter;
use crate::endpoint::store::{Tx, callbacks};
use crate::endpoint::tally::Refused;
use crate::endpoint::{ids, tally};
use crate::event::shorten;
use crate::model::api::{
    CallbackCause, Cause, Date, DeliveryCause, Explanation, PlainCause, RefusalCause, Searched,
};
use crate::model::status::{CallbackStatus, WaiterStatus};

/// Deliveries shown, and the most that are named as causes.
const NEAREST: usize = 5;
/// A refusal this long before the waiter still shows a fault in the set-up.
const REFUSALS_BEFORE_MS: i64 = 10 * MINUTE_MS;

pub fn explain(tx: &mut Tx, waiter: &Waiter) -> Result<Explanation> {
    let mut causes = Vec::from_iter(groups::cancelled_by_group(tx, waiter)?);
    let mut search = Search::nothing();
    if waiter.details.approval.is_some() {
        // No delivery can nearly match one: only the decision is ever stored.
        causes.extend(endpoint_causes(tx, waiter)?.into_iter().chain(undecided(waiter)));
    } else if waiter.status != WaiterStatus::Resumed && waiter.is_group() {
        causes.extend(groups::member_causes(tx, waiter)?);
    } else if waiter.status != WaiterStatus::Resumed {
        search = nearest::search(tx, waiter)?;
        causes.extend(endpoint_causes(tx, waiter)?);
        causes.extend(streams::until_not_met(tx, waiter)?);
        causes.extend(search.nearest.iter().take(NEAREST).flat_map(|it| missed_match(waiter, it)));
        let refusals = refusal_causes(tx, waiter)?;
        // A delivery that nearly matched says more than a refused request, which may be junk.
        if search.best_in_time().is_some_and(Near::is_close) {
            causes.extend(near_misses(&search).into_iter().chain(refusals));
        } else {
            causes.extend(refusals.into_iter().chain(near_misses(&search)));
        }
    }
    causes.extend(callback_causes(tx, waiter)?);
    Ok(Explanation {
        id: ids::waiter(tx, waiter)?,
        status: waiter.status,
        summary: summary(tx, waiter, causes.first())?,
        causes,
        nearest: search.nearest.into_iter().take(NEAREST).map(|near| near.shown).collect(),
        searched: Searched { deliveries: search.searched, complete: search.is_complete },
    })
}

fn plain(message: &str) -> PlainCause {
    PlainCause { message: message.into() }
}

fn about(near: &Near, what: &str) -> DeliveryCause {
    let delivery_id = near.shown.delivery_id.clone();
    DeliveryCause { message: format!("Delivery {delivery_id} {what}"), delivery_id }
}

fn undecided(approval: &Waiter) -> Option<Cause> {
    let message = match approval.status {
        WaiterStatus::Resumed => return None,
        WaiterStatus::Waiting => "Nobody has answered yet. Check that the person has its link.",
        WaiterStatus::TimedOut | WaiterStatus::Cancelled => "Nobody had answered by then.",
    };
    Some(Cause::Undecided(plain(message)))
}

fn endpoint_causes(tx: &Tx, waiter: &Waiter) -> Result<Vec<Cause>> {
    let config = tx.config();
    let mut causes = Vec::new();
    if !waiter.is_waiting() || !config.exists() {
        return Ok(causes);
    }
    if config.status == Status::Inactive {
        let message = "The endpoint is disabled, so it takes no deliveries. Enable it.";
        causes.push(Cause::EndpointDisabled(plain(message)));
    }
    if config.secrets.is_empty() && tx.state.parsed.source()?.needs_secret() {
        let message = "The endpoint has no secret, so no delivery can be verified. Set it.";
        causes.push(Cause::NoSecret(plain(message)));
    }
    Ok(causes)
}

fn refusal_causes(tx: &mut Tx, waiter: &Waiter) -> Result<Vec<Cause>> {
    let period = waiter.created_at - REFUSALS_BEFORE_MS..=waiter.settled_at.unwrap_or(tx.now);
    let cause = |refused: Refused| {
        let (advice, Refused { reason, count, last_at }) = (refused.advice(), refused);
        let requests = if count == 1 { "request" } else { "requests" };
        let message = format!(
            "The endpoint refused {count} {requests} ({reason}), the last at {}. {advice}",
            format_date(last_at)
        );
        Cause::Refused(RefusalCause { message, count, last_at: Date(last_at), reason })
    };
    Ok(tally::refusals_during(tx, period)?.into_iter().map(cause).collect())
}

fn callback_causes(tx: &Tx, waiter: &Waiter) -> Result<Vec<Cause>> {
    let seqs = [waiter.callbacks(), streams::failing_callbacks(tx, waiter)?].concat();
    let all = callbacks::among(tx.db, &seqs)?;
    let attempts = all.iter().map(|it| next_attempt(tx, it)).collect::<Result<Vec<_>>>()?;
    let causes = all.into_iter().zip(attempts).filter_map(|(callback, attempt)| {
        let (destination, attempts, last_error) =
            (callback.destination, callback.attempts, callback.round.last_error?);
        let failed = format!("failed on attempt {attempts}: {last_error}");
        let what = match callback.status {
            CallbackStatus::Accepted => return None,
            CallbackStatus::Pending if attempt.is_held => format!(
                "{failed}. Many are failing there, so it waits until one succeeds, and goes at {} \
                 at the soonest.",
                format_date(attempt.at)
            ),
            CallbackStatus::Pending => {
                format!("{failed}. It is tried again at {}.", format_date(attempt.at))
            }
            CallbackStatus::Failed => {
                format!("{failed}. It was given up: redeliver it once the cause is mended.")
            }
            CallbackStatus::Cancelled => "was cancelled. Redeliver the waiter to send it.".into(),
        };
        let message = format!("The callback to {destination} {what}");
        Some(Cause::CallbackFailing(CallbackCause { message, attempts, destination, last_error }))
    });
    Ok(causes.collect())
}

/// A delivery that has everything the waiter wants, and why it did not count.
fn missed_match(waiter: &Waiter, near: &Near) -> Vec<Cause> {
    if !near.is_match {
        return Vec::new();
    }
    let mistimed = match near.timing {
        Timing::Before => {
            let early = format_duration((waiter.created_at - near.shown.created_at.0).max(1));
            let what = format!(
                "matches, but came {early} before the waiter. Create the waiter before the call \
                 that causes the webhook, or give it a lookback."
            );
            Some(Cause::ArrivedBeforeWaiter(about(near, &what)))
        }
        Timing::After => {
            let what = "matches, but came after the waiter had ended.";
            Some(Cause::ArrivedAfterWaiter(about(near, what)))
        }
        Timing::AtAnotherUrl => {
            let what =
                "matches, but came to another waiter's own URL, which resumes only that waiter.";
            Some(Cause::WrongUrl(about(near, what)))
        }
        Timing::During => None,
    };
    let dropped = near.was_sent_again.then(|| {
        let what = "was sent again after the waiter was created. That copy would have matched, but \
                    was dropped as a duplicate.";
        Cause::DuplicateDropped(about(near, what))
    });
    mistimed.into_iter().chain(dropped).collect()
}

/// What kept the best of the deliveries that came in time from matching.
fn near_misses(search: &Search) -> Vec<Cause> {
    // A stream that has events shows that its match is right, and the rest are other runs' events.
    let says_something = |near: &&Near| !search.has_taken_some || near.filter_miss.is_some();
    let Some(near) = search.best_in_time().filter(says_something) else {
        return none_in_time(search).into_iter().collect();
    };
    let paths = near.shown.paths.iter().filter(|check| !check.matches).map(|check| {
        let (path, wish) =
            (&check.path, format!("the waiter expects {:?}", shorten(&check.expected)));
        match &check.actual {
            None => Cause::PathMissing(about(near, &format!("has no {path}; {wish}."))),
            Some(actual) => {
                Cause::ValueMismatch(about(near, &format!("has {path} = {actual:?}; {wish}.")))
            }
        }
    });
    let filter = near.filter_miss.iter();
    let filter =
        filter.map(|miss| Cause::FilterFailed(about(near, &format!("failed the filter: {miss}."))));
    paths.chain(filter).collect()
}

/// Why no delivery came in time, unless one that matches has said so already.
fn none_in_time(search: &Search) -> Option<Cause> {
    if search.has_taken_some || search.nearest.iter().any(|it| it.is_match) {
        return None;
    }
    if let Some(late) = search.nearest.iter().find(|it| it.timing == Timing::After) {
        let what = "came after the waiter had ended, and would not have matched it.";
        return Some(Cause::ArrivedAfterWaiter(about(late, what)));
    }
    let message = "No delivery has reached this waiter's URL since it was created. Check that the \
                   provider has the URL and sends this kind of event.";
    search.is_complete.then(|| Cause::NoDeliveries(plain(message)))
}

fn summary(tx: &Tx, waiter: &Waiter, first_cause: Option<&Cause>) -> Result<String> {
    let ended_at = format_date(waiter.settled_at.unwrap_or(waiter.expires_at));
    let state = match (waiter.status, &waiter.delivery_id) {
        (WaiterStatus::Waiting, _) if waiter.is_group() => "Still waiting.".into(),
        (WaiterStatus::Waiting, _) => format!("Still waiting, until {ended_at}."),
        (WaiterStatus::TimedOut, _) => format!("Timed out at {ended_at}."),
        (WaiterStatus::Cancelled, _) => format!("Cancelled at {ended_at}."),
        (WaiterStatus::Resumed, Some(id)) => format!("Resumed at {ended_at} by delivery {id}."),
        (WaiterStatus::Resumed, None) => format!("Resumed at {ended_at}."),
    };
    let progress = match waiter.is_group() {
        true => Some(groups::progress(tx, waiter)?),
        false => streams::progress(tx, waiter)?,
    };
    let sentences = [Some(state.as_str()), progress.as_deref(), first_cause.map(Cause::message)];
    Ok(sentences.into_iter().flatten().collect::<Vec<_>>().join(" "))
}
