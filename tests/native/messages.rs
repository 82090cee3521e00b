//! The JSON that crosses between objects. During a deploy either side can be the older, so 0.1.0's
//! bytes are pinned here, and what a later release might send must spoil as little as it can.

use std::cell::RefCell;
use std::rc::Rc;

use hookwait::base::codec::{self, MessageWriter};
use hookwait::base::error::{Code, Error};
use hookwait::model::engine::Engine;
use hookwait::model::messages::sender::{Outcome, OutcomeReader, SendBatch, Verdict};
use hookwait::model::messages::{endpoint, registry};
use hookwait::model::target::Target;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::world::{REGISTRY, STRIPE_SECRET, World};

/// Each line must be read and then written again as it was. `{*` opens an object to which a later
/// release may add a field, and the line is tried with and without one.
fn assert_pinned<T: Serialize + DeserializeOwned>(lines: &str) {
    for line in lines.trim().lines().map(str::trim) {
        let again = |json: &str| match serde_json::from_str::<T>(json) {
            Ok(value) => serde_json::to_string(&value).unwrap(),
            Err(problem) => panic!("{json}: {problem}"),
        };
        assert_eq!(again(&line.replace("{*", "{")), line.replace("{*", "{"));
        assert_eq!(again(&line.replace("{*", r#"{"later":[{}],"#)), line.replace("{*", "{"));
    }
}

#[test]
fn targets_keep_their_flat_form() {
    assert_pinned::<Target>(
        r#"
        {*"url":"https://a.example/hook"}
        {*"url":"https://a.example/hook","omitEvent":true}
        {*"sealedUrl":{*"origin":"https://a.example","sealed":"v1.x"},"omitEvent":true}
        {*"orchestrator":"o"}
        {*"orchestrator":"o","instanceId":"i"}
        {*"orchestrator":"o","instanceId":"i","eventType":"e","omitEvent":true}
        {*"orchestrator":"o","awakeableId":"a"}
        {*"orchestrator":"o","workflowId":"w","signal":"s"}
        {*"orchestrator":"o","workflowId":"w","signal":"s","runId":"r"}
        {*"orchestrator":"o","taskToken":"t"}
        {*"sealedTaskToken":"v1.x","orchestrator":"o"}
        {*"orchestrator":"o","signal":"s"}"#,
    );
}

#[test]
fn a_stored_target_has_the_engine_of_its_fields_or_is_refused() {
    let cases = [
        (json!({"url": "https://a.example/"}), Some(Engine::Http)),
        (json!({"orchestrator": "o"}), Some(Engine::Http)),
        (json!({"orchestrator": "o", "instanceId": "i"}), Some(Engine::Workflow)),
        (json!({"orchestrator": "o", "awakeableId": "a"}), Some(Engine::Restate)),
        (json!({"orchestrator": "o", "workflowId": "w", "signal": "s"}), Some(Engine::Temporal)),
        (json!({"orchestrator": "o", "signal": "s"}), Some(Engine::Inngest)),
        (json!({"later": "kind"}), None),
        (json!({"url": "https://a.example/", "orchestrator": "o"}), None),
        (json!({"url": "https://a.example/", "signal": "s"}), None),
        (json!({"orchestrator": "o", "workflowId": "w"}), None),
        (json!({"orchestrator": "o", "instanceId": "i", "awakeableId": "a"}), None),
    ];
    for (stored, engine) in cases {
        let target = serde_json::from_value::<Target>(stored.clone()).ok();
        assert_eq!(target.map(|target| target.engine()), engine, "{stored}");
    }
}

#[test]
fn messages_to_an_endpoint_keep_their_bytes() {
    assert_pinned::<endpoint::Message>(
        r#"{*"id_nonce":[1],"across_all":false,"ticket":2,"origin":"https://h.example","command":"Describe"}"#,
    );
    assert_pinned::<endpoint::Command>(
        r#"
        {"Put":{*"declared_id":"shop","definition":{*"source":"stripe","metadata":{"a":1},"tenantId":"t","externalRef":null,"resume":{*"orchestrator":"o"},"subscribers":[{*"id":"s","filter":null,"target":{*"orchestrator":"o"}}],"dedupeWindowMs":5},"secret":"x"}}
        {"SetActive":true}
        "Delete"
        {"Retire":{*"ticket":1}}
        {"SetSecret":{*"secret":null,"overlap_ms":1}}
        "ConfirmSecret"
        "Reseal"
        {"ResealUnder":{*"key":"k"}}
        {"Verifier":{*"version":1,"refused":{"bad_signature":2}}}
        "Source"
        {"Ingest":{*"url":{*"seq":0,"nonce":[1]},"verifier_version":1,"content":{"Events":{*"headers":{"a":"b"},"body_hash":"h","events":[{*"json":{"start":0,"end":2},"external_id":"e","dedupe_key":"k","dedupe_window_ms":1}]}}}}
        {"Ingest":{*"url":{*"seq":0,"nonce":[1]},"verifier_version":1,"content":"Handshake"}}
        {"Ingest":{*"url":{*"seq":0,"nonce":[1]},"verifier_version":1,"request_id":"r","content":"Handshake"}}
        {"Ingest":{*"url":{*"seq":0,"nonce":[1]},"verifier_version":1,"content":{"OfferedSecret":"x"}}}
        {"Create":{*"waiter":{*"expected":{"event.id":"1"},"written_match":{"event.id":1},"filter":null,"timeout":{"After":1},"tags":["t"],"context":null,"idempotency_key":"k","key_ttl":{"At":2},"resume":null,"lookback_ms":3},"grant":{*"epoch":1,"total":2,"limit":3}}}
        {"Create":{*"waiter":{*"expected":{},"written_match":null,"filter":null,"timeout":{"After":1},"tags":[],"context":null,"idempotency_key":null,"key_ttl":null,"resume":null,"lookback_ms":{*"reach":{"After":{*"seq":1,"nonce":[1]}},"pick":"latest"},"began_at":4},"grant":null}}
        {"CreateExtended":{*"waiter":{*"expected":{},"written_match":null,"filter":null,"timeout":{"After":1},"tags":[],"context":null,"idempotency_key":null,"key_ttl":null,"resume":null,"lookback_ms":null,"stream":{*"until":null,"maxEvents":2}},"grant":null}}
        {"Events":{*"waiter":{*"seq":1,"nonce":[1]},"after":0,"hold_ms":0,"is_peek":false}}
        {"CreateExtended":{*"waiter":{*"expected":{},"written_match":null,"filter":null,"timeout":{"After":1},"tags":[],"context":null,"idempotency_key":null,"key_ttl":null,"resume":null,"lookback_ms":null,"approval":{*"title":"t","description":"d","choices":["a"],"comment":true}},"grant":null}}
        {"Approval":{*"seq":1,"nonce":[1]}}
        {"Decide":{*"link":{*"seq":1,"nonce":[1]},"answer":{*"choice":"a","comment":"c","email":null}}}
        {"Release":{*"epoch":1}}
        {"Waiter":{*"waiter":{*"seq":1,"nonce":[1]},"hold_ms":0}}
        {"Attach":{*"waiter":{*"seq":1,"nonce":[1]},"target":{*"orchestrator":"o"}}}
        {"Cancel":{*"seq":1,"nonce":[1]}}
        {"Explain":{*"seq":1,"nonce":[1]}}
        {"RedeliverWaiter":{*"seq":1,"nonce":[1]}}
        {"EraseWaiter":{*"seq":1,"nonce":[1]}}
        {"Delivery":{*"seq":1,"nonce":[1]}}
        {"Replay":{*"delivery":{*"seq":1,"nonce":[1]},"subscriber":"s"}}
        {"EraseDelivery":{*"seq":1,"nonce":[1]}}
        {"Waiters":{*"statuses":["waiting"],"tags":[],"window":{*"start":"Newest","count":1}}}
        {"Deliveries":{*"statuses":[],"period":{"start":1,"end":2},"window":{*"start":{"OlderThan":{*"created_at":1,"object":[0,1,2,3,4,5,6,7,8,9,10,11],"seq":1}},"count":1}}}
        {"Callbacks":{*"filter":{*"statuses":[],"destinations":["o"]},"window":{*"start":{"NewerThan":{*"created_at":1,"object":[0,1,2,3,4,5,6,7,8,9,10,11],"seq":1}},"count":1}}}
        {"Redeliver":{*"statuses":["failed"],"destinations":[]}}
        {"CancelCallbacks":{*"statuses":[],"destinations":[],"seqs":{"start":1,"end":2}}}
        "Summarize"
        {"Enlist":{*"declared_id":"shop"}}
        {"OverviewRow":{*"name":"s","is_in_trouble":true}}
        {"Listening":{*"destination":"relay:r","ticket":1,"from_alarm":false}}
        "Tailed"
        "Stats""#,
    );
}

#[test]
fn answers_from_an_endpoint_keep_their_bytes() {
    assert_pinned::<endpoint::VerifierState>(
        r#"{*"version":1,"active":{*"source":"stripe","secrets":["x"],"url_nonce":[1],"first_waiter":1}}"#,
    );
    assert_pinned::<endpoint::Ingested>(
        r#"{"Accepted":{*"delivery_id":"whd_1"}}
        "Stale""#,
    );
    assert_pinned::<endpoint::Created>(
        r#"{"Waiter":{"id":"waitpoint_1"}}
        {"Searching":{*"began_at":1}}
        {"NeedsLease":{*"declared_id":"shop","live":1}}"#,
    );
    assert_pinned::<endpoint::Deletion>(r#"{*"id":"wh_1","declared_id":"shop"}"#);
    assert_pinned::<endpoint::Changed>(
        r#"3
        {*"count":1,"left":{"start":1,"end":2}}"#,
    );
    assert_pinned::<endpoint::Resealing>(r#"{*"has_secrets":true,"may_hold_urls":true}"#);
    assert_pinned::<endpoint::Listed>(
        r#"{*"position":{*"created_at":1,"object":[0,1,2,3,4,5,6,7,8,9,10,11],"seq":1},"item":{"id":1}}"#,
    );
    assert_pinned::<Error>(
        r#"{*"error":"e","code":"unavailable","unlisted":"shop"}
        {*"error":"e","code":"webhook_waiter_limit","reason":"shape_limit"}"#,
    );
}

#[test]
fn the_registrys_messages_keep_their_bytes() {
    assert_pinned::<registry::Command>(
        r#"
        {"Register":{*"declared_id":"shop"}}
        {"Register":{*"declared_id":"shop","keys":{*"current":"k","previous":null}}}
        {"CheckKeys":{*"current":"k","previous":"p"}}
        {"UseKeys":{*"current":"k","previous":"p"}}
        {"ListToReseal":{*"keys":{*"current":"k","previous":"p"},"from":"","count":1}}
        {"Resealed":{*"keys":{*"current":"k","previous":"p"},"emptied":[],"is_last":true}}
        {"Forget":{*"declared_id":"shop","ticket":1}}
        {"List":{*"from":"","count":1}}
        {"List":{*"from":"","count":1,"narrowing":{*"tenant_id":"t","need":{"Holding":{*"records":"Any","since":1,"until":2,"recent":{*"before":2,"count":3}}}}}}
        {"ListPartitions":"shop"}
        {"ToEnlist":{*"changed":"shop","count":1}}
        {"Announce":{*"declared_id":"shop","activity":{*"waiters":1,"deliveries":2,"callbacks":3,"changed":4}}}
        {"Report":{*"summaries":[{*"declared_id":"shop","as_of":1,"created_at":2,"tenant_id":"t","source":"s","is_in_trouble":true,"live_groups":3,"oldest_at":4,"due_at":5,"activity":{*"waiters":1,"deliveries":2,"callbacks":3,"changed":4},"figures":null}],"gone":[]}}
        {"Plan":{*"tenant_id":null,"now":1}}
        {"Survey":{*"tenant_id":"t","with_figures":true}}
        {"Lease":{*"declared_id":"shop","live":1,"limit":2,"released":[{*"declared_id":"bank","epoch":1,"total":0}]}}"#,
    );
    assert_pinned::<registry::Registration>(r#"{*"declared_id":"shop","ticket":1}"#);
    assert_pinned::<registry::QuotaAnswer>(
        r#"{"Granted":{*"epoch":1,"total":2,"limit":3}}
        {"Exhausted":{*"holders":[{*"declared_id":"bank","epoch":1,"total":2}],"complete":true}}"#,
    );
}

#[test]
fn a_senders_messages_keep_their_bytes() {
    assert_pinned::<SendBatch>(
        r#"{*"slots":1,"lane_slots":6,"jobs":[{*"id":"msg_1","waiter_id":null,"target":{*"orchestrator":"o"},"body":[{"start":0,"end":2}]}]}
        {*"slots":0,"lane_slots":0,"jobs":[],"news":{*"declared_id":"shop","tenant_id":null}}
        {*"slots":1,"lane_slots":6,"jobs":[{*"id":"msg_1","waiter_id":null,"target":{*"relay":"r","path":"/p"},"body":[]}],"relayed":{*"relay":"r","endpoint":[1,2,3,4,5,6,7,8,9,10,11,12],"destination":"relay:r","all_slots":102,"bytes":9}}"#,
    );
    assert_pinned::<Outcome>(
        r#"
        {*"job":0,"verdict":"Accepted"}
        {*"job":0,"verdict":{"Retry":{*"error":"e","not_before_ms":1}}}
        {*"job":0,"verdict":{"NoSuchRun":{*"error":"e"}}}
        {*"job":0,"verdict":{"Final":{*"error":"e"}}}
        {*"job":0,"verdict":{"Unheard":{*"ticket":1}}}
        {*"job":0,"verdict":"Skipped"}"#,
    );
}

#[test]
fn a_message_is_its_payloads_then_its_header_then_the_headers_length() {
    let mut message = MessageWriter::default();
    assert_eq!([message.push(b"ab".into()), message.push(b"c".into())], [0..2, 2..3]);
    assert_eq!(message.finish(&"Stats").unwrap(), b"abc\"Stats\"\x07\0\0\0");
    assert_eq!(codec::encode_reply(Ok(b"1".into())), b"1+");
    let error = codec::encode_reply(Err(Code::NotFound.error("e")));
    assert_eq!(error, br#"{"error":"e","code":"not_found"}-"#);
}

const OTHER_RELEASE: &str =
    "An internal message came from another release, as during a deploy. Try again.";

fn message(header: &Value) -> Vec<u8> {
    let mut message = MessageWriter::default();
    message.push(b"{}".into());
    message.finish(header).unwrap()
}

/// The object's reply to a message that no edge of this release would send.
fn reply_to(world: &World, id: &str, header: Value) -> Result<Vec<u8>, Error> {
    let (object, reply) = (world.object(id), Rc::new(RefCell::new(None)));
    let replied = Rc::clone(&reply);
    world.platform.spawn(async move {
        replied.replace(object.receive(vec![0], message(&header).into()).await);
    });
    world.advance(1_000);
    codec::decode_reply(reply.take().unwrap())
}

fn to_endpoint(command: &Value) -> Value {
    json!({"across_all": false, "ticket": 0, "origin": "", "command": command})
}

#[test]
fn an_unknown_command_is_an_error_worth_retrying() {
    let world = World::new(1);
    let later = json!({"Later": {"field": 1}});
    for (id, header) in [("shop", to_endpoint(&later)), (REGISTRY, later)] {
        assert_eq!(
            reply_to(&world, id, header),
            Err(Code::Unavailable.error(OTHER_RELEASE)),
            "{id}"
        );
    }
}

fn world_with_shop() -> World {
    let world = World::new(1);
    world.api("PUT", "/endpoints/shop", json!({"source": "stripe", "secret": STRIPE_SECRET})).ok();
    world
}

#[test]
fn a_reseal_from_0_1_0_names_no_key_and_is_refused() {
    let reply = reply_to(&world_with_shop(), "shop", to_endpoint(&json!("Reseal")));
    assert_eq!(reply, Err(Code::Unavailable.error(OTHER_RELEASE)));
}

/// It ignores a field that it does not know, so what it must not ignore cannot be one.
#[test]
fn what_a_0_1_0_object_cannot_do_is_an_error_worth_retrying() {
    let world = world_with_shop();
    let url = world.get("/endpoints/shop").ok()["url"].take();
    let delivery = world.deliver(url.as_str().unwrap(), json!({"id": "evt_1"})).ok();
    let create = |mut fields: Value| {
        fields["match"] = json!({"event.id": "evt_1"});
        ("/endpoints/shop/waiters", fields)
    };
    let requests = [
        ("/keys/reseal", Value::Null),
        ("/callbacks/cancel", Value::Null),
        create(json!({"after": delivery["deliveryId"]})),
        create(json!({"lookback": "1h", "pick": "latest"})),
        create(json!({"lookback": "1h", "pick": "earliest"})),
        ("/callbacks/redeliver", Value::Null),
    ];
    let statuses = || requests.clone().map(|(path, body)| world.api("POST", path, body).status);
    world.set_var("HOOKWAIT_MASTER_KEY_PREVIOUS", "p".repeat(32));
    world.hold_back_at_0_1_0("shop");
    assert_eq!(statuses(), [503, 503, 503, 503, 200, 200]);
    world.finish_deploy();
    assert_eq!(statuses(), [200; 6]);
}

/// Each only tightens a check, asks for less work at once, or reports work that the alarm finishes.
#[test]
fn fields_that_0_1_0_may_ignore_keep_their_bytes() {
    assert_pinned::<endpoint::Message>(
        r#"{*"id_nonce":null,"across_all":false,"ticket":0,"origin":"","master_key":"k","command":"ConfirmSecret"}"#,
    );
    assert_pinned::<endpoint::Command>(
        r#"{"Waiter":{*"waiter":{*"seq":1,"nonce":[1]},"hold_ms":0,"is_peek":true}}
        {"Waiters":{*"statuses":[],"tags":[],"window":{*"start":"Newest","count":1,"may_stop_short":true}}}
        {"Redeliver":{*"statuses":[],"destinations":[],"seqs":{"start":1,"end":2}}}"#,
    );
    assert_pinned::<endpoint::Deletion>(
        r#"{*"id":"wh_1","declared_id":"shop","is_unfinished":true}"#,
    );
}

#[test]
fn an_error_with_an_unknown_code_keeps_its_message_and_is_worth_retrying() {
    let reply = codec::decode_reply(br#"{"error":"Why.","code":"later"}-"#.into());
    assert_eq!(reply, Err(Code::Unavailable.error("Why.")));
}

#[test]
fn an_unreadable_job_is_retried_and_the_others_go() {
    let world = World::new(1);
    let job = |target| json!({"id": "msg_1", "target": target, "body": [{"start": 0, "end": 2}]});
    let targets = [
        json!({"url": "https://a.example/1"}),
        json!({"later": "kind"}),
        json!({"url": "https://a.example/3", "later": 1}),
    ];
    let batch = message(&json!({"slots": 1, "lane_slots": 6, "jobs": targets.map(job)}));

    let lines = world.hand_to_sender(batch);

    let verdicts = [Verdict::Accepted, Verdict::retry(OTHER_RELEASE), Verdict::Accepted];
    let expected = verdicts.into_iter().enumerate().map(|(job, verdict)| Outcome { job, verdict });
    assert_eq!(OutcomeReader::default().read(&lines), expected.collect::<Vec<_>>());
    let urls: Vec<_> = world.received().into_iter().map(|call| call.url).collect();
    assert_eq!(urls, ["https://a.example/1", "https://a.example/3"]);
}

#[test]
fn an_unreadable_outcome_spoils_only_its_job_wherever_the_stream_is_cut() {
    let stream = br#"{"job":0,"verdict":{"Later":{}}}
{"later":"line"}
{"job":1,"verdict":"Accepted"}
"#;
    let expected = [
        Outcome { job: 0, verdict: Verdict::retry(OTHER_RELEASE) },
        Outcome { job: 1, verdict: Verdict::Accepted },
    ];
    for size in 1..=stream.len() {
        let mut reader = OutcomeReader::default();
        let outcomes: Vec<_> = stream.chunks(size).flat_map(|chunk| reader.read(chunk)).collect();
        assert_eq!(outcomes, expected, "in chunks of {size}");
    }
}
