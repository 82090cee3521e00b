//! How a group is made, ended and read.

use super::support::*;

#[test]
fn each_rule_ends_its_group_at_the_ending_that_decides_it() {
    // Three members end in turn: by an event, a timeout or a cancel.
    for (wait_for, endings, decisive, status, counted) in [
        (json!("any"), "eee", 0, "resumed", vec![0]),
        (json!("any"), "tce", 2, "resumed", vec![2]),
        (json!("any"), "ctc", 2, "timed_out", vec![]),
        (json!("any"), "ccc", 2, "cancelled", vec![]),
        (json!(2), "ece", 2, "resumed", vec![0, 2]),
        (json!(2), "eee", 1, "resumed", vec![0, 1]),
        (json!(2), "tce", 1, "timed_out", vec![]),
        (json!("all"), "eee", 2, "resumed", vec![0, 1, 2]),
        (json!("all"), "ect", 1, "cancelled", vec![]),
        (json!("all"), "tee", 0, "timed_out", vec![]),
        (json!("settled"), "tec", 2, "resumed", vec![1]),
        (json!("settled"), "ctc", 2, "resumed", vec![]),
    ] {
        for names in [["a", "a", "a"], ["a", "b", "c"]] {
            let (world, case) = (World::new(1), format!("{wait_for} {endings} {names:?}"));
            let shops = shops(&world, names);
            let members = [0, 1, 2].map(|n| member(&shops[n], n, &format!("{}h", n + 1)));
            let [first, second, third] = &members;
            let fields = json!({ "waitFor": wait_for, "rest": "keep" });
            let group = group(&world, &[third, first, second], fields);
            assert_eq!(peek(&group)["expiresAt"], peek(third)["expiresAt"]);
            for (n, ending) in endings.chars().enumerate() {
                match ending {
                    'e' => drop(shops[n].pay(n)),
                    'c' => drop(members[n].cancel()),
                    _ => {}
                }
                world.advance(HOUR_MS);
                assert_eq!(group.status(), if n < decisive { "waiting" } else { status }, "{case}");
            }
            assert_eq!(each(&wakes(&world).into(), "type"), [format!("waiter.{status}")], "{case}");
            if status == "resumed" {
                let counted: Vec<_> = counted.iter().map(|n| &members[*n]).collect();
                assert_resumed_once_by(&group, &counted);
            }
            let now =
                [third, first, second].map(|it| json!({ "id": it.id, "status": it.status() }));
            assert_eq!(group.read()["members"], json!(now), "{case}");
        }
    }
}

#[test]
fn members_that_had_ended_count_in_the_order_in_which_they_did() {
    let world = World::new(1);
    let [a, b] = shops(&world, ["a", "b"]);
    let [a1, a2, b1, b2] = [(&a, 1), (&a, 2), (&b, 1), (&b, 2)].map(|(at, n)| member(at, n, "1h"));
    // These two end in one millisecond.
    b.pay(2);
    b.pay(1);
    for order in [2, 1] {
        world.advance(1);
        a.pay(order);
    }
    for (wait_for, counted) in [(1, vec![&b2]), (3, vec![&b2, &b1, &a2])] {
        let created = create(&world, &[&a1, &a2, &b1, &b2], json!({ "waitFor": wait_for })).ok();
        assert_eq!((&created["status"], &created["isCached"]), (&json!("resumed"), &json!(false)));
        assert_resumed_once_by(
            &Waiter { world: &world, id: text(&created["id"]), url: None },
            &counted,
        );
    }
}

#[test]
fn the_rest_are_cancelled_when_their_group_ends_or_is_cancelled() {
    for is_cancelled in [false, true] {
        let world = World::new(1);
        let [a, b] = shops(&world, ["a", "b"]);
        let (winner, near, far) = (member(&a, 1, "1h"), member(&a, 2, "1h"), b.wait_for(3));
        let group = group(&world, &[&winner, &near, &far], json!({}));
        if is_cancelled {
            assert_eq!(group.cancel(), json!({ "cancelled": true }));
        } else {
            a.pay(1);
            assert_eq!(group.cancel(), json!({ "cancelled": false, "reason": "too_late" }));
        }
        world.advance(10);
        assert_eq!([near.status(), far.status()], ["cancelled"; 2]);
        assert_eq!(far.callback()["status"], "accepted");
        assert_eq!(peek(&far)["memberOf"], json!([group.id]));
        assert_eq!(explain(&far)["causes"][0]["kind"], "group_ended");
        assert_eq!(wakes(&world).len(), 1);
    }
}

#[test]
fn a_group_is_a_waiter_on_every_route() {
    let world = World::new(1).with_var("WEBHOOK_WAITER_MAX_PER_ENDPOINT", 1);
    let [a, b] = shops(&world, ["a", "b"]);
    let (near, far) = (member(&a, 1, "1h"), member(&b, 2, "2h"));
    let fields = json!({ "resume": null, "tags": "checkout", "context": { "order": 7 } });
    let group = group(&world, &[&near, &far], fields);
    assert_eq!(a.stats()["liveWaiters"], 1);
    let listed = world.get("/endpoints/a/waiters?filter[tag]=checkout&filter[status]=waiting").ok();
    assert_eq!(each(&listed["data"], "id"), [group.id.as_str()]);
    let summary =
        json!({ "waitFor": "any", "rest": "cancel", "size": 2, "ended": 0, "resumed": 0 });
    assert_eq!(listed["data"][0]["group"], summary);
    group.erase().assert_refused(422, "still_needed");

    let poll =
        world.start(Request::api("GET", &format!("{}?wait=30s", group.path()), &Value::Null));
    world.advance(SECOND_MS);
    b.pay(2);
    assert_eq!(world.finish(poll).ok()["result"]["output"]["resumed"], json!([far.id]));
    assert_eq!(world.now(), START_MS + SECOND_MS);

    group.post("wait", json!({ "resume": { "url": RUN } })).ok();
    assert_resumed_once_by(&group, &[&far]);
    let told = wakes(&world).remove(0);
    assert_eq!(
        (&told["tags"], &told["context"]),
        (&json!(["webhook:a", "checkout"]), &json!({ "order": 7 }))
    );
    group.post("redeliver", Value::Null).ok();
    assert_eq!(wakes(&world), [told.clone(), told]);
    assert_eq!(each(&world.get("/callbacks").ok()["data"], "waiterId"), [group.id.as_str()]);

    group.erase().ok();
    world.advance(2 * MINUTE_MS);
    assert!(!group.is_kept() && far.is_kept());
    assert_eq!([group_rows(&a), group_rows(&b)], [[0; 4]; 2]);
}

#[test]
fn bad_groups_are_refused_by_name() {
    let world = World::new(1);
    let [a, b] = shops(&world, ["a", "b"]);
    let (one, erased) = (member(&a, 1, "1h"), member(&b, 2, "1h"));
    erased.cancel();
    erased.erase().ok();
    let shouted = one.id.to_uppercase().replace("WAITPOINT", "waitpoint");
    for (fields, status, start) in [
        (json!({ "waiters": [] }), 400, "waiters:"),
        (json!({ "waiters": vec![&one.id; 1_001] }), 400, "waiters:"),
        (json!({ "waiters": [one.id, shouted] }), 400, "waiters[1]: is given twice"),
        (json!({ "waiters": [one.id, "waitpoint_x"] }), 404, "waiters[1]:"),
        (json!({ "waiters": [one.id, erased.id] }), 404, "waiters[1]:"),
        (json!({ "waitFor": 0 }), 400, "waitFor:"),
        (json!({ "waitFor": 2 }), 400, "waitFor:"),
        (json!({ "waitFor": "first" }), 400, "waitFor:"),
        (json!({ "rest": "drop" }), 400, "rest:"),
        (json!({ "timeout": "1h" }), 400, "timeout:"),
        (json!({ "resume": { "orchestrator": "none" } }), 400, "resume"),
    ] {
        let refused = create(&world, &[&one], fields);
        let error = text(&refused.body["error"]);
        assert!(refused.status == status && error.starts_with(start), "{}", refused.text);
    }
    assert_eq!(group_rows(&a), [0; 4]);
    for _ in 0..100 {
        group(&world, &[&one], json!({}));
    }
    create(&world, &[&one], json!({})).assert_refused(422, "too_many_targets");
}

#[test]
fn a_key_finds_its_group_again_even_when_a_member_has_gone() {
    let world = World::new(1);
    let [a, b] = shops(&world, ["a", "b"]);
    let (near, far) = (member(&a, 1, "1h"), member(&b, 2, "1h"));
    let keyed = json!({ "idempotencyKey": "checkout" });
    let group = group(&world, &[&near, &far], keyed.clone());
    a.pay(1);
    world.advance(10);
    far.erase().ok();
    let again = create(&world, &[&near, &far], keyed.clone()).ok();
    assert_eq!((&again["id"], &again["isCached"]), (&json!(group.id), &json!(true)));
    assert_resumed_once_by(&group, &[&near]);
    for other in
        [json!({ "waitFor": "all" }), json!({ "rest": "keep" }), json!({ "waiters": [near.id] })]
    {
        let reused = create(&world, &[&near, &far], with(keyed.clone(), other));
        reused.assert_refused(422, "idempotency_key_reused");
    }
}

#[test]
fn a_run_can_take_twenty_jobs_one_at_a_time() {
    let world = World::new(1);
    let shops = shops(&world, ["a", "b"]);
    let mut jobs: Vec<_> = (0..20).map(|n| member(&shops[n % 2], n, "1h")).collect();
    while !jobs.is_empty() {
        let next = group(&world, &Vec::from_iter(&jobs), json!({ "rest": "keep" }));
        shops[(jobs.len() - 1) % 2].pay(jobs.len() - 1);
        world.advance(10);
        let done = jobs.pop().unwrap();
        assert_resumed_once_by(&next, &[&done]);
        assert_eq!(peek(&done)["memberOf"], json!([next.id]));
    }
}

#[test]
fn a_group_can_be_a_member() {
    let world = World::new(1);
    let [a, b] = shops(&world, ["a", "b"]);
    let (x, y, abandoned) = (member(&a, 1, "1h"), member(&b, 2, "1h"), member(&b, 3, "2h"));
    let both = group(&world, &[&x, &y], json!({ "waitFor": "all" }));
    let first = group(&world, &[&abandoned, &both], json!({}));
    a.pay(1);
    b.pay(3);
    world.advance(10);
    assert_resumed_once_by(&first, &[&abandoned]);
    assert_eq!([both.status(), x.status(), y.status()], ["cancelled", "resumed", "cancelled"]);
}

#[test]
fn a_stream_counts_at_its_last_event_and_an_approval_at_its_answer() {
    let world = World::new(1);
    let checks = Shop::open(&world);
    let gate = Shop::named(&world, "gate", json!({ "source": "approval", "secret": null }));
    let stream = checks.wait_with(1, json!({ "resume": null, "maxEvents": 2 }));
    let question = json!({ "title": "Deploy?", "choices": ["approve", "reject"] });
    let approval =
        gate.wait_with(0, json!({ "resume": null, "match": null, "approval": question }));
    let group = group(&world, &[&stream, &approval], json!({ "waitFor": "all" }));
    checks.pay(1);
    let answer = Request::new("POST", approval.url.as_ref().unwrap(), "choice=approve");
    world.send(answer.with_header("content-type", "application/x-www-form-urlencoded"));
    world.advance(10);
    assert_eq!(each(&group.read()["members"], "status"), ["waiting", "resumed"]);
    checks.deliver(json!({ "id": "evt_last", "order": "1" }));
    assert_resumed_once_by(&group, &[&approval, &stream]);
}

#[test]
fn explain_names_the_members_that_hold_a_group_up_and_why() {
    let world = World::new(1);
    let [a, b] = shops(&world, ["a", "b"]);
    let (done, stuck) = (member(&a, 1, "1h"), member(&b, 2, "1h"));
    let group = group(&world, &[&done, &stuck], json!({ "waitFor": "all" }));
    a.pay(1);
    b.pay("2 ");
    for (kind, start) in [("member_waiting", "Still waiting."), ("member_failed", "Timed out")] {
        let explained = explain(&group);
        let (summary, causes) = (text(&explained["summary"]), &explained["causes"]);
        assert!(
            summary.starts_with(start) && summary.contains("1 of 2, with 2 needed"),
            "{summary}"
        );
        assert_eq!(
            (each(causes, "kind"), each(causes, "waiterId")),
            (vec![kind.into()], ids([&stuck]))
        );
        assert!(text(&causes[0]["message"]).contains(r#"has event.order = "2 ""#), "{causes}");
        world.advance(HOUR_MS);
    }
}
