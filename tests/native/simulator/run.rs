//! One seed's world, model and workload, and how a request passes between them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use fastrand::Rng;

use super::listeners::Listeners;
use super::model::Model;
use super::op::{OUTAGE_URL, Op};
use super::plan::{Clocks, Deploy, ISOLATES, MINUTE, Plan, SECOND, pick};
use super::rollout::Rollout;
use super::workload::Workload;
use crate::world::{Commit, Part, Reaction, Received, Reply, Request, World};

pub struct Simulation {
    pub world: World,
    pub plan: Plan,
    pub dice: Rng,
    pub workload: Workload,
    pub model: Rc<RefCell<Model>>,
    pub rollout: Rollout,
    pub listeners: Listeners,
    pub is_healed: Rc<Cell<bool>>,
    /// The destination of [`OUTAGE_URL`] is down.
    pub is_down: Rc<Cell<bool>>,
}

impl Simulation {
    pub fn new(seed: u64, is_tracing: bool) -> Self {
        let mut dice = Rng::with_seed(seed);
        let plan = Plan::new(&mut dice);
        let world = plan.world(dice.u64(..));
        world.platform.is_tracing.set(is_tracing);
        world.platform.trace(format_args!("{plan:?}"));
        let mut simulation = Self {
            model: Rc::new(RefCell::new(Model::new(plan, &world))),
            workload: Workload::new(dice.fork(), plan),
            rollout: Rollout::default(),
            listeners: Listeners::new(&world, dice.fork()),
            is_healed: Rc::default(),
            is_down: Rc::new(plan.has_outage.into()),
            world,
            plan,
            dice,
        };
        simulation.skew_clocks();
        simulation.connect_witness();
        simulation.connect_receiver();
        simulation
    }

    /// Within what a provider's timestamp may be off by.
    fn skew_clocks(&mut self) {
        if self.plan.clocks == Clocks::Agree {
            return;
        }
        self.world.platform.note("clocks differ");
        let objects = self.plan.names().iter().map(|it| self.world.object(it).part());
        for part in (0..ISOLATES).map(Part::Isolate).chain([Part::Senders]).chain(objects) {
            self.world.platform.shift_clock(part, self.dice.i64(-MINUTE..=MINUTE));
        }
    }

    fn connect_witness(&mut self) {
        let model = Rc::clone(&self.model);
        self.world.on_turn(move |object| model.borrow_mut().on_turn(object));
        let (model, is_healed) = (Rc::clone(&self.model), Rc::clone(&self.is_healed));
        let (steps_back, dice) = (self.plan.clocks == Clocks::StepBack, self.dice.fork());
        let dice = RefCell::new(dice);
        self.world.on_commit(move |commit: Commit| {
            let (mut model, mut dice) = (model.borrow_mut(), dice.borrow_mut());
            let waiters = model.waiters.len();
            model.on_commit(&commit);
            // Only after a record is stored is it known how far back the endpoint's time may go.
            if steps_back && !is_healed.get() && model.waiters.len() > waiters && dice.u8(..8) == 0
            {
                model.hold_clock();
                commit.object.restart_behind(pick(&mut dice, &[50, SECOND, 30 * SECOND]));
            }
        });
    }

    fn connect_receiver(&mut self) {
        let (model, is_healed) = (Rc::clone(&self.model), Rc::clone(&self.is_healed));
        let (is_down, share) = (Rc::clone(&self.is_down), self.plan.receiver_trouble);
        let mut dice = self.dice.fork();
        self.world.on_callback(move |call: &Received| {
            let reaction = if is_down.get() && call.url == OUTAGE_URL {
                Reaction::Status(503)
            } else if !is_healed.get() && dice.f64() < share {
                trouble(&mut dice)
            } else {
                Reaction::Status(200)
            };
            model.borrow_mut().on_callback(call, &reaction);
            reaction
        });
    }

    pub fn run(mut self) -> World {
        let names = self.plan.names();
        if self.plan.deploy == Some(Deploy::RotationThenEndpoint) {
            self.open_endpoints(&names[..names.len() - 1]);
            self.rollout.begin(&self.world, &self.plan, &mut self.dice);
            self.rotate_keys();
            self.world.advance(0);
        } else {
            self.open_endpoints(names);
        }
        self.storm();
        self.calm();
        self.world
    }

    pub fn open_endpoints(&mut self, names: &[&'static str]) {
        for name in names {
            let put = self.workload.put(name, &self.model.borrow());
            self.call(put);
            self.call(Op::SetActive { name, is_active: true }).ok();
        }
    }

    fn request(&mut self, op: Op) -> Request {
        let request = op.request(&self.plan, self.world.now());
        let label = self.model.borrow_mut().on_request(op);
        Request { label, isolate: self.dice.usize(..ISOLATES), ..request }
    }

    pub fn start(&mut self, op: Op) {
        self.start_then(op, |_| {});
    }

    pub fn start_then(&mut self, op: Op, on_reply: impl FnOnce(&Reply) + 'static) {
        let (request, model) = (self.request(op), Rc::clone(&self.model));
        let label = request.label;
        self.world.start_then(request, move |reply| {
            model.borrow_mut().on_reply(label, &reply);
            on_reply(&reply);
        });
    }

    pub fn call(&mut self, op: Op) -> Reply {
        let request = self.request(op);
        let label = request.label;
        let reply = self.world.send(request);
        self.model.borrow_mut().on_reply(label, &reply);
        reply
    }
}

fn trouble(dice: &mut Rng) -> Reaction {
    match dice.u8(..11) {
        0 => Reaction::Status(410),
        1 => Reaction::RetryAfter(429, "90".into()),
        2 => Reaction::Unreachable,
        3 | 4 => Reaction::Hang,
        5..8 => Reaction::Slow {
            ms: dice.i64(0..15 * SECOND),
            status: pick(dice, &[200, 200, 410, 500]),
        },
        _ => Reaction::Status(pick(dice, &[302, 400, 404, 500])),
    }
}
