//! A delivery that has more waiters to be offered to than one slice takes.
//!
//! Until it has resumed one it is not stored, and its request only remembers how far it has looked.
//! The slice that resumes the first commits it, with a row for each match key that has waiters
//! left. Its request then works those rows off, or the alarm does if the request has died.
//! Meanwhile the waiters are as good as resumed: a later delivery with the key waits, so do
//! timeouts, and [`end`](crate::endpoint::waiters::end) offers the delivery to a waiter before it
//! lets that be read or cancelled.

use std::collections::BTreeMap;

use super::budget::{Budget, Cost};
use super::matching::{self, Work};
use super::passed_over::PassedOver;
use crate::base::error::Result;
use crate::base::limits::SECOND_MS;
use crate::endpoint::store::fan_outs::{self, FanOut};
use crate::endpoint::store::{State, Tx, deliveries, unless_unreadable};
use crate::endpoint::waiters::match_keys;
use crate::endpoint::waiters::take::Taking;
use crate::endpoint::whole_delivery::WholeDelivery;
use crate::event::EventView;

/// The alarm leaves a fan-out to its request for this long after each slice. If both ran slices, a
/// bystander would wait for two.
const LEFT_TO_REQUEST_MS: i64 = SECOND_MS;

/// By match key, the last waiter that a delivery which is not yet stored has been offered to.
pub type Searched = BTreeMap<String, i64>;

/// How the start of a fan-out went.
pub enum Start {
    /// It resumed so many. Unless that is none, it must be stored in this transaction.
    Resumed(i64),
    /// It has resumed none so far, and needs another slice.
    Searching,
    /// Nothing was done: this earlier delivery has yet to reach waiters of the same match key.
    Behind(i64),
}

/// Offers a new delivery to the waiters that it has not been offered to in an earlier slice.
pub fn start(
    tx: &mut Tx,
    delivery: &WholeDelivery,
    view: &EventView,
    searched: &mut Searched,
    work: &mut Work,
) -> Result<Start> {
    let keys = match_keys::of_delivery(tx, view)?;
    if let Some(earlier) = tx.state.fan_outs.iter().find(|it| keys.contains(&it.match_key)) {
        return Ok(Start::Behind(earlier.delivery));
    }
    let from_the_last_searched = |match_key| FanOut {
        delivery: delivery.row.seq,
        arrived_at: tx.now,
        after: searched.get(&match_key).copied().unwrap_or(0),
        last_waiter: tx.state.counters.last_waiter,
        alarm_from: tx.now + LEFT_TO_REQUEST_MS,
        match_key,
    };
    let mut fan_outs: Vec<_> = keys.into_iter().map(from_the_last_searched).collect();
    let resumed = advance(tx, delivery, view, &mut fan_outs, work)?;
    work.budget.spend(Cost::Keys(tx.state.shapes.len()));
    if resumed == 0 && !fan_outs.iter().all(FanOut::is_finished) {
        searched.extend(fan_outs.into_iter().map(|it| (it.match_key, it.after)));
        return Ok(Start::Searching);
    }
    fan_outs.retain(|it| !it.is_finished());
    save(tx, delivery.row.seq, fan_outs).map(|()| Start::Resumed(resumed))
}

/// Goes on with a stored delivery's fan-out, if it has one, and says whether that is finished.
pub fn finish(tx: &mut Tx, seq: i64, work: &mut Work) -> Result<bool> {
    if tx.state.is_fanning_out(seq) && !work.budget.is_spent() {
        go_on(tx, seq, tx.now + LEFT_TO_REQUEST_MS, work)?;
    }
    Ok(!tx.state.is_fanning_out(seq))
}

/// When the alarm has a fan-out to take over.
pub fn due(state: &State) -> Option<i64> {
    state.fan_outs.iter().map(|it| it.alarm_from).min()
}

/// One slice of the oldest fan-out that no request is at work on.
pub fn take_over(tx: &mut Tx) -> Result<()> {
    let Some(oldest) = tx.state.fan_outs.iter().find(|it| it.alarm_from <= tx.now) else {
        return Ok(());
    };
    let passed_over = &mut PassedOver::default();
    let mut work = Work { budget: Budget::slice(tx.host), passed_over, is_batch: false };
    go_on(tx, oldest.delivery, tx.now, &mut work)
}

fn go_on(tx: &mut Tx, seq: i64, alarm_from: i64, work: &mut Work) -> Result<()> {
    let mut fan_outs: Vec<_> =
        tx.state.fan_outs.iter().filter(|it| it.delivery == seq).cloned().collect();
    match unless_unreadable(WholeDelivery::find(tx, seq))?.flatten() {
        Some(delivery) => {
            let resumed = advance(tx, &delivery, &delivery.view(), &mut fan_outs, work)?;
            work.budget.spend(Cost::Bytes(delivery.event.len()));
            if resumed > 0 {
                deliveries::count_late_matches(tx.db, seq, resumed)?;
            }
        }
        // It can resume nobody, and must not hold up the deliveries that can.
        None => fan_outs.iter_mut().for_each(|it| it.after = it.last_waiter),
    }
    fan_outs.iter_mut().for_each(|it| it.alarm_from = alarm_from);
    save(tx, seq, fan_outs)
}

/// How many waiters took it. Here a stream that takes it counts as resumed.
fn advance(
    tx: &mut Tx,
    delivery: &WholeDelivery,
    view: &EventView,
    fan_outs: &mut [FanOut],
    work: &mut Work,
) -> Result<i64> {
    let mut taking = Taking::of(delivery);
    for fan_out in fan_outs {
        matching::resume_by_key(tx, fan_out, view, &mut taking, work)?;
    }
    work.budget.spend(Cost::FilterSteps(view.take_parsing_steps()));
    taking.finish(tx)
}

fn save(tx: &mut Tx, delivery: i64, fan_outs: Vec<FanOut>) -> Result<()> {
    fan_outs.iter().try_for_each(|it| fan_outs::save(tx.db, it))?;
    tx.state.fan_outs.retain(|it| it.delivery != delivery);
    tx.state.fan_outs.extend(fan_outs.into_iter().filter(|it| !it.is_finished()));
    tx.state.fan_outs.sort_by_key(|it| it.delivery);
    Ok(())
}
