//! What may be dropped, by age or for room. Each record is judged in the turn that it goes.

use serde_json::json;

use super::deliveries::Delivery;
use super::waiters::Waiter;
use super::{Model, NO_ENDPOINT, Name, Outcome, date_in};
use crate::simulator::plan::HOUR;

/// Nothing goes early below this share of the limit, and no key below the next.
const SHORT_PERCENT: i64 = 55;
const KEYS_GO_PERCENT: i64 = 75;

/// When and why a record went. One that was dropped has at least one of the two excuses.
#[derive(Debug, Clone, Copy)]
pub struct Gone {
    pub at: i64,
    pub may_be_for_age: bool,
    pub may_be_for_room: bool,
}

impl Gone {
    pub fn erased(at: i64) -> Self {
        Self { at, may_be_for_age: false, may_be_for_room: false }
    }

    pub fn is_erased(self) -> bool {
        !self.may_be_for_age && !self.may_be_for_room
    }
}

impl Model {
    /// Judges what this turn has deleted, unless that has been done.
    pub(super) fn check_drops(&mut self, name: Name) {
        let tables = self.site(name).object.disk.deleted_from.take();
        if tables.contains("waiters") || tables.contains("deliveries") {
            self.catch_up();
            self.check_waiter_drops(name);
            self.check_delivery_drops(name);
        }
        if tables.contains("old_keys")
            && self.is_fuller_than(name, KEYS_GO_PERCENT)
            && self.oldest_unwanted(name).is_none()
        {
            self.site_mut(name).keys_shed_at = Some(self.now(name));
        }
    }

    fn check_waiter_drops(&mut self, name: Name) {
        let rows = self.site(name).rows("waiters");
        for index in 0..self.waiters.len() {
            let waiter = &self.waiters[index];
            if waiter.name != name || waiter.gone.is_some() || rows.contains(&waiter.row) {
                continue;
            }
            let (id, (_, ended_at)) = (&waiter.id, waiter.end.expect("a live waiter is gone"));
            let (now, horizon) = (self.now(name), self.horizon(name));
            let is_over_by = |time| self.debts.of_waiter(waiter).all(|it| it.may_be_over_by(time));
            let is_handed_over = self.may_be_handed_over(waiter)
                || (waiter.took().is_none() && self.groups.may_have_told_of(index));
            let is_lapsed_cancel = waiter.status() == "cancelled"
                && waiter.expires_at <= now
                && self.may_have_handed_over_events(waiter);
            self.check_not_needed_by_group(index);
            let is_old = ended_at <= horizon && is_over_by(horizon);
            let gone = Gone {
                at: now,
                may_be_for_age: is_old && (is_handed_over || waiter.expires_at <= now),
                may_be_for_room: self.is_short(name)
                    && (is_handed_over || is_lapsed_cancel)
                    && is_over_by(now),
            };
            assert!(!gone.is_erased(), "{id:?} is gone too soon (handed over: {is_handed_over})");
            let how = if gone.may_be_for_age { "waiter purged" } else { "waiter dropped for room" };
            self.platform.note(how);
            let outlasted = ended_at + self.plan.retention_ms < waiter.expires_at;
            self.note_if(!is_handed_over && outlasted, "unread result outlasts retention");
            self.lose_waiter(index, gone);
        }
    }

    fn may_be_handed_over(&self, waiter: &Waiter) -> bool {
        let mut debts = self.debts.of_result(waiter);
        let has_told = !waiter.targets.is_empty() && debts.all(|it| it.may_have_told_all());
        (waiter.was_read || has_told) && self.may_have_handed_over_events(waiter)
    }

    fn check_delivery_drops(&mut self, name: Name) {
        let rows = self.site(name).rows("deliveries");
        let mut newest_for_room = None;
        for index in 0..self.deliveries.len() {
            let delivery = &self.deliveries[index];
            if delivery.name != name || delivery.gone.is_some() || rows.contains(&delivery.row) {
                continue;
            }
            let holder =
                self.waiters.iter().find(|it| it.gone.is_none() && it.taken.contains(&index));
            assert!(holder.is_none(), "{delivery:?} is gone before its waiter");
            let (now, horizon) = (self.now(name), self.horizon(name));
            let is_over_by = |time| {
                self.debts
                    .carrying(index)
                    .all(|it| it.subscriber.is_none() || it.may_be_over_by(time))
            };
            let gone = Gone {
                at: now,
                may_be_for_age: delivery.at <= horizon && is_over_by(horizon),
                may_be_for_room: self.is_short(name) && is_over_by(now),
            };
            assert!(!gone.is_erased(), "{delivery:?} is gone too soon");
            if !gone.may_be_for_age {
                self.platform.note("delivery dropped for room");
                newest_for_room = Some(delivery.row);
            }
            self.lose_delivery(index, gone);
        }
        let older = self.oldest_unwanted(name).filter(|it| Some(it.row) < newest_for_room);
        assert!(older.is_none(), "a newer delivery went for room before {older:?}");
    }

    pub(super) fn lose_waiter(&mut self, index: usize, gone: Gone) {
        self.waiters[index].gone = Some(gone);
        let moment = self.moment(self.waiters[index].name);
        self.debts.end_where(|debt| debt.waiter == Some(index), moment);
    }

    pub(super) fn lose_delivery(&mut self, index: usize, gone: Gone) {
        self.deliveries[index].gone = Some(gone);
        let moment = self.moment(self.deliveries[index].name);
        self.debts.end_where(|debt| debt.delivery == Some(index), moment);
    }

    /// A stored delivery that nobody ever needed, and so is the first to go when room is short.
    pub(super) fn oldest_unwanted(&self, name: Name) -> Option<&Delivery> {
        self.deliveries.iter().find(|it| it.name == name && it.gone.is_none() && !it.was_wanted)
    }

    /// Whether the key of a record that is gone may have gone too.
    pub(super) fn may_have_shed_key(&self, name: &str, gone: Option<Gone>) -> bool {
        gone.is_some_and(|gone| self.site(name).keys_shed_at >= Some(gone.at))
    }

    /// `retainedSince` is just after the newest record that was dropped, and never before it.
    pub(super) fn stats(&self, name: Name, actual: &Outcome) -> Outcome {
        let created_at = self.endpoint(name).ok_or(NO_ENDPOINT)?.created_at;
        let since = date_in(actual, "retainedSince").expect("stats have no retainedSince");
        let waiters = self.waiters.iter().filter(|it| it.name == name);
        let deliveries = self.deliveries.iter().filter(|it| it.name == name);
        let records = waiters.filter_map(|it| Some((it.end?.1, it.gone?)));
        let records = records.chain(deliveries.filter_map(|it| Some((it.at, it.gone?))));
        let records = records.chain(self.groups.gone_from(name));
        let dropped: Vec<_> = records.filter(|(_, gone)| !gone.is_erased()).collect();
        let missing = dropped.iter().find(|(time, _)| *time >= since);
        assert!(missing.is_none(), "{name} claims to be whole since {since}, but lost {missing:?}");
        let latest = dropped.iter().map(|(_, gone)| gone.at + 1).fold(created_at, i64::max);
        assert!(since <= latest, "{name} is whole since {latest}, and says {since}");
        self.note_if(since > created_at, "history is not whole");
        Ok(json!({ "liveWaiters": self.live_at(name) }))
    }

    /// What ended at or before this time may go by age, which can be 5% early.
    fn horizon(&self, name: &str) -> i64 {
        self.now(name) - self.plan.retention_ms + (self.plan.retention_ms / 20).min(HOUR)
    }

    fn is_short(&self, name: &str) -> bool {
        self.is_fuller_than(name, SHORT_PERCENT)
    }

    pub(super) fn has_been_short(&self, name: &str) -> bool {
        let site = self.site(name);
        self.is_past(site.most_bytes.max(site.bytes_in_turn()), SHORT_PERCENT)
    }

    pub(super) fn is_fuller_than(&self, name: &str, percent: i64) -> bool {
        self.plan.limit.is_some() && self.is_past(self.site(name).bytes_in_turn(), percent)
    }

    fn is_past(&self, bytes: i64, percent: i64) -> bool {
        self.plan.limit.is_some_and(|limit| bytes > limit.least_bytes() * percent / 100)
    }
}
