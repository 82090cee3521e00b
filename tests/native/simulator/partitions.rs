//! A partitioned endpoint under the same faults, judged only by what its callers are told.
//!
//! A seed is a row of rounds. In each, runs create waiters and a provider sends batches, while an
//! operator makes one change, and does not repeat it if it is cut off. Then the faults stop, the
//! provider sends again what was not accepted, and everything must be as the answers promised.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use fastrand::Rng;
use serde_json::{Value, json};

use super::plan::{ISOLATES, MINUTE, SECOND, faults, pick};
use crate::world::{Faults, Reply, Request, World};

pub const SEEDS: u64 = 20;
const ROUNDS: usize = 5;
const BATCHES: usize = 6;
/// Longer than a message can be late, so that no copy of one change undoes the next.
const CALM: i64 = 5 * MINUTE;
const SITUATIONS: [&str; 5] = [
    "batch cut off halfway",
    "change cut off, and finished by itself",
    "revoked secret refused",
    "delivery during a change",
    "created again with another count",
];

/// Panics at the first seed that breaks a promise.
pub fn explore(seeds: Range<u64>) {
    let mut seen = BTreeSet::new();
    for seed in seeds.clone() {
        println!("HOOKWAIT_SEED={seed}");
        seen.extend(Run::new(seed).run());
    }
    let unseen: Vec<_> = SITUATIONS.iter().filter(|it| !seen.contains(*it)).collect();
    assert!(
        seeds.count() < SEEDS as usize || unseen.is_empty(),
        "these never happened: {unseen:?}"
    );
}

/// All that an operator's change can set.
#[derive(Clone, Debug, PartialEq)]
struct Config {
    secret: String,
    /// The subscriber's URL.
    ledger: String,
    is_open: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Change {
    Secret,
    Ledger,
    Disable,
    Delete,
}

/// A request, and its answer once that has come.
type Answer = Rc<RefCell<Option<Reply>>>;

struct Batch {
    orders: Range<usize>,
    secret: String,
    /// It was sent once the change had been answered with a 200.
    follows_change: bool,
    answer: Answer,
}

struct Run {
    world: World,
    dice: Rng,
    faults: Faults,
    url: String,
    count: usize,
    config: Config,
    orders: usize,
}

fn is_ok(answer: &Answer) -> bool {
    answer.borrow().as_ref().is_some_and(|it| it.status == 200)
}

impl Run {
    fn new(seed: u64) -> Self {
        let mut dice = Rng::with_seed(seed);
        let config = Config {
            secret: "secret-0".into(),
            ledger: "https://0.example.com/".into(),
            is_open: true,
        };
        let (world, faults) = (World::new(seed), faults(&mut dice));
        Self { world, dice, faults, url: String::new(), count: 0, config, orders: 0 }
    }

    fn run(mut self) -> Vec<&'static str> {
        self.create();
        (1..=ROUNDS).for_each(|round| self.round(round));
        self.world.platform.tally.take().into_keys().collect()
    }

    /// Under faults too, and repeated until it is answered.
    fn create(&mut self) {
        let last = std::mem::replace(&mut self.count, pick(&mut self.dice, &[2, 3, 5]));
        if last > 0 && last != self.count {
            self.world.platform.note("created again with another count");
        }
        let definition = json!({
            "source": "tailscale",
            "secret": self.config.secret,
            "subscribers": [{ "id": "ledger", "url": self.config.ledger }],
            "partition": { "by": "event.order", "count": self.count },
        });
        self.world.set_faults(self.faults);
        let mut tries =
            (0..200).map(|_| self.world.api("PUT", "/endpoints/shop", definition.clone()));
        let endpoint = tries.find(|it| it.status != 503).unwrap().ok();
        self.url = endpoint["url"].as_str().unwrap().to_owned();
        self.calm();
    }

    fn round(&mut self, round: usize) {
        use Change::{Delete, Disable, Ledger, Secret};
        let (before, first_order) = (self.config.clone(), self.orders);
        self.world.set_faults(self.faults);
        let creates =
            Vec::from_iter((first_order..first_order + 4 * BATCHES).step_by(2).map(|order| {
                let waiter = json!({
                    "match": { "event.order": order },
                    "idempotencyKey": order.to_string(),
                    "resume": { "url": "https://app.example.com/" },
                });
                (order, self.start(Request::api("POST", "/endpoints/shop/waiters", &waiter)))
            }));
        self.world.advance(20 * SECOND);
        let id = |answer: &Answer| {
            answer.borrow().as_ref().unwrap().body["id"].as_str().unwrap().to_owned()
        };
        let waiters =
            creates.iter().filter(|(_, it)| is_ok(it)).map(|(order, it)| (*order, id(it)));
        let waiters = BTreeMap::from_iter(waiters);

        let change = pick(&mut self.dice, &[Secret, Secret, Ledger, Ledger, Disable, Delete]);
        let (request, after) = self.request_for(change, round);
        let (mut batches, changed) = (Vec::new(), self.start(request));
        if self.dice.u8(..3) == 0 {
            self.world.advance(self.dice.i64(0..=3 * self.faults.latency_ms));
            self.world.crash("shop");
            self.world.object("shop#1").is_unreachable.set(true);
        }
        for _ in 0..BATCHES {
            self.world.advance(pick(&mut self.dice, &[0, 1, 4, 100]) * self.faults.latency_ms);
            let secret = pick(&mut self.dice, &[&before, &after]).secret.clone();
            let orders = self.orders..self.orders + 4;
            self.orders = orders.end;
            let answer = self.start(self.batch(orders.clone(), &secret));
            batches.push(Batch { orders, secret, follows_change: is_ok(&changed), answer });
        }
        self.world.advance(30 * SECOND);
        self.calm();

        self.config = if self.has_taken(change, &after) { after.clone() } else { before.clone() };
        assert!(self.config == after || !is_ok(&changed), "{change:?} was answered, and is lost");
        if self.config == after && !is_ok(&changed) {
            self.world.platform.note("change cut off, and finished by itself");
        }
        batches.iter().for_each(|batch| self.judge_answer(batch, &before, &after));
        self.check_every_partition_has_changed(&before);
        if change == Delete && !self.config.is_open {
            for id in waiters.values() {
                assert_ne!(self.world.get(&format!("/waiters/{id}")).ok()["status"], "waiting");
            }
            self.config.is_open = true;
            return self.create();
        }
        self.world.api("POST", "/endpoints/shop/enable", Value::Null).ok();
        self.config.is_open = true;
        self.judge_events(&batches, &waiters, &after);
    }

    fn request_for(&self, change: Change, round: usize) -> (Request, Config) {
        let mut after = self.config.clone();
        let (method, path, body) = match change {
            Change::Secret => {
                after.secret = format!("secret-{round}");
                ("PUT", "/secret", json!({ "secret": after.secret }))
            }
            Change::Ledger => {
                after.ledger = format!("https://{round}.example.com/");
                ("PATCH", "", json!({ "subscribers": [{ "id": "ledger", "url": after.ledger }] }))
            }
            Change::Disable => ("POST", "/disable", Value::Null),
            Change::Delete => ("DELETE", "", Value::Null),
        };
        after.is_open = !matches!(change, Change::Disable | Change::Delete);
        (Request::api(method, &format!("/endpoints/shop{path}"), &body), after)
    }

    /// Whether the first partition has the change.
    fn has_taken(&mut self, change: Change, after: &Config) -> bool {
        let endpoint = self.world.get("/endpoints/shop").body;
        match change {
            Change::Secret => self.send_new(1, &after.secret, ISOLATES).status == 200,
            Change::Ledger => after
                .ledger
                .starts_with(endpoint["subscribers"][0]["destination"].as_str().unwrap()),
            Change::Disable | Change::Delete => endpoint["status"] != "active",
        }
    }

    fn judge_answer(&self, batch: &Batch, before: &Config, after: &Config) {
        let status = batch.answer.borrow().as_ref().unwrap().status;
        let is_genuine = |config: &Config| config.is_open && config.secret == batch.secret;
        if batch.follows_change && !is_genuine(after) {
            assert_ne!(status, 200, "accepted after a 200 revoked it");
            self.world.platform.note("revoked secret refused");
        } else if is_genuine(after) && (batch.follows_change || is_genuine(before)) {
            assert!(matches!(status, 200 | 503), "a genuine batch got {status}");
        }
        if !batch.follows_change && status == 200 {
            self.world.platform.note("delivery during a change");
        }
    }

    /// With nobody repeating the change. The isolates may still have the verifier from `before`.
    fn check_every_partition_has_changed(&mut self, before: &Config) {
        let (config, heard) = (self.config.clone(), self.world.received().len());
        if config.secret != before.secret || !config.is_open {
            let statuses =
                (0..4 * ISOLATES).map(|n| self.send_new(1, &before.secret, n % ISOLATES).status);
            assert!(statuses.into_iter().all(|it| it == 400 || it == 404));
        }
        if config.is_open {
            self.send_new(20, &config.secret, 0).ok();
            self.world.advance(SECOND);
            let urls =
                Vec::from_iter(self.world.received().into_iter().skip(heard).map(|it| it.url));
            assert_eq!(urls, vec![config.ledger; 20]);
        }
    }

    /// Once the provider has sent again what was not accepted, each event is stored once, and has
    /// gone to its subscriber and its waiter.
    fn judge_events(&self, batches: &[Batch], waiters: &BTreeMap<usize, String>, after: &Config) {
        for batch in batches {
            let stored = || {
                let orders = batch.orders.clone().map(|it| format!("event.order == {it}"));
                let filter = orders.collect::<Vec<_>>().join(" || ");
                let page =
                    self.world.get(&format!("/deliveries?endpoint=shop&where={filter}")).ok();
                page["data"].as_array().unwrap().len()
            };
            if !is_ok(&batch.answer) {
                if (1..batch.orders.len()).contains(&stored()) {
                    self.world.platform.note("batch cut off halfway");
                }
                self.world.send(self.batch(batch.orders.clone(), &self.config.secret)).ok();
            }
            assert_eq!(stored(), batch.orders.len());
        }
        self.world.advance(MINUTE);
        let received =
            Vec::from_iter(self.world.take_received().into_iter().map(|it| (it.json(), it)));
        for (batch, order) in
            batches.iter().flat_map(|it| it.orders.clone().map(move |order| (it, order)))
        {
            let of_order =
                received.iter().filter(|(body, _)| body["output"]["event"]["order"] == order);
            let (to_ledger, to_run): (Vec<_>, Vec<_>) =
                of_order.partition(|(body, _)| body["type"] == "delivery");
            assert_eq!(
                BTreeSet::from_iter(to_ledger.iter().map(|(_, it)| it.id())).len(),
                1,
                "order {order}"
            );
            assert!(
                !batch.follows_change || to_ledger.iter().all(|(_, it)| it.url == after.ledger)
            );
            let runs = BTreeSet::from_iter(to_run.iter().map(|(_, it)| it.id()));
            assert!(runs.len() <= 1, "order {order} has two waiters");
            if let Some(id) = waiters.get(&order) {
                let waiter = self.world.get(&format!("/waiters/{id}")).ok();
                assert_eq!(
                    (&waiter["result"]["output"]["event"]["order"], runs.len()),
                    (&json!(order), 1)
                );
            }
        }
    }

    /// The faults stop. A lost alarm is set again by any request, so each partition gets one.
    fn calm(&self) {
        self.world.set_faults(Faults::default());
        self.world.object("shop#1").is_unreachable.set(false);
        for _ in 0..2 {
            self.world.advance(CALM);
            self.world.get("/deliveries?endpoint=shop&size=1").ok();
        }
        self.world.advance(CALM);
    }

    fn start(&mut self, request: Request) -> Answer {
        let (answer, request) =
            (Answer::default(), request.through_isolate(self.dice.usize(..ISOLATES)));
        let slot = Rc::clone(&answer);
        self.world.start_then(request, move |reply| drop(slot.replace(Some(reply))));
        answer
    }

    fn send_new(&mut self, count: usize, secret: &str, isolate: usize) -> Reply {
        self.orders += count;
        self.world
            .send(self.batch(self.orders - count..self.orders, secret).through_isolate(isolate))
    }

    /// As Tailscale signs one.
    fn batch(&self, orders: Range<usize>, secret: &str) -> Request {
        let body = Value::from_iter(orders.map(|order| json!({ "order": order }))).to_string();
        let request = Request::stripe(&self.url, secret, &body, self.world.now());
        let signature = request.headers["stripe-signature"].clone();
        request.with_header("tailscale-webhook-signature", &signature)
    }
}
