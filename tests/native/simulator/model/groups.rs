//! Groups. When a report arrives cannot be foreseen, so the model sees each group begin and end, and
//! each member that one cancels, and checks that the members' states allowed it. Once the faults
//! have stopped, every group that can end must have, and must have woken its run.

use std::collections::BTreeSet;

use serde_json::Value;

use super::room::Gone;
use super::waiters::{End, Waiter};
use super::{Model, Name, Outcome};
use crate::simulator::op::{GroupOp, GroupWait, Id, WaitFor};
use crate::simulator::plan::{DAY, MINUTE};
use crate::world::{Reaction, Received};

/// Of the ten minutes that a member is kept for joining, what is left however late the create came.
const JOINING_MS: i64 = 5 * MINUTE;

pub struct Group {
    pub id: Id,
    name: Name,
    row: i64,
    /// By the world's clock.
    made_at: i64,
    wait: GroupWait,
    /// Their places in `waiters`.
    members: Vec<usize>,
    /// The members that had resumed when it was made, each after when it did.
    resumed_before: Vec<(i64, usize)>,
    /// Its status, and when it got it.
    end: Option<(String, i64)>,
    /// The members that it names as its output, once it has.
    counted: Option<Vec<usize>>,
    /// The members that were gone when it ended.
    lost: Vec<usize>,
    /// The id and the body of its one callback.
    wake: Option<(String, String)>,
    is_woken: bool,
    /// A request has been made that reads it, or cancels it.
    may_be_read: bool,
    may_be_cancelled: bool,
    /// Its callback may have been cancelled or refused for good.
    may_stay_asleep: bool,
    gone: Option<Gone>,
}

#[derive(Default)]
pub struct Groups {
    pub all: Vec<Group>,
    /// Every create so far, whether or not it made a group.
    asked_for: Vec<GroupWait>,
    are_being_erased: bool,
}

impl Group {
    fn needed(&self) -> Option<usize> {
        match self.wait.wait_for {
            WaitFor::Count(count) => Some(count),
            WaitFor::All => Some(self.members.len()),
            WaitFor::Settled => None,
        }
    }

    fn status(&self) -> &str {
        self.end.as_ref().map_or("waiting", |(status, _)| status)
    }

    fn cancels(&self, waiter: usize) -> bool {
        self.end.is_some() && !self.wait.keeps_rest && self.members.contains(&waiter)
    }

    fn may_be_handed_over(&self) -> bool {
        self.is_woken || self.may_be_read || self.gone.is_some()
    }
}

impl Groups {
    pub(super) fn on_request(&mut self, op: &GroupOp) {
        let place = |id: &Id| self.all.iter().position(|it| it.id == *id).unwrap();
        match op {
            GroupOp::Create(wait) => self.asked_for.push(wait.clone()),
            GroupOp::Read(id) => {
                let place = place(id);
                self.all[place].may_be_read = true;
            }
            GroupOp::Cancel(id) => {
                let place = place(id);
                self.all[place].may_be_cancelled = true;
            }
            GroupOp::Erase(_) => self.are_being_erased = true,
        }
    }

    pub(super) fn note_callbacks_cancelled(&mut self, name: Name) {
        let ended = self.all.iter_mut().filter(|it| it.name == name && it.end.is_some());
        ended.for_each(|group| group.may_stay_asleep = true);
    }

    pub(super) fn has_member(&self, waiter: usize) -> bool {
        self.all.iter().any(|it| it.members.contains(&waiter))
    }

    /// A run learns from its group that a member did not resume, so that counts as a read.
    pub(super) fn may_have_told_of(&self, waiter: usize) -> bool {
        self.all.iter().any(|it| it.end.is_some() && it.members.contains(&waiter))
    }

    /// When each group that is gone from this endpoint ended, and how it went.
    pub(super) fn gone_from(&self, name: Name) -> impl Iterator<Item = (i64, Gone)> {
        let here = self.all.iter().filter(move |it| it.name == name);
        here.filter_map(|it| Some((it.end.as_ref()?.1, it.gone?)))
    }
}

impl Model {
    /// Sees what this turn has done to groups, and what groups have done to its waiters.
    pub(super) fn follow_groups(&mut self, name: Name) {
        if self.groups.asked_for.is_empty() {
            return;
        }
        self.time_out_waiters();
        let stored = self.site(name).groups();
        for index in 0..self.groups.all.len() {
            let group = &self.groups.all[index];
            let is_stored = stored.iter().any(|row| row["id"] == group.id.as_str());
            if group.name == name && group.gone.is_none() && !is_stored {
                self.lose_group(index);
            }
        }
        let mut changed = Vec::new();
        for row in stored.iter() {
            let is_it = |it: &Group| it.name == name && it.id.as_str() == row["id"];
            let known = self.groups.all.iter().position(is_it);
            let index = known.unwrap_or_else(|| self.add_group(name, row));
            if row["status"] != self.groups.all[index].status() {
                changed.push((index, row));
            }
        }
        // One group's end can cancel a member, and so end another, within the turn.
        loop {
            self.follow_cancels(name);
            let Some(next) = changed.iter().position(|(it, row)| self.may_end(*it, row)) else {
                break;
            };
            let (index, row) = changed.remove(next);
            self.end_group(index, row);
        }
        assert!(changed.is_empty(), "no member gave cause for {changed:?}");
    }

    fn follow_cancels(&mut self, name: Name) {
        let site = self.site(name);
        let is_cancelled = |index: &usize| {
            let waiter = &self.waiters[*index];
            waiter.name == name
                && self.groups.all.iter().any(|group| group.cancels(*index))
                && !site.is_stored_as("waiting", waiter.row)
        };
        for waiter in self.live.iter().copied().filter(is_cancelled).collect::<Vec<_>>() {
            self.platform.note("group cancels a member");
            self.end(waiter, End::Cancelled, self.now(name));
        }
    }

    fn add_group(&mut self, name: Name, row: &Value) -> usize {
        let wait = self.groups.asked_for.iter().find(|it| row["context"] == it.context).unwrap();
        let earlier = self.groups.all.iter().find(|it| it.wait.context == wait.context);
        assert!(earlier.is_none_or(|it| it.gone.is_some()), "{wait:?} made a second group");
        let members: Vec<_> = wait.members.iter().map(|id| self.waiter_by_id(id)).collect();
        let resumed_at = |index: &usize| {
            let waiter = Some(&self.waiters[*index]).filter(|it| it.gone.is_none())?;
            Some((self.site(waiter.name).resumed_at(waiter.row)?, *index))
        };
        let resumed_before: Vec<_> = members.iter().filter_map(resumed_at).collect();
        self.note_if(resumed_before.len() > 1, "group of members that had resumed");
        self.groups.all.push(Group {
            id: Id::new(row["id"].as_str().unwrap()),
            name,
            row: row["seq"].as_i64().unwrap(),
            made_at: self.platform.now(),
            wait: wait.clone(),
            members,
            resumed_before,
            end: None,
            counted: None,
            lost: Vec::new(),
            wake: None,
            is_woken: false,
            may_be_read: false,
            may_be_cancelled: false,
            may_stay_asleep: false,
            gone: None,
        });
        self.groups.all.len() - 1
    }

    fn may_end(&self, index: usize, row: &Value) -> bool {
        let group = &self.groups.all[index];
        assert!(group.end.is_none(), "a group that was {} is now {row}", group.status());
        match row["status"].as_str().unwrap() {
            "resumed" => self.has_enough(group),
            "timed_out" => self.may_fall_short(group) && self.count(group, "timed_out") > 0,
            _ => self.may_fall_short(group) || group.may_be_cancelled,
        }
    }

    fn end_group(&mut self, index: usize, row: &Value) {
        let (group, status) = (&self.groups.all[index], row["status"].as_str().unwrap());
        let is_spread = group.members.iter().any(|it| self.waiters[*it].name != group.name);
        self.note_if(is_spread && status == "resumed", "group resumed across endpoints");
        self.note_if(status == "timed_out", "group timed out");
        self.note_if(self.endpoint(group.name).is_none(), "group outlives its endpoint");
        let lost = group.members.iter().copied().filter(|it| self.is_lost(&self.waiters[*it]));
        self.groups.all[index].lost = lost.collect();
        self.groups.all[index].end = Some((status.into(), row["settledAt"].as_i64().unwrap()));
    }

    fn count(&self, group: &Group, status: &str) -> usize {
        group.members.iter().filter(|it| self.waiters[**it].status() == status).count()
    }

    fn has_enough(&self, group: &Group) -> bool {
        match group.needed() {
            Some(needed) => self.count(group, "resumed") >= needed,
            None => self.count(group, "waiting") == 0,
        }
    }

    /// A member that is gone may have gone before it joined, and then counts as cancelled.
    fn may_fall_short(&self, group: &Group) -> bool {
        let members = group.members.iter().map(|it| &self.waiters[*it]);
        let hopes =
            members.filter(|it| it.end.is_none() || (it.took().is_some() && !self.is_lost(it)));
        group.needed().is_some_and(|needed| hopes.count() < needed)
    }

    /// One that went in this very turn has yet to be judged.
    fn is_lost(&self, member: &Waiter) -> bool {
        member.gone.is_some() || !self.site(member.name).rows("waiters").contains(&member.row)
    }

    fn lose_group(&mut self, index: usize) {
        let group = &self.groups.all[index];
        let (id, now) = (group.id, self.now(group.name));
        let (_, ended_at) =
            group.end.as_ref().unwrap_or_else(|| panic!("{id:?} is gone, yet live"));
        let may_be_given_up = group.may_stay_asleep || ended_at + 3 * DAY <= now;
        assert!(group.is_woken || may_be_given_up, "row {} went before its wake", group.row);
        let is_dropped = !self.groups.are_being_erased;
        self.groups.all[index].gone =
            Some(Gone { at: now, may_be_for_age: is_dropped, may_be_for_room: is_dropped });
    }

    /// The members that a result names are those that resumed first, and never change.
    fn check_output(&mut self, index: usize, output: &Value) {
        let group = &self.groups.all[index];
        let ids = output["resumed"].as_array().unwrap().iter();
        let counted: Vec<_> =
            ids.map(|id| self.waiter_by_id(&Id::new(id.as_str().unwrap()))).collect();
        let has_resumed =
            |it: &usize| group.members.contains(it) && self.waiters[*it].took().is_some();
        let least = group.members.iter().filter(|it| has_resumed(it) && !group.lost.contains(it));
        let is_whole =
            group.needed().map_or(counted.len() >= least.count(), |it| counted.len() == it);
        let is_distinct = BTreeSet::from_iter(&counted).len() == counted.len();
        assert!(
            is_whole && is_distinct && counted.iter().all(has_resumed),
            "{:?}: {output}",
            group.wait
        );
        assert!(group.counted.as_ref().is_none_or(|it| *it == counted), "{output} has changed");
        let place =
            |member: &usize| counted.iter().position(|it| it == member).unwrap_or(usize::MAX);
        for (at, early) in group.resumed_before.iter().filter(|it| !group.lost.contains(&it.1)) {
            let mut later = group.resumed_before.iter().filter(|(other, _)| other > at);
            let is_first = later.all(|(_, late)| place(early) <= place(late));
            assert!(is_first, "{:?} counted out of order: {output}", group.id);
        }
        self.groups.all[index].counted = Some(counted);
    }

    pub(super) fn on_group_callback(&mut self, call: &Received, reaction: &Reaction) {
        let body = call.json();
        let index =
            self.groups.all.iter().position(|it| body["waiterId"] == it.id.as_str()).unwrap();
        let group = &mut self.groups.all[index];
        assert_eq!(body["type"], format!("waiter.{}", group.status()));
        let wake = (call.id().to_owned(), call.text.clone());
        assert_eq!(*group.wake.get_or_insert(wake.clone()), wake, "{:?} woke twice", group.id);
        match reaction {
            Reaction::Status(200) | Reaction::Slow { status: 200, .. } => group.is_woken = true,
            Reaction::Status(410) | Reaction::Slow { status: 410, .. } => {
                group.may_stay_asleep = true
            }
            _ => {}
        }
        if body["ok"] == true {
            self.check_output(index, &body["output"]);
        }
    }

    /// Whether this is a true answer, at some moment up to now.
    pub(super) fn allows_group_reply(&mut self, op: &GroupOp, told: &Outcome) -> bool {
        let is_it = |group: &Group| match op {
            GroupOp::Create(wait) => group.wait.context == wait.context,
            GroupOp::Read(id) | GroupOp::Cancel(id) | GroupOp::Erase(id) => group.id == *id,
        };
        let is_named = |group: &Group| {
            told.as_ref().map_or(true, |it| it["id"].is_null() || it["id"] == group.id.as_str())
        };
        let index = self.groups.all.iter().position(|it| is_it(it) && is_named(it));
        let group = index.map(|it| &self.groups.all[it]);
        match (op, told, group) {
            (GroupOp::Create(wait), Err(reason), _) if reason == "not_found" => {
                wait.members.iter().any(|id| self.kept(id).is_err())
            }
            (_, Err(_), Some(group)) => group.gone.is_some(),
            (GroupOp::Erase(_), Ok(_), Some(group)) => group.gone.is_some(),
            (GroupOp::Cancel(_), Ok(answer), Some(group)) => {
                group.end.is_some() && answer["cancelled"] == (group.status() == "cancelled")
            }
            (_, Ok(answer), Some(group)) => {
                let is_true = answer["status"] == "waiting" || answer["status"] == group.status();
                if answer["result"]["ok"] == true {
                    self.check_output(index.unwrap(), &answer["result"]["output"]);
                }
                is_true
            }
            (_, _, None) => false,
        }
    }

    /// A member that has resumed stays while it is joining, and once it has been heard from, until
    /// its group's result has been handed over.
    pub(super) fn check_not_needed_by_group(&self, waiter: usize) {
        let needs = |group: &&Group| {
            let position = group.members.iter().position(|it| *it == waiter);
            let is_joining = self.platform.now() < group.made_at + JOINING_MS;
            let is_heard = |it| self.site(group.name).has_heard_of_resume(group.row, it);
            !group.may_be_handed_over()
                && self.waiters[waiter].took().is_some()
                && position.is_some_and(|it| is_joining || is_heard(it))
                // One that a group keeps waiting has left it by the time that it resumes.
                && (group.end.is_none() || group.counted.as_ref().is_some_and(|it| it.contains(&waiter)))
        };
        let group = self.groups.all.iter().find(needs).map(|it| it.id);
        assert!(group.is_none(), "{:?} is gone before {group:?}", self.waiters[waiter].id);
    }

    /// For when every notice and every retry has had time to arrive.
    pub fn expect_groups_to_have_ended(&mut self) {
        self.catch_up();
        for group in &self.groups.all {
            let Some((_, ended_at)) = group.end else {
                let hopes = self.count(group, "resumed") + self.count(group, "waiting");
                // A member that is gone may have gone before it joined.
                let members = group.members.iter().map(|it| &self.waiters[*it]);
                let counted = members.filter(|it| it.took().is_some() && it.end.is_some());
                let counted = counted.filter(|it| it.gone.is_none());
                let is_open = match group.needed() {
                    Some(needed) => (counted.count() + 1..=hopes).contains(&needed),
                    None => !self.has_enough(group),
                };
                assert!(is_open, "{:?} hangs: {:?}", group.id, group.wait);
                continue;
            };
            let is_excused = group.may_stay_asleep || ended_at + 3 * DAY <= self.now(group.name);
            assert!(group.is_woken || is_excused, "{:?} never woke its run", group.id);
            assert!(!self.live.iter().any(|it| group.cancels(*it)), "{:?} left the rest", group.id);
        }
    }
}
