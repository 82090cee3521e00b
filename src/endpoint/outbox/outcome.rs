//! Recording what came of attempts.

use serde_json::json;

use super::capacity::Leased;
use super::outage::Outage;
use super::{cancel, retry, unheard};
use crate::base::error::Result;
use crate::base::limits::{ATTEMPT_MS, CALLBACK_LEASE_MS, FAILING_MS};
use crate::base::runtime::random;
use crate::endpoint::latency;
use crate::endpoint::room::evictor;
use crate::endpoint::store::callbacks::{Callback, CallbackSpec, Recipient};
use crate::endpoint::store::deferred::{self, Deferral};
use crate::endpoint::store::{Tx, callbacks, unless_unreadable};
use crate::model::api::AlertKind;
use crate::model::messages::sender::{CONNECTION_FAILED, NO_ANSWER, RUN_NOT_WAITING, Verdict};
use crate::model::status::WaiterStatus;

/// An attempt that has ended.
pub struct Attempt {
    pub leased: Leased,
    pub verdict: Verdict,
}

/// Attempts that were handed to one destination's senders, and so tell of its health.
pub fn record_all(tx: &mut Tx, destination: &str, attempts: &[Attempt]) -> Result<()> {
    let mut outage = Outage::at(tx, destination)?;
    for attempt in attempts {
        match attempt.verdict {
            Verdict::Retry { .. } | Verdict::Skipped => {}
            Verdict::Unheard { ticket } => unheard::begin(tx, destination, ticket, &mut outage),
            _ => outage.note_answer(tx, attempt.leased.route),
        }
        record(tx, attempt, Some(&mut outage))?;
    }
    let accepted = attempts.iter().filter(|it| it.verdict == Verdict::Accepted).count();
    evictor::note_ended_callbacks(tx, accepted)?;
    outage.save(tx)
}

/// With no `outage`, the attempt never left, and its failure is not the destination's.
pub fn record(tx: &mut Tx, attempt: &Attempt, outage: Option<&mut Outage>) -> Result<()> {
    let Attempt { leased: Leased { callback: seq, route, until: leased_until }, ref verdict } =
        *attempt;
    let error = match verdict {
        Verdict::Accepted => {
            latency::note_accepted(tx, seq, leased_until)?;
            return callbacks::accept(tx.db, seq, leased_until, tx.now);
        }
        Verdict::Skipped | Verdict::Unheard { .. } => None,
        Verdict::Retry { error, .. } | Verdict::NoSuchRun { error } | Verdict::Final { error } => {
            Some(error)
        }
    };
    let callback = unless_unreadable(callbacks::find(tx.db, seq))?.flatten();
    let Some(callback) = callback.filter(|it| it.leased_until == leased_until) else {
        return Ok(());
    };
    let Some(error) = error else {
        tx.state.note_due(&callback.destination, callback.due_at);
        return callbacks::unlease(tx.db, seq);
    };
    let [jitter] = random(tx.host);
    let scheduled = retry::next_attempt(&callback, verdict, tx.now, jitter);
    let finds_no_run = matches!(verdict, Verdict::NoSuchRun { .. });
    let is_repeat = finds_no_run && repeats_a_lost_answer(&callback);
    let is_unwanted = is_repeat || (finds_no_run && may_find_no_run(&callback.spec, error));
    if is_unwanted && scheduled.is_none() {
        // A wrong URL or namespace looks the same, so it leaves a trace.
        tx.warn(
            "runs_not_found",
            1,
            json!({ "destination": callback.destination, "error": error }),
        );
        let note =
            if is_repeat { ", most likely by the first call, whose answer was lost" } else { "" };
        return cancel::end(tx, &[seq], &format!("{error}{note}"));
    }
    let mut deferral = None;
    if let (Verdict::Retry { not_before_ms, .. }, Some(outage)) = (verdict, outage) {
        let has_hung = tx.now >= leased_until - CALLBACK_LEASE_MS + ATTEMPT_MS;
        let due_at = retry::last_held_attempt(&callback.round);
        let hold = outage.note_failure(tx, &callback, route, has_hung).filter(|_| tx.now < due_at);
        deferral = hold.map(|hold| {
            let asked = tx.now + (*not_before_ms).clamp(0, due_at - tx.now);
            let not_before = scheduled.filter(|_| hold.keeps_schedule).unwrap_or(asked).min(due_at);
            Deferral { hold: hold.id, route, not_before, due_at }
        });
    }
    let next_attempt = deferral.as_ref().map(|_| deferred::DEFERRED).or(scheduled);
    callbacks::fail(tx.db, seq, error, next_attempt, tx.now)?;
    if let Some(deferral) = &deferral {
        deferred::add(tx.db, seq, &callback.destination, deferral)?;
    }
    if let Some(at) = deferral.map(|it| it.due_at).or(scheduled) {
        tx.state.note_due(&callback.destination, at);
    }
    let event = if next_attempt.is_some() { "callbacks_retrying" } else { "callbacks_failed" };
    if !is_unwanted {
        let patience_ms = next_attempt.map_or(0, |_| FAILING_MS);
        tx.volatile.check_alert_at(AlertKind::CallbacksFailing, tx.now + patience_ms);
        tx.warn(event, 1, json!({ "destination": callback.destination, "error": error }));
    }
    Ok(())
}

/// The loser of a race calls a run that has finished, and so does the timeout of a task that was
/// stopped. No event is lost by that, so it is no fault and alerts nobody.
fn may_find_no_run(CallbackSpec { target, recipient, .. }: &CallbackSpec, error: &str) -> bool {
    let is_failure = matches!(
        recipient,
        Recipient::Waiters { status: WaiterStatus::TimedOut | WaiterStatus::Cancelled, .. }
    );
    // Only the sender has seen enough of a sealed URL to tell that it is an adapter's.
    error.starts_with(RUN_NOT_WAITING) || (target.takes_one_call() && is_failure)
}

/// A task refuses the repeat of a call that it took. Only a second attempt is taken for one: over a
/// longer outage the task may well have timed out, and then an event has reached nobody.
fn repeats_a_lost_answer(Callback { spec, attempts, round, created_at, .. }: &Callback) -> bool {
    let is_first_round = round.started_at == *created_at;
    let is_lost = match &round.last_error {
        Some(error) => error == CONNECTION_FAILED || error.starts_with(NO_ANSWER),
        // The object restarted before it could record the answer.
        None => true,
    };
    spec.target.takes_one_call() && *attempts == 2 && is_first_round && is_lost
}
