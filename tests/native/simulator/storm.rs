//! The first part of a seed: overlapping requests, while everything that its plan names goes wrong.

use std::rc::Rc;

use super::op::Op;
use super::plan::{CROWD, DAY, Deploy, HOUR, Limit, MINUTE, SECOND, pick};
use super::run::Simulation;

const STORM_OPS: usize = 120;
/// Steps between the fan-outs that a seed with small slices is given.
const SLICED_EVERY: usize = 60;
const SMALL_CROWD: usize = 6;

impl Simulation {
    pub fn storm(&mut self) {
        self.world.set_faults(self.plan.faults);
        let [crowd_at, deploy_at] = [(); 2].map(|()| self.dice.usize(..STORM_OPS));
        let late_events_at = self.dice.usize(..8 * STORM_OPS);
        if self.plan.has_flood {
            self.flood();
        }
        for step in 0..STORM_OPS {
            if step == crowd_at && self.plan.has_crowd() {
                self.fan_out(CROWD);
            }
            if step % SLICED_EVERY == 0 && self.plan.slice_ns.is_some() {
                self.fan_out(SMALL_CROWD);
            }
            if step == late_events_at {
                let events = self.workload.late_events(&self.model.borrow());
                self.start_all(events);
            }
            if step == deploy_at && self.plan.deploy != Some(Deploy::RotationThenEndpoint) {
                self.rollout.begin(&self.world, &self.plan, &mut self.dice);
            }
            if self.dice.u8(..4) == 0 {
                self.rotate_keys();
            }
            self.listeners.churn(&self.world);
            let op = self.workload.next(&self.model.borrow());
            self.start(op);
            if self.dice.u8(..100) == 0 {
                self.world.platform.note("deploy");
                self.world.restart();
            }
            let pause = self.pause();
            self.rollout.advance(&self.world, pause);
        }
    }

    /// The operator's next step, if a rotation is under way.
    pub fn rotate_keys(&mut self) {
        let Some(reseal) = self.rollout.next_op(&self.world) else { return };
        let is_resealed = Rc::clone(&self.rollout.is_resealed);
        self.start_then(reseal, move |reply| {
            is_resealed.update(|was| was || reply.body["done"] == true)
        });
    }

    /// The next few requests arrive while it may be under way.
    fn fan_out(&mut self, count: usize) {
        let Some((creates, delivery)) = self.workload.crowd(count, &self.model.borrow()) else {
            return;
        };
        self.start_all(creates);
        self.rollout.advance(&self.world, 2 * SECOND);
        self.start(delivery);
        for _ in 0..self.dice.u8(..6) {
            let op = self.workload.interruption(&self.model.borrow());
            self.start(op);
            self.rollout.advance(&self.world, self.dice.i64(0..=2));
        }
    }

    /// It comes first, since only a shape's first lookback has to read every delivery.
    fn flood(&mut self) {
        let flood = self.workload.flood(&self.model.borrow());
        self.start_all(flood);
        self.rollout.advance(&self.world, MINUTE);
        let lookbacks = [(); 3].map(|()| self.workload.lookback(&self.model.borrow()));
        self.start_all(lookbacks.into());
    }

    fn start_all(&mut self, ops: Vec<Op>) {
        ops.into_iter().for_each(|op| self.start(op));
    }

    /// Mostly so short that requests overlap. An object whose disk is full may try again every few
    /// seconds, so those seeds are spared the days.
    fn pause(&mut self) -> i64 {
        let has_cap = matches!(self.plan.limit, Some(Limit::Disk(_)));
        let longest = match self.dice.u8(..if has_cap { 98 } else { 100 }) {
            0..40 => 0,
            40..70 => 4 * self.plan.faults.latency_ms,
            70..90 => SECOND,
            90..96 => 30 * SECOND,
            96..98 => 30 * MINUTE,
            _ => pick(&mut self.dice, &[6 * HOUR, 5 * DAY, 3 * self.plan.retention_ms / 2]),
        };
        self.dice.i64(longest / 4..=longest)
    }
}
