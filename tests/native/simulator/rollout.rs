//! A deploy that reaches some parts only minutes after the rest, and the operator's part in it.

use std::cell::Cell;
use std::rc::Rc;

use fastrand::Rng;

use super::op::Op;
use super::plan::{Deploy, ISOLATES, MINUTE, Plan, SECOND, pick};
use crate::world::{CALLBACK_SECRET, MASTER_KEY, Part, World};

const NEW_MASTER_KEY: &str = "next-master-key-0123456789abcdef0123456789";
const NEW_CALLBACK_SECRET: &str = "whsec_bmV4dC1jYWxsYmFjay1zZWNyZXQtMDEyMzQ1Njc4OWFi";
/// Each setting that is rotated, with its old value and its new one.
const KEYS: [(&str, &str, &str); 2] = [
    ("HOOKWAIT_MASTER_KEY", MASTER_KEY, NEW_MASTER_KEY),
    ("HOOKWAIT_CALLBACK_SECRET", CALLBACK_SECRET, NEW_CALLBACK_SECRET),
];

#[derive(Default)]
pub struct Rollout {
    /// When the parts that are held back get the deploy.
    ends_at: Option<i64>,
    has_old_keys: bool,
    /// A reseal has answered that it is done.
    pub is_resealed: Rc<Cell<bool>>,
}

impl Rollout {
    pub fn begin(&mut self, world: &World, plan: &Plan, dice: &mut Rng) {
        let Some(deploy) = plan.deploy else { return };
        self.ends_at = Some(world.now() + pick(dice, &[5 * SECOND, MINUTE, 5 * MINUTE]));
        let objects = plan.names().iter().filter(|name| match deploy {
            Deploy::RotationThenEndpoint => plan.names().last() == Some(name),
            Deploy::Rotation | Deploy::Upgrade => dice.u8(..3) == 0,
        });
        if deploy == Deploy::Upgrade {
            objects.for_each(|name| world.hold_back_at_0_1_0(name));
            return world.restart();
        }
        objects.for_each(|name| world.hold_back_object(name));
        let others = (0..ISOLATES).map(Part::Isolate).chain([Part::Senders]);
        others.filter(|_| dice.u8(..3) == 0).for_each(|part| world.hold_back(part));
        for (setting, old, new) in KEYS {
            world.set_var(&format!("{setting}_PREVIOUS"), old);
            world.set_var(setting, new);
        }
        self.has_old_keys = true;
    }

    /// The operator reseals until told that it is done, and then deletes the old keys at once.
    pub fn next_op(&mut self, world: &World) -> Option<Op> {
        if self.has_old_keys && self.is_resealed.get() {
            world.platform.note("old keys deleted");
            if self.ends_at.is_some() {
                world.platform.note("old keys deleted during their deploy");
            }
            KEYS.iter().for_each(|(setting, ..)| world.set_var(&format!("{setting}_PREVIOUS"), ""));
            self.has_old_keys = false;
        }
        self.has_old_keys.then_some(Op::Reseal { master_key: NEW_MASTER_KEY })
    }

    /// Lets time pass, and ends the deploy on the way if it is due.
    pub fn advance(&mut self, world: &World, ms: i64) {
        let until = world.now() + ms;
        if let Some(at) = self.ends_at.take_if(|at| *at <= until) {
            world.advance((at - world.now()).max(0));
            world.finish_deploy();
        }
        world.advance(until - world.now());
    }
}
