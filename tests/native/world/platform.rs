//! What every part of the deployment shares: the clock, the dice, the settings and the network.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Arguments;
use std::ops::RangeInclusive;
use std::rc::Rc;

use fastrand::Rng;
use hookwait::base::allowance::Allowance;
use hookwait::base::limits::INGEST_SLICE_NS;
use hookwait::edge::Address;
use hookwait::edge::Edge;
use hookwait::model::environment::Environment;
use hookwait::model::settings::Settings;

use super::START_MS;
use super::executor::{Executor, Group};
use super::faults::Faults;
use super::object::Object;
use super::providers::Providers;
use super::receiver::Receiver;
use super::sender::{self, Kept, SenderObject};
use super::witness::{TurnWitness, Witness};

/// Longer than a callback's lease, so that a late message can outlive one.
const LATE_MS: i64 = 45_000;

#[derive(Clone, Default)]
pub struct Env {
    pub vars: BTreeMap<String, String>,
    pub bindings: BTreeSet<String>,
}

impl Environment for Env {
    fn var(&self, name: &str) -> Option<String> {
        self.vars.get(name).cloned()
    }

    fn has_binding(&self, name: &str) -> bool {
        self.bindings.contains(name)
    }
}

/// Something that a deploy reaches in its own time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Isolate(usize),
    Object(Address),
    Senders,
}

pub struct Platform {
    pub executor: Rc<Executor>,
    /// The core's randomness, apart from the dice that decide the faults.
    pub entropy: RefCell<Rng>,
    pub dice: RefCell<Rng>,
    pub faults: Cell<Faults>,
    pub env: RefCell<Env>,
    /// The parts that deploys do not reach for now, each with the settings that it keeps.
    pub held_back: RefCell<BTreeMap<Part, Env>>,
    /// How far each part's clock is ahead of the true time.
    skews: RefCell<BTreeMap<Part, i64>>,
    pub isolates: RefCell<BTreeMap<usize, Rc<Edge>>>,
    pub objects: RefCell<BTreeMap<Address, Rc<Object>>>,
    pub senders: RefCell<BTreeMap<String, Rc<SenderObject>>>,
    pub kept_by_senders: RefCell<BTreeMap<String, Rc<Kept>>>,
    /// As if everything ran in one isolate, which is the worst case.
    pub long_polls: Allowance,
    /// Of the riders whose messages have been read since the last call to an object.
    pub labels_read: Rc<RefCell<Vec<usize>>>,
    pub receiver: Receiver,
    pub providers: Providers,
    pub witness: RefCell<Option<Witness>>,
    /// False if a rehearsal of a create or a replay could differ from the real turn, as it does
    /// when the answer depends on what an object remembers of its room or its searches.
    pub can_rehearse_storing: Cell<bool>,
    pub turn_witness: RefCell<Option<TurnWitness>>,
    /// The moment at which the batch that a sender is working on left its endpoint.
    pub batch_in_hand: Cell<u64>,
    pub slice_ns: Cell<i64>,
    /// What each object can take, where each part of a shared call counts. `None`: any number.
    pub requests_per_second: Cell<Option<i64>>,
    pub logs: RefCell<Vec<String>>,
    /// How often each notable thing has happened.
    pub tally: RefCell<BTreeMap<&'static str, u64>>,
    pub is_tracing: Cell<bool>,
}

impl Platform {
    pub fn new(seed: u64) -> Rc<Self> {
        let mut dice = Rng::with_seed(seed);
        Rc::new(Self {
            executor: Executor::starting_at(START_MS),
            entropy: dice.fork().into(),
            dice: dice.into(),
            faults: Cell::default(),
            env: RefCell::default(),
            held_back: RefCell::default(),
            skews: RefCell::default(),
            isolates: RefCell::default(),
            objects: RefCell::default(),
            senders: RefCell::default(),
            kept_by_senders: RefCell::default(),
            long_polls: Allowance::default(),
            labels_read: Rc::default(),
            receiver: Receiver::default(),
            providers: Providers::default(),
            witness: RefCell::default(),
            can_rehearse_storing: true.into(),
            turn_witness: RefCell::default(),
            batch_in_hand: Cell::default(),
            slice_ns: INGEST_SLICE_NS.into(),
            requests_per_second: Cell::default(),
            logs: RefCell::default(),
            tally: RefCell::default(),
            is_tracing: Cell::default(),
        })
    }

    pub fn now(&self) -> i64 {
        self.executor.now()
    }

    pub fn settings(&self, part: Part) -> Settings {
        Settings::read(self.held_back.borrow().get(&part).unwrap_or(&self.env.borrow()))
    }

    pub fn var(&self, part: Part, name: &str) -> Option<String> {
        self.held_back.borrow().get(&part).unwrap_or(&self.env.borrow()).var(name)
    }

    /// The time as this part has it.
    pub fn clock(&self, part: Part) -> i64 {
        self.now() + self.skews.borrow().get(&part).unwrap_or(&0)
    }

    pub fn shift_clock(&self, part: Part, ms: i64) {
        *self.skews.borrow_mut().entry(part).or_default() += ms;
    }

    /// An object exists from the first time that it is named.
    pub fn object(self: &Rc<Self>, address: Address) -> Rc<Object> {
        let (address, near) = match address {
            Address::EndpointNear(object, near) => (Address::Endpoint(object), Some(near)),
            address => (address, None),
        };
        let mut objects = self.objects.borrow_mut();
        Rc::clone(objects.entry(address).or_insert_with(|| Object::new(self, address, near)))
    }

    /// For work that no crash ends.
    pub fn spawn(&self, task: impl Future<Output = ()> + 'static) {
        self.executor.spawn(&Group::default(), task);
    }

    pub fn kept_by_sender(&self, name: &str) -> Rc<Kept> {
        Rc::clone(self.kept_by_senders.borrow_mut().entry(name.to_owned()).or_default())
    }

    pub fn crash_senders(&self) {
        let names: Vec<_> = self.senders.borrow().keys().cloned().collect();
        names.iter().for_each(|name| sender::crash(self, name));
    }

    /// As a deploy does. Storage and alarms stay.
    pub fn restart(&self) {
        self.isolates.take();
        self.crash_senders();
        self.objects.borrow().values().for_each(|object| object.crash());
    }

    pub fn roll(&self, range: RangeInclusive<i64>) -> i64 {
        self.dice.borrow_mut().i64(range)
    }

    pub fn happens(&self, what: &'static str, chance: fn(Faults) -> f64) -> bool {
        let happens = self.dice.borrow_mut().f64() < chance(self.faults.get());
        if happens {
            self.note(what);
        }
        happens
    }

    /// One way across the network. `None`: the message is lost.
    pub async fn travel(&self) -> Option<()> {
        if self.happens("late message", |faults| faults.late_message) {
            self.linger().await;
        }
        self.executor.sleep(self.roll(0..=self.faults.get().latency_ms)).await;
        (!self.happens("lost message", |faults| faults.lost_message)).then_some(())
    }

    /// Short delays race with the next few requests, and long ones with leases.
    pub async fn linger(&self) {
        self.executor.sleep(self.roll(0..=LATE_MS) >> self.roll(0..=8)).await;
    }

    pub fn note(&self, what: &'static str) {
        self.trace(format_args!("* {what}"));
        *self.tally.borrow_mut().entry(what).or_default() += 1;
    }

    pub fn trace(&self, line: Arguments) {
        if self.is_tracing.get() {
            println!("{:>12} {line}", self.now() - START_MS);
        }
    }
}
