//! The second part of a seed: the faults stop, and everything must finish and work as it should.

use super::op::{GroupOp, OUTAGE_URL, Op, Reach, Wait};
use super::plan::{CROWD, DAY, HOUR, MINUTE, SECOND};
use super::run::Simulation;
use super::workload::LONGEST_TIMEOUT_MS;
use crate::world::Faults;

/// The longest wait between two attempts, with its jitter and a late alarm.
const LONGEST_RETRY_MS: i64 = 70 * MINUTE;
/// Enough for the largest events to fill an endpoint, whatever it had left.
const SOAK_WAITS: usize = 6;
/// Enough to fill an endpoint with results that nobody reads.
const FILLING_WAITS: usize = 8;
/// No other event has it.
const UNUSED_ORDER: u8 = 99;
/// The tables that an idle endpoint has emptied.
const RECORDS: [&str; 9] = [
    "waiters",
    "stream_events",
    "deliveries",
    "callbacks",
    "old_keys",
    "groups",
    "group_members",
    "memberships",
    "notices",
];

impl Simulation {
    pub fn calm(&mut self) {
        self.heal();
        self.finish_unprompted();
        self.redeliver_failures();
        self.read_everything();
        self.fill_every_slot();
        self.world.advance(LONGEST_TIMEOUT_MS + MINUTE);
        self.model.borrow_mut().expect_accepted();
        self.model.borrow_mut().expect_groups_to_have_ended();
        if self.plan.limit.is_some() {
            self.erase_groups();
            self.fill_with_unread_results();
            self.soak();
        } else if self.plan.has_outage && self.plan.has_crowd() {
            self.ride_out_an_outage();
        }
        self.fall_idle();
    }

    fn heal(&mut self) {
        self.world.platform.trace(format_args!("HEALED"));
        self.world.set_faults(Faults::default());
        self.is_healed.set(true);
        self.is_down.set(false);
        self.plan.names().iter().for_each(|name| self.world.cap_storage(name, None));
        self.rollout.advance(&self.world, 10 * MINUTE);
        self.model.borrow_mut().expect_calm();
        // Only a request can mend an alarm that the platform failed to keep. No other object gets
        // one, since it would also mend an alarm that the product forgot.
        for name in self.plan.names() {
            let alarm = &self.world.object(name).alarm;
            if alarm.is_lost.get() || alarm.is_outdated.get() {
                self.world.get(&format!("/endpoints/{name}"));
            }
        }
    }

    fn finish_unprompted(&mut self) {
        let is_heard = self.listeners.heal();
        self.world.advance(LONGEST_RETRY_MS);
        if !is_heard {
            self.model.borrow().note_waiting_for_a_listener();
            self.listeners.connect(&self.world);
            self.world.advance(2 * SECOND);
        }
        self.model.borrow_mut().expect_listener();
        self.model.borrow_mut().expect_accepted_or_failed();
        self.model.borrow_mut().expect_groups_to_have_ended();
    }

    fn redeliver_failures(&mut self) {
        let mut failed = Vec::new();
        let mut after = String::new();
        loop {
            let page = self.world.get(&format!("/callbacks?status=failed{after}")).ok();
            failed.extend(page["data"].as_array().unwrap().iter().cloned());
            let Some(next) = page["pagination"]["next"].as_str() else { break };
            after = format!("&page[after]={next}");
        }
        self.model.borrow_mut().expect_listed_as_failed(&failed);
        self.call(Op::RedeliverAll).ok();
        self.world.advance(MINUTE);
        self.model.borrow_mut().expect_accepted();
    }

    /// It only peeks, so that results which were never handed over are left to age.
    fn read_everything(&mut self) {
        self.call(Op::List).ok();
        let reads: Vec<_> =
            self.model.borrow().waiters.iter().flat_map(|it| it.reads(true)).collect();
        reads.into_iter().for_each(|read| drop(self.call(read)));
        self.call(Op::Stats { name: self.plan.names()[0] });
    }

    /// A slot that leaked would leave the environment short of its limit.
    fn fill_every_slot(&mut self) {
        self.open_endpoints(self.plan.names());
        let wait = Wait { timeout_ms: HOUR, ..Wait::default() };
        let mut is_short_of_room = false;
        for name in self.plan.names().iter().rev() {
            let refusal = std::iter::repeat_with(|| self.call(Op::Create { name, wait }))
                .find(|reply| reply.status != 200);
            is_short_of_room |= refusal.is_some_and(|it| it.body["code"] == "storage_full");
        }
        let live = self.model.borrow().live().count();
        assert!(live == self.plan.environment_limit || is_short_of_room, "{live} slots are left");
    }

    /// Their members then take up no more room than any others.
    fn erase_groups(&mut self) {
        let groups: Vec<_> = self.model.borrow().groups.all.iter().map(|it| it.id).collect();
        groups.into_iter().for_each(|id| drop(self.call(Op::Group(GroupOp::Erase(id)))));
        self.world.advance(MINUTE);
    }

    /// Creates come to be refused, and the event of a waiter that is live by then is still taken.
    fn fill_with_unread_results(&mut self) {
        let name = self.plan.names()[0];
        self.hand_over_results(name, 0);
        let unwanted = self.workload.event_for(name, &self.model.borrow()).unwrap();
        self.call(unwanted.clone());
        let (create, last_event) = self.workload.unread_wait(0, &self.model.borrow());
        self.call(create);
        for _ in 0..FILLING_WAITS {
            let (create, event) = self.workload.unread_wait(1, &self.model.borrow());
            self.world.advance(2 * SECOND);
            if self.call(create).status != 200 {
                break;
            }
            self.call(event).ok();
        }
        self.world.advance(2 * SECOND);
        self.call(last_event);
        // By now its key may have gone too.
        self.call(unwanted);
    }

    /// Once its results have been read, an endpoint takes finished waits and unwanted events for
    /// ever, however full it was.
    fn soak(&mut self) {
        let name = self.plan.names()[0];
        self.hand_over_results(name, 0);
        self.world.advance(MINUTE);
        self.model.borrow_mut().expect_room();
        let lookback = self.erase_an_indexed_event();
        for _ in 0..SOAK_WAITS {
            let first = self.model.borrow().waiters.len();
            let (creates, wanted) = self.workload.waits(1, None, &self.model.borrow()).unwrap();
            let unwanted = self.workload.event_for(name, &self.model.borrow());
            for op in creates.into_iter().chain([wanted]).chain(unwanted) {
                self.call(op).ok();
                // On the smallest disks one unread result is enough to refuse the next event.
                self.hand_over_results(name, first);
                self.world.advance(2 * SECOND);
            }
            let lookback = self.workload.lookback(&self.model.borrow());
            self.call(lookback);
            self.world.advance(2 * SECOND);
            self.hand_over_results(name, first);
        }
        self.call(lookback);
        self.call(Op::Stats { name }).ok();
    }

    /// Gives a lookback for that event. However much is dropped for room afterwards, it must not
    /// be told that its event was.
    fn erase_an_indexed_event(&mut self) -> Op {
        let (create, event) = self.workload.unread_wait(UNUSED_ORDER, &self.model.borrow());
        let Op::Create { name, wait } = create else { unreachable!() };
        let wait = Wait { reach: Some(Reach::Back(HOUR)), timeout_ms: SECOND, ..wait };
        self.call(Op::Create { name, wait });
        self.world.advance(2 * SECOND);
        self.call(event).ok();
        let delivery = self.model.borrow().deliveries.last().unwrap().id;
        self.call(Op::EraseDelivery { delivery });
        Op::Create { name, wait }
    }

    /// Each target may be another run, which reads the result for itself.
    fn hand_over_results(&mut self, name: &str, first: usize) {
        let model = self.model.borrow();
        let kept = model.waiters[first..].iter().filter(|it| it.name == name && it.gone.is_none());
        let runs = kept.flat_map(|it| std::iter::repeat_n(it, it.targets.len().max(1)));
        let reads: Vec<_> = runs.flat_map(|it| it.reads(false)).collect();
        drop(model);
        reads.into_iter().for_each(|read| drop(self.call(read)));
    }

    /// A crowd's retries wait on a few probes, and all go soon after the destination is back.
    fn ride_out_an_outage(&mut self) {
        let count = CROWD.min(self.plan.endpoint_limit);
        let (creates, delivery) =
            self.workload.waits(count, Some(OUTAGE_URL), &self.model.borrow()).unwrap();
        creates.into_iter().for_each(|create| drop(self.call(create).ok()));
        self.is_down.set(true);
        let (before, minutes) = (self.model.borrow().attempts(), self.dice.usize(20..120));
        self.call(delivery).ok();
        self.world.advance(minutes as i64 * MINUTE);
        let attempts = self.model.borrow().attempts() - before;
        assert!(attempts < 4 * count + minutes, "{attempts} attempts in {minutes} minutes");
        self.world.platform.note("retries wait on probes");
        self.is_down.set(false);
        self.world.advance(3 * MINUTE);
        self.model.borrow_mut().expect_accepted();
    }

    fn fall_idle(&self) {
        // A dedupe key can outlast its delivery by a week.
        self.world.advance(self.plan.retention_ms + 8 * DAY);
        self.model.borrow_mut().expect_accepted();
        for name in self.plan.names() {
            assert_eq!(self.world.alarm(name), None, "{name} is idle, yet has an alarm");
            for table in RECORDS {
                let count = format!("SELECT count(*) FROM {table}");
                let rows: i64 = self.world.db(name).query_row(&count, [], |it| it.get(0)).unwrap();
                assert_eq!(rows, 0, "{name} keeps {table} past retention");
            }
        }
    }
}
