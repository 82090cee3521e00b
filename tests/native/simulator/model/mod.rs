//! What the documented behaviour comes to, in plain lists with no storage, leases or alarms.
//!
//! The model is told the order in which requests commit, and the ids that they mint. From the
//! requests alone it works out every answer and every callback, and panics at any other.
//! It cannot foresee when a record is dropped, or a request refused for room or rate. It sees each
//! happen, checks that the rules allowed it, and goes along.

mod admission;
mod attempts;
mod debts;
mod deliveries;
mod endpoints;
mod groups;
mod lookback;
mod replies;
mod room;
mod site;
mod slices;
mod streams;
mod waiters;

use std::rc::Rc;

use hookwait::model::messages::endpoint::Command;
use serde_json::{Value, json};

use self::debts::Debts;
use self::deliveries::Delivery;
use self::endpoints::Endpoint;
use self::groups::Groups;
use self::lookback::LongSearch;
use self::replies::Exchanges;
use self::site::Site;
use self::waiters::Waiter;
use super::op::Op;
use super::plan::{Plan, SECOND};
use crate::world::{Commit, Object, Platform, World};

/// How long an object rests its timed work after a failure.
const FAILURE_PAUSE_MS: i64 = 5 * SECOND;

/// Several times what the longest outage takes. Past it, an object is waking for nothing.
const ALARM_RUNS: usize = 100_000;

const NO_ENDPOINT: &str = "webhook_endpoint_not_found";

/// An endpoint's declared id.
type Name = &'static str;

/// The fields that an answer must have, or the reason (else the code) that it is refused with.
type Outcome = Result<Value, String>;

pub struct Model {
    plan: Plan,
    platform: Rc<Platform>,
    sites: Vec<Site>,
    pub waiters: Vec<Waiter>,
    /// The places in `waiters` of those that have not ended.
    live: Vec<usize>,
    /// Those that a committed delivery resumes, but has yet to reach. They still hold their slots.
    unreached: Vec<usize>,
    pub deliveries: Vec<Delivery>,
    pub groups: Groups,
    debts: Debts,
    long_searches: Vec<LongSearch>,
    exchanges: Exchanges,
    /// The relay has a sound listener from now on.
    has_listener: bool,
    /// Every result has been handed over, so nothing may be refused for room.
    has_room: bool,
}

impl Model {
    pub fn new(plan: Plan, world: &World) -> Self {
        Self {
            plan,
            platform: Rc::clone(&world.platform),
            sites: plan.names().iter().map(|name| Site::new(name, world.object(name))).collect(),
            waiters: Vec::new(),
            live: Vec::new(),
            unreached: Vec::new(),
            deliveries: Vec::new(),
            groups: Groups::default(),
            debts: Debts::default(),
            long_searches: Vec::new(),
            exchanges: Exchanges::default(),
            has_listener: false,
            has_room: false,
        }
    }

    pub fn on_commit(&mut self, commit: &Commit) {
        let (label, name) = (commit.label, self.name_of(commit.object).unwrap());
        // What a request does to a group is seen when its turn ends.
        let op = self.exchanges.op(label).filter(|op| !matches!(**op, Op::Group(_)));
        let Some(op) = op else { return };
        match &commit.answer {
            Ok(answer) => self.trace(format_args!("#{label} commits at {name}: {answer}")),
            Err(error) => self.trace(format_args!("#{label} is refused at {name}: {error}")),
        }
        self.catch_up();
        // Any other request makes its room first.
        if !matches!(*op, Op::Erase { .. } | Op::EraseDelivery { .. }) {
            self.check_drops(name);
        }
        if let Some(actual) = self.as_api_answer(name, &op, commit) {
            let known = commit.is_belated.then(|| self.belated_answer(&op, &actual)).flatten();
            let expected = known.unwrap_or_else(|| self.apply(name, label, &op, &actual));
            assert!(agrees(&expected, &actual), "{op:?}\nexpected {expected:?}\ngot {actual:?}");
            self.exchanges.note_commit(label, name, expected);
            self.note_if(commit.is_disowned, "work done but reported as failed");
        }
        let live = self.live.len();
        assert!(live <= self.plan.environment_limit, "{live} waiters are live");
        self.follow_slices(name);
        self.check_alarm(name, commit);
        self.catch_up();
    }

    /// After every turn of an object, and after its commit if it had one.
    pub fn on_turn(&mut self, object: &Object) {
        let Some(name) = self.name_of(object) else { return };
        assert!(object.alarm.runs.get() < ALARM_RUNS, "{name}'s alarm spins");
        self.follow_slices(name);
        self.follow_groups(name);
        self.check_drops(name);
        self.site_mut(name).check_storage();
        if object.is_turn_spoiled.get() {
            // It may have been a delivery's, which used some of the rate and left no trace.
            self.use_rate(name);
        }
        if self.plan.limit.is_some() {
            self.site_mut(name).note_size();
        }
    }

    /// `None` for a step on the way to an answer, or a failure, which changes nothing that a user
    /// can see.
    fn as_api_answer(&mut self, name: Name, op: &Op, commit: &Commit) -> Option<Outcome> {
        use Command::{Create, CreateExtended, Delete, Ingest, Release, Retire, Verifier};
        let is_release = matches!(commit.command, Release { .. });
        self.note_if(is_release && !self.is_calm(), "slot taken back");
        let answer = match &commit.answer {
            Ok(answer) => Ok(answer),
            Err(error) if error.unlisted.is_some() => return None,
            Err(error) => Err(refusal(&json!(error))),
        };
        match (commit.command, answer) {
            (Verifier { .. } | Release { .. } | Retire { .. }, _) => None,
            (_, Err(reason)) if reason == "storage_full" && commit.object.disk.was_full.get() => {
                self.platform.note("disk refuses a request");
                None
            }
            (_, Err(reason)) if reason == "unavailable" => {
                let is_held_back =
                    self.platform.held_back.borrow().contains_key(&commit.object.part());
                let is_refusal = is_held_back && !commit.object.is_turn_spoiled.get();
                self.note_if(is_refusal, "held-back object refuses");
                // A long poll is not rehearsed, so it may have been read although it failed.
                if let Op::Read { waiter, hold_ms: 1.., is_peek } = op {
                    self.note_read(self.waiter_by_id(waiter), *is_peek);
                }
                if let Op::Events { waiter, hold_ms: 1.., is_peek, .. } = op {
                    self.note_events_read(self.waiter_by_id(waiter), *is_peek);
                }
                None
            }
            // A repeat that hastens a deletion names the endpoint by an id that a new one outdates.
            (Delete, Err(_)) if self.site(name).deleted_by.contains(&commit.label) => None,
            (_, Err(reason)) => Some(Err(reason)),
            (Create { .. } | CreateExtended { .. }, Ok(answer)) => {
                if let Some(began_at) = answer["Searching"]["began_at"].as_i64() {
                    self.note_long_search(name, commit.label, began_at);
                }
                answer.get("Waiter").cloned().map(Ok)
            }
            (Ingest(_), Ok(answer)) => {
                Some(Ok(json!({ "deliveryId": answer.get("Accepted")?["delivery_id"] })))
            }
            (Delete, Ok(Value::Null)) => Some(refuse(NO_ENDPOINT)),
            (_, Ok(answer)) => Some(Ok(answer.clone())),
        }
    }

    fn apply(&mut self, name: Name, label: usize, op: &Op, actual: &Outcome) -> Outcome {
        match op {
            Op::Put { secret, definition, .. } => self.put(name, secret, *definition, actual),
            Op::SetSecret { secret, overlap_ms, .. } => self.set_secret(name, secret, *overlap_ms),
            Op::SetActive { is_active, .. } => self.set_active(name, *is_active),
            Op::Delete { .. } => self.delete(name, label, actual),
            Op::List => self.describe(name),
            Op::Stats { .. } => self.stats(name, actual),
            Op::Deliver { url, secret, event, .. } => {
                self.deliver(name, label, url, secret, event, actual)
            }
            Op::Replay { delivery, only } => self.replay(*delivery, *only, actual),
            Op::EraseDelivery { delivery } => self.erase_delivery(*delivery, actual),
            Op::Create { wait, .. } => self.create(name, label, wait, actual),
            Op::Read { waiter, is_peek, .. } => self.kept(waiter).map(|it| self.read(it, *is_peek)),
            Op::Events { waiter, after, is_peek, .. } => {
                self.kept(waiter).and_then(|it| self.read_events(it, *after, *is_peek))
            }
            Op::Attach { waiter, target } => {
                let waiter = self.kept(waiter)?;
                self.attach(waiter, target)?;
                Ok(self.read(waiter, false))
            }
            Op::Cancel { waiter } => self.kept(waiter).map(|it| self.cancel(it)),
            Op::Erase { waiter } => self.kept(waiter).and_then(|it| self.erase(it, actual)),
            Op::Redeliver { waiter } => self.kept(waiter).and_then(|it| self.redeliver(it)),
            Op::CancelCallbacks { destination } => Ok(self.cancel_callbacks(name, *destination)),
            Op::RedeliverAll | Op::Reseal { .. } | Op::Group(_) => Ok(json!({})),
        }
    }

    /// No success is reported while a waiter has no alarm to time it out.
    fn check_alarm(&self, name: Name, commit: &Commit) {
        let alarm = &commit.object.alarm;
        if commit.answer.is_err() || commit.is_disowned || alarm.is_lost.get() {
            return;
        }
        for Waiter { expires_at, row, .. } in self.live().filter(|it| it.name == name) {
            let is_in_time = alarm.at().is_some_and(|at| at <= expires_at + FAILURE_PAUSE_MS);
            // What a group has cancelled in this turn is seen only when the turn ends.
            assert!(
                is_in_time || self.site(name).is_stored_as("cancelled", *row),
                "{name} has a waiter until {expires_at}, and alarm {:?}",
                alarm.at()
            );
        }
    }

    /// Applies the passing of time, and shows the state to the requests that are under way.
    fn catch_up(&mut self) {
        self.time_out_waiters();
        self.widen_spans();
    }

    pub fn site(&self, name: &str) -> &Site {
        self.sites.iter().find(|site| site.name == name).unwrap()
    }

    fn site_mut(&mut self, name: &str) -> &mut Site {
        self.sites.iter_mut().find(|site| site.name == name).unwrap()
    }

    pub fn endpoint(&self, name: &str) -> Option<&Endpoint> {
        self.site(name).endpoint.as_ref()
    }

    /// `None` for the registry.
    fn name_of(&self, object: &Object) -> Option<Name> {
        self.sites.iter().find(|site| site.object.address == object.address).map(|site| site.name)
    }

    fn is_calm(&self) -> bool {
        self.sites.iter().all(|site| site.calm_since.is_some())
    }

    /// Every time in the model is by the clock of the endpoint that it belongs to.
    fn now(&self, name: &str) -> i64 {
        self.site(name).now()
    }

    fn note_if(&self, has_happened: bool, situation: &'static str) {
        if has_happened {
            self.platform.note(situation);
        }
    }

    fn trace(&self, line: std::fmt::Arguments) {
        self.platform.trace(line);
    }
}

fn refusal(error: &Value) -> String {
    error.get("reason").unwrap_or(&error["code"]).as_str().unwrap().to_owned()
}

fn refuse<T>(reason: &str) -> Result<T, String> {
    Err(reason.to_owned())
}

fn is_refused(outcome: &Outcome, reason: &str) -> bool {
    outcome.as_ref().is_err_and(|given| given == reason)
}

/// An id or URL that the product has just made up.
fn minted(actual: &Outcome, field: &str) -> String {
    let text = actual.as_ref().ok().and_then(|answer| answer[field].as_str());
    text.unwrap_or_else(|| panic!("expected a new {field}, got {actual:?}")).to_owned()
}

/// In milliseconds, if the answer has it.
fn date_in(actual: &Outcome, field: &str) -> Option<i64> {
    let text = actual.as_ref().ok()?[field].as_str()?;
    Some(chrono::DateTime::parse_from_rfc3339(text).unwrap().timestamp_millis())
}

fn agrees(expected: &Outcome, actual: &Outcome) -> bool {
    match (expected, actual) {
        (Ok(expected), Ok(actual)) => includes(actual, expected),
        _ => expected == actual,
    }
}

/// A null stands for a missing field too.
fn includes(whole: &Value, part: &Value) -> bool {
    match (whole, part) {
        (_, Value::Object(fields)) => {
            fields.iter().all(|(name, part)| includes(&whole[name], part))
        }
        (Value::Array(whole), Value::Array(parts)) => {
            whole.len() == parts.len()
                && whole.iter().zip(parts).all(|(it, part)| includes(it, part))
        }
        _ => whole == part,
    }
}
