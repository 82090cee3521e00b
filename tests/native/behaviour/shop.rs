//! A Stripe endpoint whose runs wait for orders: the setting of nearly every test here.

use std::fmt::Display;
use std::rc::Rc;

pub use hookwait::base::limits::{DAY_MS, ENDING_WAITERS, HOUR_MS, KIB, MIB, MINUTE_MS, SECOND_MS};
use rusqlite::types::ValueRef;
pub use serde_json::{Value, json};

use crate::world::Object;
pub use crate::world::{
    Pending, Reaction, Received, Reply, Request, START_MS, STRIPE_SECRET, World,
};

pub const APP: &str = "https://app.example.com/resume";

pub struct Shop<'a> {
    pub world: &'a World,
    pub id: String,
    pub url: String,
}

impl<'a> Shop<'a> {
    pub fn open(world: &'a World) -> Self {
        Self::named(world, "shop", json!({}))
    }

    pub fn named(world: &'a World, id: &str, fields: Value) -> Self {
        let usual = json!({ "source": "stripe", "secret": STRIPE_SECRET });
        let definition = with(with(usual, world.partition_by_switch(id)), fields);
        let endpoint = world.api("PUT", &format!("/endpoints/{id}"), definition).ok();
        Self { world, id: id.to_owned(), url: text(&endpoint["url"]) }
    }

    pub fn with_subscriber(world: &'a World) -> Self {
        Self::named(world, "shop", json!({ "subscribers": [{ "id": "ledger", "url": APP }] }))
    }

    /// A waiter for the order that calls [`APP`], unless `fields` says otherwise.
    pub fn create_request(&self, order: impl Display, fields: Value) -> Request {
        let usual =
            json!({ "match": { "event.order": order.to_string() }, "resume": { "url": APP } });
        Request::api("POST", &format!("/endpoints/{}/waiters", self.id), &with(usual, fields))
    }

    pub fn create(&self, order: impl Display, fields: Value) -> Reply {
        self.world.send(self.create_request(order, fields))
    }

    pub fn wait_with(&self, order: impl Display, fields: Value) -> Waiter<'a> {
        let created = self.create(order, fields).ok();
        let url = created["url"].as_str().map(str::to_owned);
        Waiter { world: self.world, id: text(&created["id"]), url }
    }

    pub fn wait_for(&self, order: impl Display) -> Waiter<'a> {
        self.wait_with(order, json!({}))
    }

    /// Copies the newest waiter `count` times, much faster than creating them. `filter` is an SQL
    /// expression of `n`, which counts from 1. The copies have no ids that a test can name.
    pub fn copy_last_waiter(&self, count: i64, filter: &str) {
        let copy = format!(
            "WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {count})
             INSERT INTO waiters (seq, nonce, status, probe, created_at, expires_at, filter, targets, details)
             SELECT seq + n, nonce, status, probe, created_at, expires_at, {filter}, targets, details
             FROM copies, (SELECT * FROM waiters ORDER BY seq DESC LIMIT 1)"
        );
        self.world.db(&self.id).execute_batch(&copy).unwrap();
        self.world.crash(&self.id);
    }

    /// Sends a request, and runs the world until that has stored something and yielded.
    pub fn begin(&self, request: Request) -> Pending {
        let (stored, mut pending) = (self.rows("deliveries"), self.world.start(request));
        self.world.advance(0);
        while self.rows("deliveries") == stored {
            assert!(pending.reply().is_none(), "it stored nothing");
            self.world.advance(1);
        }
        assert!(pending.reply().is_none(), "it took one slice");
        pending
    }

    pub fn send(&self, event: impl ToString) -> Reply {
        self.world.deliver(&self.url, event)
    }

    /// Sends an event under another secret than the endpoint's, which must be refused.
    #[track_caller]
    pub fn forge(&self) {
        let request = Request::stripe(&self.url, "whsec_another", "{}", self.world.now());
        self.world.send(request).assert_refused(400, "signature_mismatch");
    }

    pub fn set_secret(&self, secret: &str) -> Reply {
        self.world.api(
            "PUT",
            &format!("/endpoints/{}/secret", self.id),
            json!({ "secret": secret }),
        )
    }

    /// An endpoint whose provider sends batches.
    pub fn for_batches(world: &'a World, fields: Value) -> Self {
        Self::named(world, "shop", with(json!({ "source": "tailscale" }), fields))
    }

    /// For an endpoint made by [`Shop::for_batches`].
    pub fn batch_request(&self, elements: impl IntoIterator<Item = Value>) -> Request {
        self.signed_batch(&Value::from_iter(elements).to_string())
    }

    pub fn signed_batch(&self, body: &str) -> Request {
        let request = Request::stripe(&self.url, STRIPE_SECRET, body, self.world.now());
        let signature = request.headers["stripe-signature"].clone();
        request.with_header("tailscale-webhook-signature", &signature)
    }

    pub fn send_batch(&self, elements: impl IntoIterator<Item = Value>) -> Reply {
        self.world.send(self.batch_request(elements))
    }

    /// The id of the delivery.
    #[track_caller]
    pub fn deliver(&self, event: impl ToString) -> String {
        text(&self.send(event).ok()["deliveryId"])
    }

    #[track_caller]
    pub fn pay(&self, order: impl Display) -> String {
        self.deliver(payment(order))
    }

    pub fn stats(&self) -> Value {
        self.world.get(&format!("/endpoints/{}/stats", self.id)).ok()
    }

    pub fn rows(&self, table: &str) -> i64 {
        let count = format!("SELECT count(*) FROM {table}");
        let rows =
            |it: &Rc<Object>| it.disk.connection.query_row(&count, [], |row| row.get::<_, i64>(0));
        self.world.objects_of(&self.id).iter().map(|it| rows(it).unwrap()).sum()
    }

    /// Stores `count` copies of the first callback. The other two are SQL, where `n` counts from 1.
    pub fn copy_callback(&self, count: usize, destination: &str, due_at: &str) {
        let copy = format!(
            "WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies LIMIT {count})
             INSERT INTO callbacks (nonce, destination, delivery, created_at, updated_at, due_at,
                round_from, letter)
             SELECT nonce, {destination}, delivery, created_at, updated_at, {due_at}, round_from, letter
             FROM copies, callbacks WHERE seq = 1"
        );
        self.world.db(&self.id).execute(&copy, []).unwrap();
        self.world.crash(&self.id);
    }

    /// Whether any value in any table holds this text.
    pub fn stores(&self, wanted: &str) -> bool {
        self.world.objects_of(&self.id).iter().any(|it| Self::holds(&it.disk.connection, wanted))
    }

    fn holds(db: &rusqlite::Connection, wanted: &str) -> bool {
        let holds = |value: ValueRef| {
            value.as_bytes().is_ok_and(|it| memchr::memmem::find(it, wanted.as_bytes()).is_some())
        };
        column(db, "SELECT name FROM sqlite_schema WHERE type = 'table'").iter().any(|table| {
            let mut all = db.prepare(&format!("SELECT * FROM {table}")).unwrap();
            let columns = 0..all.column_count();
            let row_holds =
                |row: &rusqlite::Row| Ok(columns.clone().any(|at| holds(row.get_ref_unwrap(at))));
            all.query_map([], row_holds).unwrap().any(Result::unwrap)
        })
    }
}

pub struct Waiter<'a> {
    pub world: &'a World,
    pub id: String,
    pub url: Option<String>,
}

impl Waiter<'_> {
    pub fn path(&self) -> String {
        format!("/waiters/{}", self.id)
    }

    #[track_caller]
    pub fn read(&self) -> Value {
        self.world.get(&self.path()).ok()
    }

    #[track_caller]
    pub fn status(&self) -> String {
        text(&self.read()["status"])
    }

    #[track_caller]
    pub fn callback(&self) -> Value {
        self.read()["callbacks"][0].take()
    }

    pub fn is_kept(&self) -> bool {
        exists(self.world, &format!("{}?peek=true", self.path()))
    }

    pub fn post(&self, action: &str, body: Value) -> Reply {
        self.world.api("POST", &format!("{}/{action}", self.path()), body)
    }

    #[track_caller]
    pub fn cancel(&self) -> Value {
        self.post("cancel", Value::Null).ok()
    }

    pub fn erase(&self) -> Reply {
        self.world.api("DELETE", &self.path(), Value::Null)
    }
}

impl Reply {
    /// `cause` is the error's `reason` or, if it has none, its `code`.
    #[track_caller]
    pub fn assert_refused(&self, status: u16, cause: &str) {
        let given = self.body["reason"].as_str().or(self.body["code"].as_str());
        assert_eq!((self.status, given), (status, Some(cause)), "{}", self.text);
    }
}

/// A world with the orchestrator `batched`, which takes many waiters in one callback.
pub fn batching_world() -> World {
    let batched = json!({ "type": "http", "url": APP, "batch": true });
    World::new(1).with_var("ORCHESTRATORS", json!({ "batched": batched }))
}

/// An order has one event, so paying for it twice sends a duplicate.
pub fn payment(order: impl Display) -> Value {
    json!({ "id": format!("evt_{order}"), "order": order.to_string() })
}

/// The text of a payment of exactly this size.
pub fn padded_payment(order: impl Display, bytes: usize) -> String {
    let start = format!(r#"{{"id":"evt_{order}","order":"{order}","pad":""#);
    format!("{start}{}\"}}", "x".repeat(bytes - start.len() - 2))
}

pub fn date(time: i64) -> Value {
    hookwait::base::time::format_date(time).into()
}

pub fn has_delivery(world: &World, id: &str) -> bool {
    exists(world, &format!("/deliveries/{id}"))
}

fn exists(world: &World, path: &str) -> bool {
    let reply = world.get(path);
    assert!(matches!(reply.status, 200 | 404), "{}", reply.text);
    reply.status == 200
}

pub fn advance_to(world: &World, time: i64) {
    world.advance(time - world.now());
}

/// Time passes and the alarm does not ring. The next request finds it overdue and sets it again.
pub fn miss_alarm(world: &World, id: &str, ms: i64) {
    world.lose_alarm(id);
    world.advance(ms);
    world.crash(id);
}

pub fn with(mut object: Value, fields: Value) -> Value {
    object.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    object
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string")).to_owned()
}

/// One field of each item.
pub fn each(items: &Value, field: &str) -> Vec<String> {
    items.as_array().unwrap().iter().map(|item| text(&item[field])).collect()
}

pub fn column(db: &rusqlite::Connection, query: &str) -> Vec<String> {
    let mut statement = db.prepare(query).unwrap();
    statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}
