//! Whether an ended waiter's result has been handed over, and a stream's events with it. Until
//! then, a run may still need them.

use super::retention::Retention;
use crate::base::error::{Code, Result};
use crate::endpoint::store::Tx;
use crate::endpoint::store::callbacks::{self, Callback};
use crate::endpoint::store::stream_events::{self, EventCallbacks};
use crate::endpoint::store::waiters::{self, Waiter};
use crate::model::status::{CallbackStatus, WaiterStatus};

/// Each target may be another run, so each must have accepted a callback that carried the result,
/// or else there must have been a read for it. With no target, one read is enough. The same goes
/// for each of a stream's events.
pub fn is_handed_over(
    waiter: &Waiter,
    its_callbacks: &[Callback],
    events: &EventCallbacks,
) -> bool {
    is_result_handed_over(waiter, its_callbacks) && are_events_handed_over(waiter, events)
}

/// Whoever cancels a waiter knows how it ended, and seldom reads it. That does not stand for a
/// callback that failed, a stream's events or a group's members.
pub fn is_known_cancel(
    waiter: &Waiter,
    its_callbacks: &[Callback],
    events: &EventCallbacks,
) -> bool {
    waiter.status == WaiterStatus::Cancelled
        && !waiter.is_group()
        && its_callbacks.iter().all(|it| it.status != CallbackStatus::Failed)
        && are_events_handed_over(waiter, events)
}

fn are_events_handed_over(waiter: &Waiter, events: &EventCallbacks) -> bool {
    events.fewest_told.is_none_or(|told| told + stream_readers(waiter) >= runs(waiter))
}

fn is_result_handed_over(waiter: &Waiter, its_callbacks: &[Callback]) -> bool {
    // A target that asks for no event reads its result, even that of a timeout.
    let has_told = |Callback { status, spec, .. }: &&Callback| {
        *status == CallbackStatus::Accepted && !spec.omit_event && !spec.target.omit_event()
    };
    // A read is not tied to a run, so among several it cannot stand for one that was never told.
    let has_failed = |it: &Callback| it.status == CallbackStatus::Failed;
    if waiter.targets.len() > 1 && its_callbacks.iter().any(has_failed) {
        return false;
    }
    let readers = waiter.reads.max(stream_readers(waiter));
    its_callbacks.iter().filter(has_told).count() + readers >= runs(waiter)
}

fn runs(waiter: &Waiter) -> usize {
    waiter.targets.len().max(1)
}

/// How many have read a stream through to its end.
fn stream_readers(waiter: &Waiter) -> usize {
    waiter.stream.as_ref().map_or(0, |it| it.reads.with_last_event.max(it.reads.empty))
}

/// How a waiter's `waiter.event` callbacks stand, at no cost unless it is a stream.
pub fn event_callbacks(tx: &Tx, waiter: &Waiter) -> Result<EventCallbacks> {
    match waiter.stream {
        Some(_) => stream_events::callbacks(tx.db, waiter.seq, waiter.delivery),
        None => Ok(EventCallbacks::default()),
    }
}

/// Notes that a caller is being given the waiter's result, if it has one and that is news.
pub fn note_read(tx: &mut Tx, waiter: &Waiter) -> Result<()> {
    let Some(settled_at) = waiter.settled_at else { return Ok(()) };
    if is_result_handed_over(waiter, &callbacks::among(tx.db, &waiter.callbacks())?) {
        return Ok(());
    }
    let counted = waiters::count_read(tx.db, waiter.seq);
    after_read(tx, settled_at, counted)
}

/// Notes that a caller is being given a stream's last page, if it has ended and that is news.
pub fn note_last_page(tx: &mut Tx, waiter: &Waiter, is_empty: bool) -> Result<()> {
    let (Some(settled_at), Some(mut stream)) = (waiter.settled_at, waiter.stream.clone()) else {
        return Ok(());
    };
    if stream_readers(waiter) >= runs(waiter) {
        return Ok(());
    }
    *if is_empty { &mut stream.reads.empty } else { &mut stream.reads.with_last_event } += 1;
    let counted = waiters::save_stream(tx.db, waiter.seq, &stream);
    after_read(tx, settled_at, counted)
}

fn after_read(tx: &mut Tx, settled_at: i64, counted: Result<()>) -> Result<()> {
    let eviction = &mut tx.state.counters.eviction;
    if settled_at <= eviction.front.settled_at {
        eviction.note_released(Retention::of(tx.settings).soon(tx.now).max(settled_at));
    }
    match counted {
        // A result can be read however full the disk is. It then stays as if unread.
        Err(error) if error.code == Code::StorageFull => Ok(()),
        counted => counted,
    }
}
