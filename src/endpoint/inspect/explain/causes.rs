//! Naming the causes that keep a waiter waiting, the likeliest first.

use serde::Serialize;

use super::search::{self, Search};
use super::{groups, misses, partitions, streams};
use crate::base::error::Result;
use crate::base::limits::MINUTE_MS;
use crate::base::time::format_date;
use crate::endpoint::outbox::{next_attempt, unheard};
use crate::endpoint::store::config::Status;
use crate::endpoint::store::waiters::Waiter;
use crate::endpoint::store::{Tx, callbacks};
use crate::endpoint::tally::Refused;
use crate::endpoint::{ids, tally};
use crate::model::api::{
    CallbackCause, Cause, Date, Explanation, PlainCause, RefusalCause, Searched,
};
use crate::model::messages::endpoint::{Elsewhere, ExplainPlace, Inquiry, Sliced};
use crate::model::status::{CallbackStatus, WaiterStatus};

/// A refusal this long before the waiter still shows a fault in the set-up.
const REFUSALS_BEFORE_MS: i64 = 10 * MINUTE_MS;

/// An explanation, with what the edge must ask other partitions in order to finish it.
#[derive(Serialize)]
pub struct Explained {
    #[serde(flatten)]
    explanation: Explanation,
    #[serde(skip_serializing_if = "Option::is_none")]
    inquiry: Option<Inquiry>,
}

/// The explanation as it stands after one more slice of the search, and with what has been found
/// `elsewhere`.
pub fn explain(
    tx: &Tx,
    waiter: &Waiter,
    from: Option<ExplainPlace>,
    elsewhere: Option<Elsewhere>,
) -> Result<Sliced<Explained, ExplainPlace>> {
    let by_group = groups::cancelled_by_group(tx, waiter)?;
    let mut causes = Vec::from_iter(by_group.or_else(|| cancelled(waiter)));
    let has_inquired = elsewhere.is_some();
    let (mut search, mut inquiry, mut elsewhere) =
        (Search::default(), None, elsewhere.unwrap_or_default());
    let has_fault_elsewhere = !elsewhere.misses.is_empty();
    let mut is_left_elsewhere = false;
    if waiter.details.approval.is_some() {
        // No delivery can nearly match one: only the decision is ever stored.
        causes.extend(endpoint_causes(tx, waiter)?.into_iter().chain(undecided(waiter)));
    } else if waiter.status != WaiterStatus::Resumed && waiter.is_group() {
        causes.extend(groups::member_causes(tx, waiter)?);
    } else if waiter.status != WaiterStatus::Resumed {
        search = search::slice(tx, waiter, from)?;
        inquiry = partitions::inquiry(tx, waiter, &search);
        is_left_elsewhere = !elsewhere.coverage.is_finished
            && inquiry.as_ref().is_some_and(|it| it.search_through.is_some());
        causes.extend(delivery_causes(tx, waiter, &search, &mut elsewhere, is_left_elsewhere)?);
    }
    causes.extend(callback_causes(tx, waiter)?);
    let (rest, own) = (search.rest(), search.searched());
    let missing = own.missing.saturating_add(elsewhere.coverage.missing);
    let is_finished = search.is_finished() && !is_left_elsewhere;
    let has_fault = search.has_fault() || has_fault_elsewhere;
    let blind_spot = blind_spot(is_finished, missing).filter(|_| !has_fault);
    let is_nearer_elsewhere = has_fault_elsewhere || search.nearest.is_empty();
    let explanation = Explanation {
        id: ids::waiter(tx, waiter)?,
        status: waiter.status,
        summary: summary(tx, waiter, causes.first(), blind_spot)?,
        causes,
        searched: Searched {
            complete: is_finished && missing == 0,
            deliveries: own.deliveries.saturating_add(elsewhere.coverage.deliveries),
            missing,
        },
        nearest: match is_nearer_elsewhere {
            true => elsewhere.nearest,
            false => search.nearest.into_iter().map(|near| near.shown).collect(),
        },
        pagination: None,
    };
    let inquiry = inquiry.filter(|_| rest.is_none() && !has_inquired);
    Ok(Sliced { done: Explained { explanation, inquiry }, rest })
}

fn delivery_causes(
    tx: &Tx,
    waiter: &Waiter,
    search: &Search,
    elsewhere: &mut Elsewhere,
    is_left_elsewhere: bool,
) -> Result<Vec<Cause>> {
    let mut misses = misses::causes(tx, waiter, search)?;
    misses.append(&mut elsewhere.misses);
    let never_came = misses.is_empty()
        && search.searched().complete
        && !is_left_elsewhere
        && elsewhere.coverage.missing == 0
        && !search.has_taken_some
        && waiter.status != WaiterStatus::Cancelled;
    let mut causes = endpoint_causes(tx, waiter)?;
    causes.extend(streams::until_not_met(tx, waiter)?);
    // A delivery of its own says more than a refused request, which may be junk.
    causes.extend(misses.into_iter().chain(refusal_causes(
        tx,
        waiter.created_at,
        waiter.settled_at,
    )?));
    causes.append(&mut elsewhere.refusals);
    let is_faultless = causes.is_empty();
    let absence =
        never_came.then(|| misses::never_came(waiter, search, elsewhere.coverage.has_any));
    causes.extend(absence.filter(|it| is_faultless || matches!(it, Cause::NoDeliveries(_))));
    Ok(causes)
}

fn plain(message: &str) -> PlainCause {
    PlainCause { message: message.into() }
}

fn cancelled(waiter: &Waiter) -> Option<Cause> {
    let last_way = match waiter.is_group() {
        true => "because too many of its members were",
        false => "by the deletion of its endpoint",
    };
    let message = format!(
        "It was cancelled by its run, by an operator or {last_way}, and no event can resume it now."
    );
    (waiter.status == WaiterStatus::Cancelled).then(|| Cause::Cancelled(plain(&message)))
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

/// For a waiter that was created, and perhaps ended, at these times.
pub fn refusal_causes(tx: &Tx, created_at: i64, settled_at: Option<i64>) -> Result<Vec<Cause>> {
    let period = created_at - REFUSALS_BEFORE_MS..=settled_at.unwrap_or(tx.now);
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
    let states = all.iter().map(|it| Ok((next_attempt(tx, it)?, unheard::error(tx, it)?)));
    let states = states.collect::<Result<Vec<_>>>()?;
    let causes = all.into_iter().zip(states).filter_map(|(callback, (attempt, unheard))| {
        let is_unheard = unheard.is_some();
        let (destination, attempts, last_error) =
            (callback.destination, callback.attempts, unheard.or(callback.round.last_error)?);
        let failed = match attempts {
            0 => format!("was never sent: {last_error}"),
            _ => format!("failed on attempt {attempts}: {last_error}"),
        };
        let what = match callback.status {
            CallbackStatus::Accepted => return None,
            CallbackStatus::Pending if is_unheard => {
                format!("is waiting. {last_error}: start `hookwait listen`, and it goes at once.")
            }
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

/// Where the search could not look.
fn blind_spot(is_finished: bool, missing: i64) -> Option<String> {
    if !is_finished {
        return Some(
            "Its event is not among the deliveries searched so far, and more are left.".into(),
        );
    }
    match missing {
        0 => None,
        1 => Some("1 delivery is gone or unreadable, and may have been its event.".into()),
        count => {
            Some(format!("{count} deliveries are gone or unreadable, and may include its event."))
        }
    }
}

fn summary(
    tx: &Tx,
    waiter: &Waiter,
    first_cause: Option<&Cause>,
    blind_spot: Option<String>,
) -> Result<String> {
    let ended_at = format_date(waiter.settled_at.unwrap_or(waiter.expires_at));
    let state = match (waiter.status, &waiter.delivery_id) {
        (WaiterStatus::Waiting, _) if waiter.is_group() => "Still waiting.".into(),
        (WaiterStatus::Waiting, _) => format!("Still waiting, until {ended_at}."),
        (WaiterStatus::TimedOut, _) => format!("Timed out at {ended_at}."),
        (WaiterStatus::Cancelled, _) => format!("Cancelled at {ended_at}."),
        (WaiterStatus::Resumed, Some(id)) if waiter.details.resolved_by.is_some() => {
            format!("Resumed by hand at {ended_at}, with delivery {id}.")
        }
        (WaiterStatus::Resumed, Some(id)) => format!("Resumed at {ended_at} by delivery {id}."),
        (WaiterStatus::Resumed, None) => format!("Resumed at {ended_at}."),
    };
    let progress = match waiter.is_group() {
        true => Some(groups::progress(tx, waiter)?),
        false => streams::progress(tx, waiter)?,
    };
    let cause = first_cause.map(|cause| cause.message().to_owned());
    let sentences = [Some(state), progress, cause, blind_spot];
    Ok(sentences.into_iter().flatten().collect::<Vec<_>>().join(" "))
}
