//! Changing some of an endpoint's fields, by someone who cannot see the rest.

use super::shop::*;

const LEDGER: &str = "https://ledger.example.com/in?token=1";

fn open(world: &World) -> Shop<'_> {
    let subscribers = json!([{ "id": "ledger", "url": LEDGER, "omitEvent": true }]);
    let fields = json!({
        "tenantId": "acme", "metadata": { "team": 1 }, "dedupeWindow": "90m",
        "resume": { "url": APP }, "subscribers": subscribers,
    });
    Shop::named(world, "shop", fields)
}

fn patch(fields: Value) -> Request {
    Request::api("PATCH", "/endpoints/shop", &fields)
}

#[test]
fn what_is_left_out_is_kept_and_what_is_null_is_cleared() {
    let world = World::new(1);
    let shop = open(&world);
    let before = world.get("/endpoints/shop").ok();
    let changes = json!({ "externalRef": "acct_1", "tenantId": null });
    assert_eq!(world.send(patch(changes.clone())).ok(), with(before, changes));

    let filtered = json!([{ "id": "ledger", "filter": "event.order == '1'" }]);
    world.send(patch(json!({ "subscribers": filtered }))).ok();
    shop.wait_with(1, json!({ "resume": null }));
    shop.pay(2);
    shop.pay(1);
    let got = world.received().into_iter().map(|it| (it.json()["eventOmitted"] == true, it.url));
    let got = std::collections::BTreeSet::from_iter(got);
    assert_eq!(
        (got, world.received().len()),
        ([(false, APP.into()), (true, LEDGER.into())].into(), 2)
    );

    let cleared = world.send(patch(json!({ "resume": null, "subscribers": null }))).ok();
    assert_eq!((&cleared["resume"], &cleared["subscribers"]), (&Value::Null, &json!([])));
}

#[test]
fn it_is_checked_as_a_put_is_and_creates_nothing() {
    let world = World::new(1);
    world.send(patch(json!({}))).assert_refused(404, "webhook_endpoint_not_found");
    open(&world);
    for fields in [
        json!({ "source": null }),
        json!({ "source": "unsigned" }),
        json!({ "secret": "whsec_other" }),
        json!({ "subscribers": [{ "id": "new" }] }),
        json!({ "subscribers": [{ "id": "ledger", "omitEvent": false }] }),
    ] {
        world.send(patch(fields)).assert_refused(400, "invalid_request");
    }
}

#[test]
fn of_two_at_once_neither_undoes_the_other() {
    let world = World::new(1);
    open(&world);
    let changes = [("tenantId", "globex"), ("externalRef", "acct_1")];
    let both = changes.map(|(field, value)| world.start(patch(json!({ field: value }))));
    let statuses = both.map(|it| world.finish(it).status);
    let endpoint = world.get("/endpoints/shop").ok();
    assert!(statuses.contains(&200));
    for ((field, value), status) in changes.into_iter().zip(statuses) {
        assert_eq!(status, if endpoint[field] == value { 200 } else { 503 });
    }
}
