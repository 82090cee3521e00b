//! Approvals: a link that only shows, and a form whose first valid answer resumes the waiter.

use std::cell::Cell;
use std::rc::Rc;

use hookwait::base::time::format_date;

use super::shop::*;
use crate::world::Mishap;

fn gate(world: &World) -> Shop<'_> {
    Shop::named(world, "gate", json!({ "source": "approval", "secret": null }))
}

fn question(fields: Value) -> Value {
    let usual = json!({ "title": "Deploy?", "choices": ["approve", "reject"], "comment": true });
    json!({ "match": null, "approval": with(usual, fields) })
}

/// A waiter and its link.
fn ask<'a>(gate: &Shop<'a>, fields: Value) -> (Waiter<'a>, String) {
    let waiter = gate.wait_with(0, question(fields));
    let link = waiter.url.clone().unwrap();
    (waiter, link)
}

fn form(link: &str, body: &str) -> Request {
    Request::new("POST", link, body)
        .with_header("content-type", "application/x-www-form-urlencoded")
}

fn as_ada(request: Request) -> Request {
    Request { visitor: Some("ada@example.com".into()), ..request }
}

fn open(world: &World, link: &str) -> Reply {
    world.send(Request::new("GET", link, ""))
}

#[track_caller]
fn follow(world: &World, redirect: Reply) -> Reply {
    assert_eq!(redirect.status, 303, "{}", redirect.text);
    open(world, &redirect.headers["location"])
}

#[track_caller]
fn assert_page(page: &Reply, status: u16, words: &str) {
    assert_eq!(page.status, status, "{}", page.text);
    assert_eq!(page.headers["content-type"], "text/html; charset=utf-8");
    assert!(page.text.contains(words), "no {words:?} in {}", page.text);
}

fn event(waiter: &Waiter) -> Value {
    waiter.read()["result"]["output"]["event"].take()
}

#[test]
fn an_answer_is_a_delivery_that_resumes_the_run() {
    let world = World::new(1);
    let gate = gate(&world);
    let (waiter, link) = ask(&gate, json!({ "description": "Version 2" }));
    assert_page(&open(&world, &link), 200, "2 January 2030 at 00:00 UTC");
    let answered = world.send(form(&link, "choice=approve&comment=+Ship%0D%0Ait+&email=x%40y.z"));
    let page = follow(&world, answered);
    assert_page(&page, 200, ">approve</bdi></h2>");
    assert!(!["<form", "not recorded", "Ship"].iter().any(|it| page.text.contains(it)));

    let read = waiter.read();
    let decision =
        json!({ "choice": "approve", "comment": "Ship\nit", "decidedAt": read["settledAt"] });
    assert_eq!(event(&waiter), decision);
    assert_eq!(read["approval"], question(json!({ "description": "Version 2" }))["approval"]);
    world.advance(SECOND_MS);
    assert_eq!((world.received().len(), &waiter.callback()["status"]), (1, &json!("accepted")));
    let listed = world.get("/deliveries").ok();
    assert_eq!(each(&listed["data"], "id"), [text(&read["deliveryId"])]);

    world.api("DELETE", &format!("/deliveries/{}", text(&read["deliveryId"])), Value::Null).ok();
    assert!(!gate.stores("Ship"));
    assert_page(&open(&world, &link), 200, "<h2>Answered</h2>");
}

#[test]
fn looking_writes_nothing() {
    let world = World::new(1);
    let gate = gate(&world);
    let (decided, decided_link) = ask(&gate, json!({}));
    let (waiting, link) = ask(&gate, json!({}));
    world.on_callback(|_| Reaction::Status(500));
    world.send(form(&decided_link, "choice=reject"));
    world.advance(100);
    let writes = Rc::new(Cell::new(0));
    let counted = Rc::clone(&writes);
    world.fail_sql("gate", move |sql| {
        counted.update(|count| count + usize::from(!sql.trim_start().starts_with("SELECT")));
        false
    });
    for method in ["GET", "HEAD"] {
        let page = world.send(Request::new(method, &format!("{link}?choice=reject&late"), ""));
        assert_page(&page, 200, r#"value="reject" required checked>"#);
        assert_eq!(page.text.matches(" checked>").count(), 1);
        assert!(!page.text.contains("not recorded"));
        assert_page(&world.send(Request::new(method, &decided_link, "")), 200, "Answered");
    }
    assert!(!open(&world, &format!("{link}?choice=maybe")).text.contains(" checked>"));
    assert_eq!(writes.get(), 0);
    assert_eq!((waiting.status(), decided.status()), ("waiting".into(), "resumed".into()));
}

#[test]
fn the_first_of_racing_answers_stands_and_the_others_are_told() {
    let world = World::new(1);
    let gate = gate(&world);
    let (waiter, link) = ask(&gate, json!({}));
    let choices = ["reject", "approve", "reject", "approve"];
    let racing = choices.map(|it| world.start(form(&link, &format!("choice={it}"))));
    let pages = racing.map(|pending| follow(&world, world.finish(pending)));
    let winner = text(&event(&waiter)["choice"]);
    for (choice, page) in choices.iter().zip(pages) {
        assert_page(&page, 200, &format!(">{winner}</bdi></h2>"));
        assert_eq!(page.text.contains("not recorded"), *choice != winner);
    }
    world.advance(SECOND_MS);
    assert_eq!((gate.rows("deliveries"), world.received().len()), (1, 1));
}

#[test]
fn an_answer_whose_reply_is_lost_is_stored_once_and_counts() {
    let world = World::new(1);
    let gate = gate(&world);
    let (waiter, link) = ask(&gate, json!({}));
    world.spoil_next_turn("gate", Mishap::CrashAfterDisk);
    let page = follow(&world, world.send(form(&link, "choice=approve&comment=ok")));
    assert!(!page.text.contains("not recorded"));
    assert_eq!((waiter.status(), gate.rows("deliveries")), ("resumed".into(), 1));
}

#[test]
fn nothing_but_a_valid_form_resumes_it() {
    let world = World::new(1);
    let gate = gate(&world);
    let (waiter, link) = ask(&gate, json!({}));
    let unknown = world.send(form(&link, "choice=Approve&comment=Keep+%3Cthis%3E"));
    assert_page(&unknown, 400, ">Keep &lt;this&gt;</textarea>");
    for request in [
        form(&link, ""),
        form(&link, "choice=approve&choice=reject"),
        form(&format!("{link}?choice=approve"), "comment=hi"),
        Request::new("POST", &link, r#"{"choice":"approve"}"#),
    ] {
        assert_page(&world.send(request), 400, "pick one of the choices");
    }
    let commented =
        |chars| form(&link, &format!("choice=reject&comment={}", "%C3%A9".repeat(chars)));
    assert_page(&world.send(commented(2_001)), 400, &"é".repeat(2_001));
    assert_page(&world.send(commented(20_000)), 413, "too long");
    let put = world.send(Request { method: "PUT".into(), ..form(&link, "choice=approve") });
    assert_eq!((put.status, put.headers["allow"].as_str()), (405, "GET, HEAD, POST"));
    let at_ingest = |path: &str| link.replace(path, "/webhooks/v1/ingest/");
    for url in [at_ingest("/approvals/"), at_ingest("/approvals/apr_"), gate.url.clone()] {
        world.send(form(&url, "choice=approve")).assert_refused(404, "not_found");
    }
    let test_event = json!({ "body": "{}", "url": link });
    world.api("POST", "/endpoints/gate/sign", test_event).assert_refused(400, "invalid_request");
    assert_eq!((waiter.status(), gate.rows("deliveries")), ("waiting".into(), 0));
    assert_eq!(world.send(commented(2_000)).status, 303);
}

#[test]
fn a_comment_is_left_out_if_blank_or_not_asked_for() {
    let world = World::new(1);
    let gate = gate(&world);
    for (is_asked, comment) in [(true, "+%0D%0A"), (false, "unasked")] {
        let (waiter, link) = ask(&gate, json!({ "comment": is_asked }));
        assert_eq!(open(&world, &link).text.contains("<textarea"), is_asked);
        world.send(form(&link, &format!("choice=approve&comment={comment}")));
        let decided_at = format_date(world.now());
        assert_eq!(event(&waiter), json!({ "choice": "approve", "decidedAt": decided_at }));
    }
}

#[test]
fn only_access_names_the_visitor_and_no_header_is_kept() {
    let world = World::new(1);
    let gate = gate(&world);
    let claiming = |link: &str| {
        form(link, "choice=approve")
            .with_header("cf-access-authenticated-user-email", "claimed@example.com")
            .with_header("x-forwarded-email", "claimed@example.com")
            .with_header("cookie", "CF_Authorization=claimed")
    };
    let (anonymous, link) = ask(&gate, json!({}));
    world.send(claiming(&link));
    assert_eq!(event(&anonymous).get("email"), None);
    let (named, link) = ask(&gate, json!({}));
    world.send(as_ada(claiming(&link)));
    assert_eq!(event(&named)["email"], "ada@example.com");
    assert_eq!(named.read()["result"]["output"]["headers"], json!({}));
    assert!(!gate.stores("claimed") && !open(&world, &link).text.contains("ada@"));
}

#[test]
fn another_site_cannot_answer_in_a_visitors_name() {
    let world = World::new(1);
    let gate = gate(&world);
    let cases = [
        (Some("same-origin"), "null", true, true),
        (Some("cross-site"), "null", true, false),
        (Some("cross-site"), "https://elsewhere.example", false, false),
        (Some("same-site"), "https://blog.example.com", true, false),
        (None, "https://hooks.example.com", true, true),
        (None, "https://elsewhere.example", true, false),
        (None, "null", true, false),
        (None, "null", false, true),
    ];
    for (site, origin, is_named, counts) in cases {
        let (waiter, link) = ask(&gate, json!({}));
        let mut request = form(&link, "choice=approve").with_header("origin", origin);
        request.headers.extend(site.map(|it| ("sec-fetch-site".into(), it.into())));
        let reply = world.send(if is_named { as_ada(request) } else { request });
        let expected = if counts { (303, "resumed") } else { (403, "waiting") };
        assert_eq!((reply.status, waiter.status().as_str()), expected, "{site:?} {origin}");
    }
}

#[test]
fn a_late_visitor_sees_how_it_ended() {
    let world = World::new(1);
    let gate = gate(&world);
    let (withdrawn, withdrawn_link) = ask(&gate, json!({}));
    let (overdue, overdue_link) = ask(&gate, json!({}));
    withdrawn.cancel();
    world.advance(SECOND_MS);
    miss_alarm(&world, "gate", DAY_MS);
    for (link, words) in [(&overdue_link, "The time ran out"), (&withdrawn_link, "Withdrawn")] {
        assert_page(&open(&world, link), 200, words);
        let page = follow(&world, world.send(form(link, "choice=approve")));
        assert_page(&page, 200, words);
        assert!(page.text.contains("not recorded") && !page.text.contains("<form"));
    }
    assert_eq!((overdue.status(), gate.rows("deliveries")), ("timed_out".into(), 0));
}

#[test]
fn a_link_that_leads_nowhere_gets_one_page_whatever_the_reason() {
    let world = World::new(1);
    let gate = gate(&world);
    let (_, purged) = ask(&gate, json!({}));
    world.advance(90 * DAY_MS);
    let gone = open(&world, &purged);
    assert_page(&gone, 404, "This link is not available");
    let (_, deleted) = ask(&gate, json!({}));
    let cut_short = deleted[..deleted.len() - 5].to_owned();
    world.api("DELETE", "/endpoints/gate", Value::Null).ok();
    for link in [purged, cut_short, deleted] {
        for page in [open(&world, &link), world.send(form(&link, "choice=approve"))] {
            assert_eq!((page.status, &page.text), (404, &gone.text));
        }
    }
}

#[test]
fn a_disabled_or_failing_endpoint_takes_the_answer_later() {
    let world = World::new(1);
    let gate = gate(&world);
    let (waiter, link) = ask(&gate, json!({}));
    world.api("POST", "/endpoints/gate/disable", Value::Null).ok();
    assert_page(&open(&world, &link), 200, "Paused");
    assert_page(&world.send(form(&link, "choice=approve")), 503, "not recorded");
    world.api("POST", "/endpoints/gate/enable", Value::Null).ok();
    world.fail_sql("gate", |sql| sql.contains("INSERT INTO deliveries"));
    assert_page(&world.send(form(&link, "choice=approve")), 503, "Something went wrong");
    assert_eq!(waiter.status(), "waiting");
    world.fail_sql("gate", |_| false);
    assert_page(&follow(&world, world.send(form(&link, "choice=approve"))), 200, "Answered");
}

#[test]
fn text_stays_text_and_every_response_keeps_the_link_private() {
    let world = World::new(1);
    let gate = gate(&world);
    let markup = r#"</title><b a='1'>"&"#;
    let (_, link) =
        ask(&gate, json!({ "title": markup, "description": markup, "choices": [markup] }));
    let encoded: String = form_urlencoded::byte_serialize(markup.as_bytes()).collect();
    let first = open(&world, &link);
    let refused = world.send(form(&link, &format!("comment={encoded}")));
    let redirect = world.send(form(&link, &format!("choice={encoded}")));
    let (outcome, missing) = (open(&world, &link), open(&world, "/approvals/x"));
    for (page, times) in [(&first, 5), (&refused, 6), (&outcome, 4), (&missing, 0)] {
        let escaped = "&lt;/title&gt;&lt;b a=&#39;1&#39;&gt;&quot;&amp;";
        assert_eq!(page.text.matches(escaped).count(), times, "{}", page.text);
        assert!(!page.text.contains("<b a"));
        let policy = &page.headers["content-security-policy"];
        assert!(policy.starts_with("default-src 'none';") && !policy.contains("script"));
        assert!(policy.contains("frame-ancestors 'none'"));
    }
    for reply in [first, refused, redirect, outcome, missing] {
        let headers = ["referrer-policy", "cache-control", "x-robots-tag"];
        let values = headers.map(|name| reply.headers[name].as_str());
        assert_eq!(values, ["no-referrer", "no-store", "noindex, nofollow"]);
    }
}

#[test]
fn a_bad_create_is_refused_by_the_field_at_fault() {
    let world = World::new(1);
    let gate = gate(&world);
    let beside = |fields| with(question(json!({})), fields);
    let many: Vec<_> = (0..21).map(|it| it.to_string()).collect();
    let cases = [
        (json!({ "match": null }), "approval: is required"),
        (
            json!({ "match": null, "approval": { "title": "t" } }),
            "approval: missing field `choices`",
        ),
        (question(json!({ "title": " " })), "approval.title: must be one line"),
        (question(json!({ "title": "t".repeat(201) })), "approval.title: must have 1 to 200"),
        (question(json!({ "description": "d".repeat(4_001) })), "approval.description: must have"),
        (question(json!({ "choices": [] })), "approval.choices: give 1 to 20"),
        (question(json!({ "choices": many })), "approval.choices: give 1 to 20"),
        (question(json!({ "choices": ["a", "b\nc"] })), "approval.choices[1]: must be one line"),
        (question(json!({ "choices": ["a", "a "] })), "approval.choices[1]: repeats"),
        (question(json!({ "comment": "yes" })), "approval.comment: expected a boolean"),
        (question(json!({ "comments": true })), "approval.comments: unknown field"),
        (beside(json!({ "match": { "event.choice": "approve" } })), "match: an approval ends"),
        (beside(json!({ "maxEvents": 2 })), "maxEvents: an approval ends"),
        (beside(json!({ "until": "event.choice == 'approve'" })), "until: an approval ends"),
        (beside(json!({ "filter": "event.choice == 'approve'" })), "filter: an approval ends"),
    ];
    for (fields, start) in cases {
        let reply = gate.create(0, fields);
        reply.assert_refused(400, "invalid_request");
        assert!(text(&reply.body["error"]).starts_with(start), "{}", reply.text);
    }
    let elsewhere = Shop::open(&world).create(0, question(json!({})));
    assert!(text(&elsewhere.body["error"]).starts_with("approval: needs an endpoint"));
}

#[test]
fn a_repeated_create_must_ask_the_same() {
    let world = World::new(1);
    let gate = gate(&world);
    let create = |fields| gate.create(0, with(fields, json!({ "idempotencyKey": "k" })));
    let (first, again) = (create(question(json!({}))).ok(), create(question(json!({}))).ok());
    assert_eq!((&again["url"], &again["isCached"]), (&first["url"], &json!(true)));
    for other in [
        question(json!({ "title": "Delete it all?" })),
        question(json!({ "choices": ["approve"] })),
        json!({ "match": null }),
    ] {
        create(other).assert_refused(422, "idempotency_key_reused");
    }
}

#[test]
fn an_object_of_0_1_0_does_not_make_a_plain_waiter_of_it() {
    let world = World::new(1);
    let jobs = Shop::named(&world, "jobs", json!({ "source": "unsigned", "secret": null }));
    world.hold_back_at_0_1_0("jobs");
    jobs.create(0, question(json!({}))).assert_refused(503, "unavailable");
    assert_eq!(jobs.rows("waiters"), 0);
}

#[test]
fn the_source_changes_only_when_nobody_waits() {
    let world = World::new(1);
    let gate = gate(&world);
    let put = |source| world.api("PUT", "/endpoints/gate", json!({ "source": source }));
    let (approval, _) = ask(&gate, json!({}));
    put("unsigned").assert_refused(400, "invalid_request");
    put("approval").ok();
    approval.cancel();
    put("unsigned").ok();
    gate.wait_with(0, json!({ "match": null }));
    put("approval").assert_refused(400, "invalid_request");
}

#[test]
fn explain_says_that_nobody_has_answered_and_blames_no_other_decision() {
    let world = World::new(1);
    let gate = gate(&world);
    let ((waiting, _), (decided, link)) = (ask(&gate, json!({})), ask(&gate, json!({})));
    world.send(form(&link, "choice=approve"));
    let explain = |waiter: &Waiter| world.get(&format!("{}/explain", waiter.path())).ok();
    assert_eq!(each(&explain(&waiting)["causes"], "kind"), ["undecided"]);
    assert_eq!(explain(&waiting)["nearest"], json!([]));
    assert_eq!(explain(&decided)["causes"], json!([]));
}
