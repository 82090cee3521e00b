//! `stuck_waiters`: events keep coming that lack a path that live waiters match on, and hold their
//! values elsewhere.
//!
//! Ingest only notices that a path is missing. The alarm searches a sample of the latest deliveries,
//! and keeps those that a waiter missed as *suspects*, for as long as that waiter goes on waiting.
//! If its own event then comes, the suspect was only an order's earlier event, and others like it
//! are passed over from then on. So are those like an event that an ended wait had before its own.

use std::collections::VecDeque;
use std::ops::Range;

use super::finding::{Finding, quoted};
use super::missed;
use crate::base::error::Result;
use crate::base::limits::{CALLBACK_LEASE_MS, MIB, MINUTE_MS, SECOND_MS};
use crate::endpoint::ids;
use crate::endpoint::store::alerts::{Misplacement, Suspect};
use crate::endpoint::store::waiters::{self, Waiter};
use crate::endpoint::store::{Table, Tx, deliveries, stream_events, unless_unreadable};
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::event::EventView;
use crate::model::api::AlertKind;

/// Deliveries that must point to one path.
const ENOUGH: usize = 3;
/// Suspects that are kept for one path, and for all. As many harmless misplacements are.
const KEPT_FOR_A_PATH: usize = 10;
const KEPT: usize = 40;
/// What one check may read and look up. Its last delivery can be of any size.
const SAMPLE_ROWS: usize = 200;
const SAMPLE_BYTES: usize = MIB / 2;
const SAMPLE_STEPS: usize = 10_000;
/// The resumed waiters whose earlier events are looked through before an alert.
const WITNESSES: usize = 20;
/// A delivery's check has run by this age, even if the object was evicted and its alarm late.
const SEARCHED_BY_MS: i64 = 5 * MINUTE_MS;
/// How long the event that a waiter wants has to follow one that only names its order.
const PATIENCE_MS: i64 = 10 * SECOND_MS;
/// The same, if the path has lately resumed other waiters, and so is at least not mistyped.
const LONG_PATIENCE_MS: i64 = 10 * MINUTE_MS;

/// Called for an event that no live waiter took. It runs no statement.
pub fn note_unclaimed(tx: &mut Tx, view: &EventView) {
    if let Some(alerts) = &mut tx.volatile.alerts
        && missed::lacks_a_path(&tx.state.shapes, view)
    {
        // If the event has a callback, the alarm is set for this time anyway.
        alerts.check_at(AlertKind::StuckWaiters, tx.now + CALLBACK_LEASE_MS);
    }
}

pub fn check(tx: &mut Tx, is_firing: bool) -> Result<Finding> {
    let Some(alerts) = &tx.volatile.alerts else { return Ok(Finding::Unsure) };
    let mut harmless = alerts.record.harmless.clone();
    let mut suspects = still_waiting(tx, &alerts.record.suspects, &mut harmless)?;
    let fresh_from = tx.now - SEARCHED_BY_MS;
    // Before it is called resolved, there may be others that there was no room to keep.
    let has_lost_any = is_firing && suspects.len() < alerts.record.suspects.len();
    let from = match alerts.record.suspects.first().filter(|_| has_lost_any) {
        Some(oldest) => oldest.delivery,
        None => tx.first_since(Table::Deliveries, fresh_from)?.max(alerts.searched_through + 1),
    };
    let mut suspected_at = alerts.last_suspected_at;
    for suspect in search(tx, from..tx.state.last_delivery + 1)? {
        if !harmless.contains(&suspect.misplacement) {
            suspected_at = suspected_at.max(suspect.arrived_at);
            keep(&mut suspects, suspect);
        }
    }
    let finding = judge(tx, &suspects, &mut harmless, suspected_at)?;
    if let Some(alerts) = &mut tx.volatile.alerts {
        (alerts.record.suspects, alerts.record.harmless) = (suspects, harmless);
        (alerts.searched_through, alerts.last_suspected_at) =
            (tx.state.last_delivery, suspected_at);
    }
    Ok(finding)
}

/// Those whose waiter is live and has not been mended. It learns from the rest what is `harmless`.
fn still_waiting(
    tx: &Tx,
    suspects: &[Suspect],
    harmless: &mut VecDeque<Misplacement>,
) -> Result<Vec<Suspect>> {
    let mut left = Vec::new();
    for suspect in suspects {
        let waiter = unless_unreadable(waiters::find(tx.db, suspect.waiter))?.flatten();
        let has_path = |it: &Waiter| it.details.expected.contains_key(&suspect.misplacement.path);
        let Some(waiter) = waiter.filter(has_path) else { continue };
        if has_matched(tx, &waiter)? && !harmless.contains(&suspect.misplacement) {
            harmless.push_back(suspect.misplacement.clone());
        } else if waiter.is_waiting() {
            left.push(suspect.clone());
        }
    }
    harmless.drain(..harmless.len().saturating_sub(KEPT));
    left.retain(|it| !harmless.contains(&it.misplacement));
    Ok(left)
}

/// Whether it has taken an event by its own match, and not on an operator's word.
fn has_matched(tx: &Tx, waiter: &Waiter) -> Result<bool> {
    let has_events = waiter.stream.is_some() && stream_events::count(tx.db, waiter.seq)? > 0;
    Ok(waiter.details.resolved_by.is_none() && (waiter.delivery.is_some() || has_events))
}

/// Among a sample of these deliveries. The oldest first.
fn search(tx: &Tx, seqs: Range<i64>) -> Result<Vec<Suspect>> {
    if tx.state.counters.waiting == 0 || tx.state.shapes.is_empty() {
        return Ok(Vec::new());
    }
    let (mut bytes, mut steps_left, mut found) = (0, SAMPLE_STEPS, Vec::new());
    for seq in deliveries::unclaimed(tx.db, &spread_over(seqs))? {
        if bytes >= SAMPLE_BYTES || steps_left == 0 {
            break;
        }
        if let Some(delivery) = unless_unreadable(WholeDelivery::find(tx, seq))?.flatten() {
            bytes += delivery.event.len();
            found.extend(missed::by(tx, &delivery, &mut steps_left)?);
        }
    }
    found.sort_by_key(|it| it.delivery);
    Ok(found)
}

/// All of the `seqs` if they are few. However many of the answer's first are taken, they are spread
/// over the whole, so that a burst is not hidden by what follows it.
fn spread_over(seqs: Range<i64>) -> Vec<i64> {
    let count = seqs.end - seqs.start;
    // Steps of the golden section leave the smallest gaps, and follow no period in the traffic.
    let step = (count * 618 / 1_000..count).find(|step| are_coprime(*step, count)).unwrap_or(1);
    (0..count).take(SAMPLE_ROWS).map(|n| seqs.start + n * step % count).collect()
}

fn are_coprime(one: i64, other: i64) -> bool {
    if other == 0 { one == 1 } else { are_coprime(other, one % other) }
}

fn keep(suspects: &mut Vec<Suspect>, new: Suspect) {
    let has_room = suspects.len() < KEPT && on_path_of(suspects, &new).count() < KEPT_FOR_A_PATH;
    if let Err(place) = suspects.binary_search_by_key(&new.delivery, |it| it.delivery)
        && has_room
    {
        suspects.insert(place, new);
    }
}

fn on_path_of<'a>(all: &'a [Suspect], one: &Suspect) -> impl Iterator<Item = &'a Suspect> {
    all.iter().filter(|it| it.misplacement.path == one.misplacement.path)
}

/// Fewer suspects than it takes to fire are still runs that are stuck, so they resolve nothing.
fn judge(
    tx: &mut Tx,
    suspects: &[Suspect],
    harmless: &mut VecDeque<Misplacement>,
    suspected_at: i64,
) -> Result<Finding> {
    for first in suspects.iter().filter(|it| on_path_of(suspects, it).next() == Some(it)) {
        let Some(last) = on_path_of(suspects, first).nth(ENOUGH - 1) else { continue };
        let mut resumed = waiters::resumed_on(tx.db, &first.misplacement.path, SAMPLE_ROWS)?;
        let at = last.arrived_at + if resumed.is_empty() { PATIENCE_MS } else { LONG_PATIENCE_MS };
        if at > tx.now {
            tx.volatile.check_alert_at(AlertKind::StuckWaiters, at);
            continue;
        }
        // A wait that ends between two checks is never a suspect, and so has taught nothing.
        resumed.truncate(WITNESSES);
        if missed::preceded_any(tx, &resumed, &first.misplacement)? {
            harmless.push_back(first.misplacement.clone());
            tx.volatile.check_alert_at(AlertKind::StuckWaiters, tx.now);
            return Ok(Finding::Unsure);
        }
        return Ok(Finding::Trouble { text: text(tx, first)?, harmed_at: Some(suspected_at) });
    }
    Ok(if suspects.is_empty() { Finding::Fine } else { Finding::Unsure })
}

fn text(tx: &Tx, Suspect { waiter, misplacement, .. }: &Suspect) -> Result<String> {
    let paths = [&misplacement.path, &misplacement.found_at];
    let [path, found_at] = paths.map(|it| quoted(&it.to_string()));
    let waiter = ids::waiter(tx, &waiters::get(tx.db, *waiter)?)?;
    Ok(format!(
        "has runs that are missing events which did arrive. Their waiters match on {path}, but the \
         events have that value at {found_at}. `npx hookwait explain {waiter}` shows one, and how \
         to mend the path for all that share it, which resumes those whose event has come. Then \
         correct the match in your code."
    ))
}
