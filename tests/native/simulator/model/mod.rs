//! What the documented behaviour comes to, in plain lists with no storage, leases or alarms.
//!
//! The model is told the order in which requests commit, and the ids that they mint. From the
//! requests alone it works out every answer and every callback, and panics at any other.
//! A purge is the one thing that it cannot foresee: it checks that one was allowed, and goes along.

mod callbacks;
mod endpoints;
mod replies;
mod waiters;

use std::collections::BTreeMap;
use std::rc::Rc;

use hookwait::edge::Address;
use hookwait::model::ids::ObjectName;
use hookwait::model::messages::endpoint::Command;
use serde_json::{Value, json};

use self::callbacks::Callbacks;
use self::endpoints::{Endpoint, Past};
use self::replies::RequestContext;
use self::waiters::Waiter;
use super::op::Op;
use super::plan::{HOUR, NAMES, Plan, SECOND};
use crate::world::{Commit, Platform};

/// How long an object rests its timed work after a failure.
const FAILURE_PAUSE_MS: i64 = 5 * SECOND;

const NO_ENDPOINT: &str = "webhook_endpoint_not_found";

/// The fields that an answer must have, or the reason (else the code) that it is refused with.
type Outcome = Result<Value, String>;

pub struct Model {
    plan: Plan,
    platform: Rc<Platform>,
    endpoints: BTreeMap<&'static str, Endpoint>,
    pasts: BTreeMap<&'static str, Past>,
    pub waiters: Vec<Waiter>,
    callbacks: Callbacks,
    /// By label.
    exchanges: BTreeMap<usize, RequestContext>,
    /// Of the request whose commit is being applied.
    label: usize,
    calm_since: Option<i64>,
}

impl Model {
    pub fn new(plan: Plan, platform: Rc<Platform>) -> Self {
        Self {
            plan,
            platform,
            endpoints: BTreeMap::new(),
            pasts: NAMES.into_iter().map(|name| (name, Past::default())).collect(),
            waiters: Vec::new(),
            callbacks: Callbacks::default(),
            exchanges: BTreeMap::new(),
            label: 0,
            calm_since: None,
        }
    }

    pub fn on_commit(&mut self, commit: Commit) {
        let Some(op) = self.exchanges.get(&commit.label).map(|it| it.op.clone()) else { return };
        let is_named =
            |name: &&str| commit.object.address == Address::Endpoint(ObjectName::of(name));
        let name = NAMES.into_iter().find(is_named).unwrap();
        match &commit.answer {
            Ok(answer) => self.trace(format_args!("#{} commits at {name}: {answer}", commit.label)),
            Err(error) => {
                self.trace(format_args!("#{} is refused at {name}: {error}", commit.label))
            }
        }
        self.catch_up();
        if let Some(actual) = self.as_api_answer(&commit) {
            self.label = commit.label;
            let expected = self.apply(name, &op, &actual);
            assert!(agrees(&expected, &actual), "{op:?}\nexpected {expected:?}\ngot {actual:?}");
            self.exchanges.get_mut(&commit.label).unwrap().committed.push(expected);
            self.note_if(commit.is_disowned, "work done but reported as failed");
        }
        let live = self.live().count();
        assert!(live <= self.plan.environment_limit, "{live} waiters are live");
        self.check_alarm(name, &commit);
        self.catch_up();
    }

    /// `None` for a step on the way to an answer, which changes nothing that a user can see.
    fn as_api_answer(&self, commit: &Commit) -> Option<Outcome> {
        use Command::{Create, Delete, Ingest, Release, Retire, Verifier};
        self.note_if(
            matches!(commit.command, Release { .. }) && !self.is_calm(),
            "slot taken back",
        );
        match (&commit.command, &commit.answer) {
            (Verifier { .. } | Release { .. } | Retire { .. }, _)
            | (_, Err(hookwait::base::error::Error { unlisted: Some(_), .. })) => None,
            (_, Err(error)) => Some(Err(refusal(&json!(error)))),
            (Create { .. }, Ok(answer)) => answer.get("Waiter").cloned().map(Ok),
            (Ingest(_), Ok(answer)) => {
                Some(Ok(json!({ "deliveryId": answer.get("Accepted")?["delivery_id"] })))
            }
            (Delete, Ok(Value::Null)) => Some(refuse(NO_ENDPOINT)),
            (_, Ok(answer)) => Some(Ok(answer.clone())),
        }
    }

    fn apply(&mut self, name: &'static str, op: &Op, actual: &Outcome) -> Outcome {
        match op {
            Op::Put { secret, definition, .. } => self.put(name, secret, *definition, actual),
            Op::SetSecret { secret, overlap_ms, .. } => self.set_secret(name, secret, *overlap_ms),
            Op::SetActive { is_active, .. } => self.set_active(name, *is_active),
            Op::Delete { .. } => self.delete(name),
            Op::List => self.describe(name),
            Op::Deliver { url, secret, event, .. } => {
                self.deliver(name, url, secret, event, actual)
            }
            Op::Create { wait, .. } => self.create(name, wait, actual),
            Op::Read { waiter, .. } => self.kept(waiter, actual).map(|it| self.view(it)),
            Op::Attach { waiter, target } => {
                let waiter = self.kept(waiter, actual)?;
                self.attach(waiter, target);
                Ok(self.view(waiter))
            }
            Op::Cancel { waiter } => self.kept(waiter, actual).map(|it| self.cancel(it)),
            Op::Erase { waiter } => self.kept(waiter, actual).and_then(|it| self.erase(it, actual)),
            Op::Redeliver { waiter } => self.kept(waiter, actual).map(|it| self.redeliver(it)),
            Op::RedeliverAll => Ok(json!({})),
        }
    }

    /// No success is reported while a waiter has no alarm to time it out.
    fn check_alarm(&self, name: &str, commit: &Commit) {
        let alarm = &commit.object.alarm;
        let expiry = self.live().filter(|it| it.name == name).map(|it| it.expires_at).min();
        if let Some(expiry) = expiry.filter(|_| !commit.is_disowned && !alarm.is_lost.get()) {
            let is_in_time = alarm.at().is_some_and(|at| at <= expiry + FAILURE_PAUSE_MS);
            assert!(is_in_time, "{name} has a waiter until {expiry}, and alarm {:?}", alarm.at());
        }
    }

    /// Applies the passing of time, and shows the state to the requests that are under way.
    fn catch_up(&mut self) {
        self.time_out_waiters();
        self.widen_spans();
    }

    /// What ended at or before this time may have been purged. A sweep can be 5% early.
    fn purge_horizon(&self) -> i64 {
        self.now() - self.plan.retention_ms + (self.plan.retention_ms / 20).min(HOUR)
    }

    fn is_calm(&self) -> bool {
        self.calm_since.is_some()
    }

    fn now(&self) -> i64 {
        self.platform.now()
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

fn agrees(expected: &Outcome, actual: &Outcome) -> bool {
    match (expected, actual) {
        (Ok(expected), Ok(actual)) => includes(actual, expected),
        _ => expected == actual,
    }
}

/// A null stands for a missing field too.
fn includes(whole: &Value, part: &Value) -> bool {
    match part.as_object() {
        Some(fields) => fields.iter().all(|(name, part)| includes(&whole[name], part)),
        None => whole == part,
    }
}
