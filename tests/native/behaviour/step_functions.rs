//! AWS Step Functions, whose task takes one answer. tests/python checks the signature with botocore.

use super::shop::*;
use crate::world::MASTER_KEY;

const TOKEN: &str = "AQCEAAAAKgAAAAM/t0ken+==";
const OUTPUT_BYTES: usize = 256 * KIB;

fn entry() -> Value {
    json!({
        "type": "stepfunctions",
        "region": "eu-west-1",
        "accessKeyIdSecret": "KEY_ID",
        "secretAccessKeySecret": "SECRET_KEY",
    })
}

fn world_with(fields: Value) -> World {
    World::new(1)
        .with_binding("VPC")
        .with_var("KEY_ID", "AKIDEXAMPLE")
        .with_var("SECRET_KEY", "s3cr3t")
        .with_var("SESSION", "session/t0ken")
        .with_var("ORCHESTRATORS", json!({ "aws": with(entry(), fields) }))
}

fn task() -> Value {
    json!({ "resume": { "orchestrator": "aws", "taskToken": TOKEN } })
}

/// Of the one call since the last look: its action, and its request.
#[track_caller]
fn only_call(world: &World) -> (String, Value) {
    let [call] = <[Received; 1]>::try_from(world.take_received()).unwrap();
    assert_eq!(call.json()["taskToken"], TOKEN);
    (call.headers["x-amz-target"].replace("AWSStepFunctions.", ""), call.json())
}

fn parsed(field: &Value) -> Value {
    serde_json::from_str(&text(field)).unwrap()
}

#[test]
fn an_event_is_the_output_with_every_digit_even_if_it_speaks_of_an_error() {
    let world = world_with(json!({}));
    let shop = Shop::open(&world);
    let waiter =
        shop.wait_with(1, with(task(), json!({ "context": { "error": { "name": "x" } } })));
    let event = r#"{"id":"e","order":"1","error":{"name":"x"},"n":9007199254740993,"s":"\ud800é"}"#;
    shop.deliver(event);
    let (action, request) = only_call(&world);
    assert_eq!(action, "SendTaskSuccess");
    assert!(text(&request["output"]).contains(event), "{request}");
    assert_eq!(shop.stats()["callbacks"]["pending"], 0);
    assert!(text(&request["output"]).contains(&waiter.id));
}

#[test]
fn a_timeout_and_a_cancel_are_errors_with_their_own_names() {
    let world = world_with(json!({}));
    let shop = Shop::open(&world);
    let waiters = [1, 2].map(|n| shop.wait_with(n, with(task(), json!({ "timeout": "1m" }))));
    waiters[0].cancel();
    for (waiter, name) in
        waiters.iter().zip(["WebhookWaiterCancelledError", "WaitpointTimeoutError"])
    {
        let (action, request) = only_call(&world);
        assert_eq!((&*action, &request["error"]), ("SendTaskFailure", &json!(name)));
        assert_eq!(parsed(&request["cause"])["waiterId"], waiter.id);
        world.advance(2 * MINUTE_MS);
    }
}

#[test]
fn a_call_goes_to_its_region_with_the_session_token_if_there_is_one() {
    for (fields, url) in [
        (json!({}), "https://states.eu-west-1.amazonaws.com/"),
        (json!({ "region": "cn-north-1" }), "https://states.cn-north-1.amazonaws.com.cn/"),
        (json!({ "region": "eusc-de-east-1" }), "https://states.eusc-de-east-1.amazonaws.eu/"),
        (
            json!({ "url": "https://a.example", "sessionTokenSecret": "SESSION" }),
            "https://a.example/",
        ),
    ] {
        let world = world_with(fields.clone());
        Shop::open(&world).wait_with(1, task()).cancel();
        let call = world.received().remove(0);
        let region = text(&with(entry(), fields.clone())["region"]);
        assert_eq!(call.url, url);
        assert!(call.headers["authorization"].contains(&format!("/{region}/states/aws4_request")));
        let session = call.headers.get("x-amz-security-token").map(String::as_str);
        assert_eq!(session, fields.get("sessionTokenSecret").map(|_| "session/t0ken"));
    }
}

#[test]
fn an_output_never_passes_the_cap_whatever_the_setting() {
    for fields in [json!({}), json!({ "maxEventBytes": MIB })] {
        let world = world_with(fields);
        let shop = Shop::open(&world);
        for (order, bytes, is_omitted) in [(1, 220 * KIB, false), (2, OUTPUT_BYTES - 100, true)] {
            shop.wait_with(order, with(task(), json!({ "context": "c".repeat(4 * KIB - 2) })));
            shop.deliver(padded_payment(order, bytes));
            let output = only_call(&world).1["output"].take();
            assert!(text(&output).len() <= OUTPUT_BYTES);
            assert_eq!(parsed(&output)["eventOmitted"] == true, is_omitted);
        }
    }
}

#[test]
fn the_name_of_an_error_decides_whether_it_is_retried() {
    for (error_type, status, shown) in [
        ("com.amazonaws.swf.service.v2.model#TaskTimedOut", "failed", "HTTP 400 TaskTimedOut:"),
        ("TaskDoesNotExist:http://internal.example/#x", "failed", "HTTP 400 TaskDoesNotExist:"),
        ("InvalidToken", "failed", "HTTP 400 InvalidToken:"),
        ("InvalidOutput", "failed", "HTTP 400 InvalidOutput"),
        ("com.amazon.coral.validate#ValidationException", "failed", "HTTP 400 ValidationException"),
        ("ThrottlingException", "accepted", ""),
        ("UnrecognizedClientException", "accepted", ""),
        ("ExpiredTokenException", "accepted", ""),
        ("AccessDeniedException", "accepted", ""),
        ("KmsInvalidStateException", "accepted", ""),
        ("", "accepted", ""),
    ] {
        let world = world_with(json!({}));
        let shop = Shop::open(&world);
        let waiter = shop.wait_with(1, task());
        world.on_callback(move |call| match call.at < START_MS + HOUR_MS {
            true => Reaction::Throw(error_type.into()),
            false => Reaction::Status(200),
        });
        shop.pay(1);
        world.advance(3 * HOUR_MS);
        let (callback, calls) = (waiter.callback(), world.received());
        assert_eq!(callback["status"], status, "{error_type}");
        assert!(
            callback["lastError"].as_str().unwrap_or_default().starts_with(shown),
            "{callback}"
        );
        assert_eq!(calls.len() == 1, status == "failed", "{error_type}");
        // AWS refuses an old signature.
        assert!(calls.windows(2).all(|it| it[0].text == it[1].text));
        assert!(calls.iter().skip(2).all(|it| it.headers != calls[0].headers));
    }
}

#[test]
fn only_an_event_that_finds_its_task_ended_is_a_failure() {
    let world = world_with(json!({}));
    let shop = Shop::open(&world);
    world.on_callback(|_| Reaction::Throw("TaskTimedOut".into()));
    let brief = with(task(), json!({ "timeout": "1m" }));
    let mut omitting = task();
    omitting["resume"]["omitEvent"] = true.into();
    let waiters = [(1, brief), (2, task()), (3, omitting)].map(|(n, it)| shop.wait_with(n, it));
    waiters[1].cancel();
    shop.pay(3);
    world.advance(2 * MINUTE_MS);
    let statuses = waiters.map(|it| text(&it.callback()["status"]));
    assert_eq!(statuses, ["cancelled", "cancelled", "failed"]);
}

#[test]
fn only_a_prompt_repeat_after_a_lost_answer_is_taken_to_have_ended_its_task() {
    let ended = || Reaction::Throw("TaskTimedOut".into());
    for (earlier, is_redelivered, status) in [
        (vec![Reaction::Hang], false, "cancelled"),
        (vec![Reaction::Unreachable], false, "cancelled"),
        (vec![Reaction::Unreachable, Reaction::Unreachable], false, "failed"),
        (vec![Reaction::Throw("ThrottlingException".into())], false, "failed"),
        (vec![], true, "failed"),
    ] {
        let world = world_with(json!({}));
        let shop = Shop::open(&world);
        let waiter = shop.wait_with(1, task());
        let mut earlier = earlier.into_iter();
        world.on_callback(move |_| earlier.next().unwrap_or_else(ended));
        shop.pay(1);
        world.advance(MINUTE_MS);
        if is_redelivered {
            waiter.post("redeliver", json!({})).ok();
            world.advance(MINUTE_MS);
        }
        let callback = waiter.callback();
        assert_eq!(callback["status"], status, "{callback}");
        assert!(world.received().len() > 1);
        assert_eq!(text(&callback["lastError"]).contains("answer was lost"), status == "cancelled");
    }
}

#[test]
fn a_stream_and_a_group_call_only_when_they_end() {
    let world = world_with(json!({}));
    let shop = Shop::open(&world);
    let send = |n: i64| shop.deliver(json!({ "id": n, "order": "1" }));
    let stream = shop.wait_with(1, with(task(), json!({ "maxEvents": 3 })));
    send(1);
    let other = json!({ "resume": { "orchestrator": "aws", "taskToken": "another" } });
    stream.post("wait", other).ok();
    send(2);
    assert!(world.received().is_empty());
    send(3);
    let outputs = world.take_received().into_iter().map(|it| parsed(&it.json()["output"]));
    let told: Vec<_> =
        outputs.map(|it| json!([it["eventCount"], it["output"]["event"]["id"]])).collect();
    assert_eq!(told, [json!([3, 3]), json!([3, 3])]);
    let events = world.get(&format!("{}/events", stream.path())).ok();
    assert_eq!(events["data"].as_array().unwrap().len(), 3);

    let members = [2, 3].map(|order| shop.wait_with(order, json!({ "resume": null })).id);
    world
        .api("POST", "/groups", with(task(), json!({ "waiters": members, "waitFor": "all" })))
        .ok();
    shop.pay(2);
    shop.pay(3);
    assert_eq!(parsed(&only_call(&world).1["output"])["output"]["resumed"], json!(members));
}

#[test]
fn a_token_is_stored_sealed_never_shown_and_known_again() {
    let world = world_with(json!({}));
    let shop = Shop::open(&world);
    let waiter = shop.wait_with(1, task());
    let attached = waiter.post("wait", task()).ok();
    world.set_var("HOOKWAIT_MASTER_KEY", "another-master-key-0123456789abcdef0123456789");
    waiter.cancel();
    assert!(text(&waiter.callback()["lastError"]).contains("HOOKWAIT_MASTER_KEY"));
    let explained = world.get(&format!("{}/explain", waiter.path())).ok();
    let shown =
        json!([attached, waiter.read(), explained, world.get("/callbacks").ok(), world.logs()]);
    assert!(!shown.to_string().contains("t0ken") && !shop.stores("t0ken"));

    world.set_var("HOOKWAIT_MASTER_KEY", MASTER_KEY);
    world.advance(MINUTE_MS);
    assert_eq!(only_call(&world).0, "SendTaskFailure");
}

#[test]
fn a_target_that_could_never_work_is_refused_at_the_create() {
    let world = world_with(json!({}));
    let shop = Shop::open(&world);
    for (fields, problem) in [
        (json!({}), "resume.taskToken: is required"),
        (json!({ "taskToken": "t".repeat(2 * KIB + 1) }), "1 to 2048 bytes"),
        (json!({ "taskToken": "$$.Task.Token" }), "did not evaluate"),
        (json!({ "taskToken": "{% $states.context.Task.Token %}" }), "did not evaluate"),
        (json!({ "sealedTaskToken": "v1.x" }), "unknown field"),
    ] {
        let resume = with(json!({ "orchestrator": "aws" }), fields);
        let reply = shop.create(1, json!({ "resume": resume }));
        assert!(reply.status == 400 && reply.text.contains(problem), "{}", reply.text);
    }
}

#[test]
fn a_wrong_entry_is_named_and_no_credential_is() {
    for (fields, problem) in [
        (json!({ "region": null }), "region must name an AWS region"),
        (json!({ "region": "a-b.example.com/" }), "region must name an AWS region"),
        (json!({ "secretAccessKeySecret": null }), "secretAccessKeySecret is required"),
        (json!({ "secretAccessKeySecret": "s3cr3t" }), "the secret that it names is not set"),
        (json!({ "accessKeyIdSecret": "AKIAIOSFODNN7EXAMPLE" }), "the secret that it names is"),
        (json!({ "sessionTokenSecret": "UNSET" }), "the secret UNSET is not set"),
        (json!({ "relay": "vpc" }), "type stepfunctions takes no relay"),
        (json!({ "binding": "VPC" }), "type stepfunctions takes no binding"),
        (json!({ "type": "http", "url": APP }), "type http takes no region"),
    ] {
        let world = world_with(fields);
        let reply = Shop::open(&world).create(1, task());
        reply.assert_refused(503, "not_configured");
        assert!(reply.text.contains(problem), "{}", reply.text);
    }
}
