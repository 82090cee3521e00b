//! The calls that are made: each that is owed until it is accepted or visibly fails, and no other.

use data_encoding::BASE64;
use serde_json::Value;

use super::debts::{Addressee, Debt, Duty};
use super::{Model, includes};
use crate::simulator::op::{BATCH_URL, GROUP_URL, Id, RELAY_URL};
use crate::simulator::plan::SECOND;
use crate::world::{Part, Reaction, Received, hmac_sha256};

const ATTEMPT_MS: i64 = 10 * SECOND;
/// A first attempt can wait its turn at a busy sender.
const FIRST_ATTEMPT_MS: i64 = 5 * SECOND;

impl Model {
    pub fn on_callback(&mut self, call: &Received, reaction: &Reaction) {
        self.time_out_waiters();
        self.check_signature(call);
        if call.url == GROUP_URL {
            return self.on_group_callback(call, reaction);
        }
        self.debts.attempts += 1;
        let first =
            self.debts.sent.entry(call.id().to_owned()).or_insert_with(|| call.text.clone());
        assert_eq!(*first, call.text, "{} has changed", call.id());

        let mut body = call.json();
        self.note_if(body["type"] == "delivery", "subscriber called");
        let batch = body.get("waiters").map(|it| it.as_array().unwrap().clone());
        assert_eq!(batch.is_some(), call.url == BATCH_URL, "{}", call.text);
        self.note_if(batch.as_ref().is_some_and(|it| it.len() > 1), "batch of several");
        let Some(batch) = batch else { return self.on_attempt(call, &body, reaction) };
        for member in batch {
            for field in ["waiterId", "context", "n", "eventCount"] {
                body[field] = member[field].clone();
            }
            self.on_attempt(call, &body, reaction);
        }
    }

    fn on_attempt(&mut self, call: &Received, body: &Value, reaction: &Reaction) {
        let (id, to) = match body["subscriberId"].as_str() {
            Some(subscriber) => (&body["output"]["deliveryId"], subscriber),
            None => (&body["waiterId"], call.url.as_str()),
        };
        let id = Id::new(id.as_str().unwrap());
        let n =
            if body["type"] == "waiter.event" { body["n"].as_u64().unwrap() as usize } else { 0 };
        let owed = self.debts.all.range((id, "", 0)..).find(|(it, _)| **it == (id, to, n));
        let (&addressee, debt) = owed.unwrap_or_else(|| panic!("{to} is not owed {body}"));
        self.check_attempt(&addressee, debt, call, body);

        let now = self.now(debt.name);
        let debt = self.debts.all.get_mut(&addressee).unwrap();
        debt.webhook_id = Some(call.id().to_owned());
        debt.last_attempt_at = Some(now);
        match reaction {
            // What a subscriber's former URL says counts for nothing.
            _ if call.url != debt.url() => {}
            Reaction::Status(200) | Reaction::Slow { ms: ..=ATTEMPT_MS, status: 200 } => {
                debt.accepted_at.get_or_insert(now);
            }
            Reaction::Status(410) | Reaction::Slow { ms: ..=ATTEMPT_MS, status: 410 } => {
                debt.may_fail_at = debt.may_fail_at.min(now);
                debt.got_410 = true;
            }
            _ => {}
        }
    }

    fn check_attempt(&self, addressee: &Addressee, debt: &Debt, call: &Received, body: &Value) {
        assert!(includes(body, &debt.body), "{addressee:?}\nexpected {}\ngot {body}", debt.body);
        assert_eq!(call.url, debt.url_at(call.handed_over), "{addressee:?} went astray");
        if let Duty::Cancelled(end) | Duty::Gone(end) = debt.duty {
            assert!(call.handed_over < end.order, "{addressee:?} was called after {:?}", debt.duty);
            self.platform.note("attempt outlives its callback");
        }
        // What is left of a batch is another message.
        let is_same = debt.webhook_id.as_deref().is_none_or(|id| id == call.id());
        let has_lost_member =
            || self.waiters.iter().any(|it| it.name == debt.name && it.gone.is_some());
        let may_differ = call.url == BATCH_URL && has_lost_member();
        assert!(is_same || may_differ, "{addressee:?} was called under a second id");
        self.note_if(debt.accepted_at.is_some(), "accepted callback repeated");

        // With nothing going wrong, a call is made at once, and never again once it is accepted.
        let Some(calm) = self.site(debt.name).calm_since else { return };
        assert!(debt.accepted_at.is_none_or(|at| at < calm), "{addressee:?} was called again");
        let is_prompt = self.now(debt.name) <= debt.first_owed_at + FIRST_ATTEMPT_MS;
        let is_first = debt.last_attempt_at.is_none() && debt.first_owed_at >= calm;
        let may_have_waited = self.is_relayed(debt) && !self.has_listener;
        assert!(is_prompt || !is_first || may_have_waited, "{addressee:?} was called late");
    }

    fn is_relayed(&self, debt: &Debt) -> bool {
        debt.url() == RELAY_URL || (debt.url() == BATCH_URL && self.plan.relays_batches)
    }

    pub fn note_waiting_for_a_listener(&self) {
        let waits = self.unpaid().any(|(_, debt)| self.is_relayed(debt));
        self.note_if(waits, "callback waits for a listener");
    }

    pub fn expect_listener(&mut self) {
        self.has_listener = true;
    }

    /// As Standard Webhooks specifies, by the senders' clock and with each secret that they have.
    fn check_signature(&self, call: &Received) {
        let timestamp = self.platform.clock(Part::Senders) / SECOND;
        let signed = format!("{}.{timestamp}.{}", call.id(), call.text);
        let signature = |setting| {
            let secret = self.platform.var(Part::Senders, setting)?;
            let key = BASE64.decode(secret.strip_prefix("whsec_")?.as_bytes()).unwrap();
            Some(format!("v1,{}", BASE64.encode(&hmac_sha256(&key, &signed))))
        };
        let settings = ["HOOKWAIT_CALLBACK_SECRET", "HOOKWAIT_CALLBACK_SECRET_PREVIOUS"];
        let signatures: Vec<_> = settings.into_iter().filter_map(signature).collect();
        assert_eq!(call.headers["webhook-signature"], signatures.join(" "));
        assert_eq!(call.headers["webhook-timestamp"], timestamp.to_string());
    }

    pub fn name_in_debt(&self) -> Option<&'static str> {
        self.unpaid().find(|(_, debt)| debt.subscriber.is_some()).map(|(_, debt)| debt.name)
    }

    pub fn attempts(&self) -> usize {
        self.debts.attempts
    }

    /// For when every retry has had time to happen.
    pub fn expect_accepted_or_failed(&mut self) {
        self.catch_up();
        for (addressee, debt) in self.unpaid() {
            let may_have_failed = debt.may_fail_at <= self.now(debt.name);
            assert!(may_have_failed, "{addressee:?} was never called: {debt:?}");
        }
    }

    pub fn expect_listed_as_failed(&self, listed: &[Value]) {
        for (addressee, debt) in self.unpaid() {
            // One whose attempts were all lost on the way, or a batch, may have an id unseen here.
            let is_it = |callback: &Value| match &debt.webhook_id {
                Some(id) if debt.url() != BATCH_URL => callback["id"] == **id,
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
        let unpaid: Vec<_> = self.unpaid().collect();
        assert!(unpaid.is_empty(), "never accepted: {unpaid:?}");
    }

    fn unpaid(&self) -> impl Iterator<Item = (&Addressee, &Debt)> {
        self.debts.all.iter().filter(|(_, debt)| debt.is_unpaid())
    }
}
