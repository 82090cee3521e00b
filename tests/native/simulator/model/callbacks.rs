//! The calls that are owed: each is made until it is accepted or visibly fails, and no other is.

use std::collections::BTreeMap;

use data_encoding::BASE64;
use serde_json::Value;

use super::{Model, includes};
use crate::simulator::op::BATCH_URL;
use crate::simulator::plan::{DAY, MINUTE, SECOND};
use crate::world::{CALLBACK_SECRET, Reaction, Received, hmac_sha256};

const ATTEMPT_MS: i64 = 10 * SECOND;
const RETRY_WINDOW_MS: i64 = 3 * DAY;
/// A first attempt can wait its turn at a busy sender.
const FIRST_ATTEMPT_MS: i64 = 5 * SECOND;
/// After this long, no attempt's outcome is still on its way back.
const OUTCOME_MS: i64 = 10 * MINUTE;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Addressee {
    /// A waiter's, or for a subscriber the delivery's.
    pub id: String,
    pub target: String,
}

#[derive(Debug)]
struct Debt {
    name: &'static str,
    /// Fields that every attempt must carry.
    body: Value,
    webhook_id: Option<String>,
    first_owed_at: i64,
    last_attempt_at: Option<i64>,
    accepted_at: Option<i64>,
    /// The soonest that it may be given up: at a 410, or when the retries run out.
    may_fail_at: i64,
    got_410: bool,
    is_forgiven: bool,
}

#[derive(Default)]
pub struct Callbacks {
    debts: BTreeMap<Addressee, Debt>,
    /// The URL and body that each `webhook-id` first came with.
    sent: BTreeMap<String, (String, String)>,
}

impl Callbacks {
    pub fn owe(&mut self, addressee: Addressee, name: &'static str, body: Value, at: i64) {
        let debt = Debt {
            name,
            body,
            webhook_id: None,
            first_owed_at: at,
            last_attempt_at: None,
            accepted_at: None,
            may_fail_at: at + RETRY_WINDOW_MS,
            got_410: false,
            is_forgiven: false,
        };
        assert!(self.debts.insert(addressee, debt).is_none());
    }

    /// An attempt that is under way counts for the redelivery too.
    pub fn owe_again(&mut self, addressee: &Addressee, now: i64) {
        let debt = self.debts.get_mut(addressee).unwrap();
        if debt.last_attempt_at.is_some_and(|at| at + OUTCOME_MS < now) {
            (debt.accepted_at, debt.got_410) = (None, false);
            debt.may_fail_at = now + RETRY_WINDOW_MS;
        }
    }

    /// An attempt that is already on its way may still arrive.
    pub fn forgive(&mut self, addressee: &Addressee) {
        self.debts.get_mut(addressee).into_iter().for_each(|debt| debt.is_forgiven = true);
    }

    pub fn may_be_over_by(&self, addressee: &Addressee, time: i64) -> bool {
        let debt = &self.debts[addressee];
        debt.accepted_at.is_some_and(|at| at <= time) || debt.may_fail_at <= time
    }

    fn unpaid(&self) -> impl Iterator<Item = (&Addressee, &Debt)> {
        self.debts.iter().filter(|(_, debt)| debt.accepted_at.is_none() && !debt.is_forgiven)
    }
}

impl Model {
    pub fn on_callback(&mut self, call: &Received, reaction: &Reaction) {
        self.catch_up();
        check_signature(call);
        let content = (call.url.clone(), call.text.clone());
        let first = self.callbacks.sent.entry(call.id().to_owned()).or_insert(content.clone());
        assert_eq!(*first, content, "{} has changed", call.id());

        let mut body = call.json();
        self.note_if(body["type"] == "delivery", "subscriber called");
        let batch = body["waiters"].as_array().cloned();
        assert_eq!(batch.is_some(), call.url == BATCH_URL, "{}", call.text);
        self.note_if(batch.as_ref().is_some_and(|it| it.len() > 1), "batch of several");
        for member in batch.unwrap_or_else(|| vec![body.clone()]) {
            let id = member.get("waiterId").unwrap_or(&member["output"]["deliveryId"]);
            let addressee = Addressee { id: id.as_str().unwrap().into(), target: call.url.clone() };
            body["context"] = member["context"].clone();
            self.check_attempt(&addressee, call.id(), &body);
            self.record_attempt(&addressee, call.id(), reaction);
        }
    }

    fn check_attempt(&self, addressee: &Addressee, webhook_id: &str, body: &Value) {
        let debt = self.callbacks.debts.get(addressee);
        let debt = debt.unwrap_or_else(|| panic!("nothing is owed to {addressee:?}, yet: {body}"));
        assert!(includes(body, &debt.body), "{addressee:?}\nexpected {}\ngot {body}", debt.body);
        let is_same = debt.webhook_id.as_ref().is_none_or(|id| id == webhook_id);
        let may_differ = addressee.target == BATCH_URL && self.may_have_lost_member(debt);
        assert!(is_same || may_differ, "{addressee:?} was called under a second id");
        self.note_if(debt.accepted_at.is_some(), "accepted callback repeated");

        // With nothing going wrong, a call is made at once, and only once.
        let Some(calm) = self.calm_since else { return };
        assert!(debt.accepted_at.is_none_or(|at| at < calm), "{addressee:?} was called again");
        let is_prompt = self.now() <= debt.first_owed_at + FIRST_ATTEMPT_MS;
        assert!(is_prompt || debt.first_owed_at < calm, "{addressee:?} was called late");
    }

    /// What is left of a batch is another message.
    fn may_have_lost_member(&self, debt: &Debt) -> bool {
        debt.first_owed_at <= self.purge_horizon()
            || self.waiters.iter().any(|it| it.name == debt.name && it.is_purged)
    }

    fn record_attempt(&mut self, addressee: &Addressee, webhook_id: &str, reaction: &Reaction) {
        let now = self.now();
        let debt = self.callbacks.debts.get_mut(addressee).unwrap();
        debt.webhook_id = Some(webhook_id.to_owned());
        debt.last_attempt_at = Some(now);
        match reaction {
            Reaction::Status(200) | Reaction::Slow { ms: ..=ATTEMPT_MS, .. } => {
                debt.accepted_at.get_or_insert(now);
            }
            Reaction::Status(410) => {
                debt.may_fail_at = debt.may_fail_at.min(now);
                debt.got_410 = true;
            }
            _ => {}
        }
    }

    /// For when every retry has had time to happen.
    pub fn expect_accepted_or_failed(&mut self) {
        self.catch_up();
        for (addressee, debt) in self.callbacks.unpaid() {
            assert!(debt.may_fail_at <= self.now(), "{addressee:?} was never called: {debt:?}");
        }
    }

    pub fn expect_listed_as_failed(&self, listed: &[Value]) {
        for (addressee, debt) in self.unpaid_and_kept() {
            // One whose attempts were all lost on the way, or a batch, may have an id unseen here.
            let is_it = |callback: &Value| match &debt.webhook_id {
                Some(id) if addressee.target != BATCH_URL => callback["id"] == **id,
                _ => callback["endpoint"]["declaredId"] == debt.name,
            };
            assert!(listed.iter().any(is_it), "{addressee:?} failed unseen: {debt:?}");
            self.platform.note("failed callback redelivered");
            self.note_if(!debt.got_410, "callback gives up after three days");
            self.note_if(
                self.endpoint(debt.name).is_none(),
                "failed callback of a deleted endpoint",
            );
        }
    }

    /// For when the failed ones have been redelivered too.
    pub fn expect_accepted(&mut self) {
        self.catch_up();
        let unpaid: Vec<_> = self.unpaid_and_kept().collect();
        assert!(unpaid.is_empty(), "never accepted: {unpaid:?}");
    }

    /// A failure stays visible only as long as retention.
    fn unpaid_and_kept(&self) -> impl Iterator<Item = (&Addressee, &Debt)> {
        self.callbacks.unpaid().filter(|(_, debt)| debt.may_fail_at > self.purge_horizon())
    }
}

/// As Standard Webhooks specifies.
fn check_signature(call: &Received) {
    let key = BASE64.decode(CALLBACK_SECRET.trim_start_matches("whsec_").as_bytes()).unwrap();
    let mac = hmac_sha256(&key, &format!("{}.{}.{}", call.id(), call.at / SECOND, call.text));
    assert_eq!(call.headers["webhook-signature"], format!("v1,{}", BASE64.encode(&mac)));
}
