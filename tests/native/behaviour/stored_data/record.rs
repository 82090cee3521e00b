//! Writes this release's fixture: a deployment that is left with every kind of record in it.

use super::fixture::Fixture;
use crate::behaviour::shop::*;

const ENDPOINTS: [&str; 2] = ["shop", "jobs"];
const NEW_SECRET: &str = "whsec_rotated";
const GONE: &str = "https://gone.example.com/";
/// Words for people, which any release may change.
const PROSE: [&str; 5] = ["setupPrompt", "filterReason", "reason", "error", "lastError"];

/// What must be the same on every attempt.
pub fn letter(received: &Received) -> Value {
    json!({ "url": received.url, "id": received.id(), "body": received.text })
}

fn without_prose(value: &mut Value) {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|name, value| !(value.is_string() && PROSE.contains(&name.as_str())));
        fields.values_mut().for_each(without_prose);
    }
    value.as_array_mut().into_iter().flatten().for_each(without_prose);
}

struct Recording<'a> {
    world: &'a World,
    notes: Vec<Value>,
}

impl Recording<'_> {
    fn note(&mut self, kind: &str, note: Value) {
        self.notes.push(json!([kind, note]));
    }

    fn live_waiters(&mut self, shop: &Shop, jobs: &Shop) {
        let keyed = json!({
            "match": { "event.order": 1, "event.data.0.paid": true },
            "filter": "event.amount >= 10",
            "idempotencyKey": "pay-1",
            "idempotencyKeyTTL": "2d",
        });
        let id = shop.wait_with(1, keyed.clone()).id;
        self.note("keyed", json!({ "path": "/endpoints/shop/waiters", "body": keyed, "id": id }));
        let mut resumable = |id: &str, url: &str, secret: &str, event: Value| {
            let path = format!("/waiters/{id}");
            self.note(
                "resumable",
                json!({ "path": path, "url": url, "secret": secret, "event": event }),
            );
        };
        let event = with(payment(1), json!({ "data": [{ "paid": true }], "amount": 10 }));
        resumable(&id, &shop.url, NEW_SECRET, event);
        resumable(&shop.wait_for(2).id, &shop.url, STRIPE_SECRET, payment(2));
        let stream = shop.wait_with(8, json!({ "until": "event.id == 'evt_last'" }));
        shop.pay(8);
        resumable(&stream.id, &shop.url, NEW_SECRET, json!({ "id": "evt_last", "order": 8 }));
        for endpoint in [shop, jobs] {
            let waiter = endpoint.wait_with(0, json!({ "match": null }));
            resumable(&waiter.id, &waiter.url.unwrap(), NEW_SECRET, payment(3));
        }
    }

    fn settled_waiters(&mut self, shop: &Shop) {
        let temporal =
            json!({ "orchestrator": "temporal", "workflowId": "run-1", "signal": "paid" });
        let batched = json!({ "orchestrator": "batched" });
        let targets = [
            json!({ "url": APP, "omitEvent": true }),
            json!({ "url": GONE }),
            temporal,
            batched.clone(),
            batched,
        ];
        for target in targets {
            shop.wait_with(
                4,
                json!({ "resume": target, "tags": ["vip"], "context": { "run": "é" } }),
            );
        }
        shop.wait_for(5).cancel();
        shop.wait_with(6, json!({ "timeout": "1s", "lookback": "1m" }));
        let deliveries = [
            shop.deliver(r#"{ "id": "evt_4", "order": 4.0, "amount": 12345678901234567890 }"#),
            shop.pay(7),
        ];
        for (order, id) in [4, 7].into_iter().zip(&deliveries) {
            self.note(
                "duplicate",
                json!({ "url": shop.url, "event": payment(order), "deliveryId": id }),
            );
        }
        self.world.api("DELETE", &format!("/deliveries/{}", deliveries[1]), Value::Null).ok();
        self.world.advance(SECOND_MS);
    }

    fn callbacks(&mut self) {
        for received in self.world.take_received() {
            let kind = if received.url == GONE { "failed" } else { "pending" };
            self.note(kind, letter(&received));
        }
    }

    fn reads(&mut self) {
        let lists = [
            ("/endpoints", "/endpoints"),
            ("/endpoints/shop/waiters", "/waiters"),
            ("/endpoints/jobs/waiters", "/waiters"),
            ("/deliveries", "/deliveries"),
        ];
        let mut paths = vec!["/callbacks".to_owned()];
        for (list, prefix) in lists {
            let ids = each(&self.world.get(list).ok()["data"], "id");
            paths.extend(ids.iter().map(|id| format!("{prefix}/{id}")));
        }
        for path in paths {
            let mut answer = self.world.get(&path).ok();
            without_prose(&mut answer);
            self.note("read", json!({ "path": path, "answer": answer }));
        }
    }
}

#[test]
#[ignore = "writes a folder in tests/fixtures"]
fn write_fixture() {
    let orchestrators = json!({
        "batched": { "type": "http", "url": APP, "batch": true },
        "temporal": { "type": "temporal", "url": "https://temporal.example.com" },
    });
    let world = World::new(1).with_var("ORCHESTRATORS", orchestrators);
    world.on_callback(|got| {
        Reaction::RetryAfter(if got.url == GONE { 410 } else { 503 }, "30".into())
    });
    let definition = json!({
        "metadata": { "team": "payments" },
        "tenantId": "tenant-1",
        "externalRef": "acct_1",
        "dedupeWindow": "3d",
        "resume": { "url": APP },
        "subscribers": [{ "id": "ledger", "filter": "event.order == 4", "url": APP }],
    });
    let shop = Shop::named(&world, ENDPOINTS[0], definition);
    let jobs = Shop::named(&world, ENDPOINTS[1], json!({ "source": "unsigned", "secret": null }));
    let rotation = json!({ "secret": NEW_SECRET, "previousSecretTtlSeconds": 3_600 });
    world.api("PUT", "/endpoints/shop/secret", rotation).ok();

    let mut recording = Recording { world: &world, notes: Vec::new() };
    recording.live_waiters(&shop, &jobs);
    recording.settled_waiters(&shop);
    recording.callbacks();
    recording.reads();
    let vars = world.platform.env.borrow().vars.clone();
    recording
        .note("deployment", json!({ "vars": vars, "now": world.now(), "endpoints": ENDPOINTS }));
    Fixture::write(&world, &ENDPOINTS, &recording.notes);
}
