//! Keys and certificates that the edge fetches: from where, how often, and when that fails.

use data_encoding::BASE64;

use super::shop::*;
use crate::signers::{PLAIN, Signer, Terms, pem, sha256_hex};

const SET: &str = "https://keys.example.com/set";
const FOLDER: &str = "https://keys.example.com/certs/";
const BODY: &str = r#"{"account":"mine"}"#;
const TOKEN: &str = "a-token-for-the-url";

fn open(world: &World, fields: Value) -> String {
    text(&world.api("PUT", "/endpoints/e", fields).ok()["url"])
}

fn outcome(reply: Reply) -> (u16, String) {
    (reply.status, reply.body["reason"].as_str().unwrap_or_default().to_owned())
}

fn refused(reason: &str) -> (u16, String) {
    (400, reason.to_owned())
}

fn open_with_set(world: &World) -> impl Fn(&Signer, &str) -> Request {
    let url = open(
        world,
        json!({"source": {
            "scheme": "jwt", "token": {"from": "header", "name": "authorization"},
            "algorithms": ["ES256", "RS256"], "claims": {"aud": "mine"}, "keys": {"jwksUrl": SET},
        }}),
    );
    move |signer, id| {
        Request::new("POST", &url, BODY)
            .with_key(&signer.token(json!({"kid": id}), &json!({"aud": "mine"})))
    }
}

#[test]
fn a_set_is_fetched_once_and_again_for_a_new_id_or_after_an_hour() {
    let world = World::new(1);
    let (providers, request) = (&world.platform.providers, open_with_set(&world));
    let (first, second, next) = (Signer::p256(1), Signer::rsa(), Signer::p256(3));
    providers.publish(SET, json!({"keys": [first.jwk("1"), second.jwk("2")]}));
    world.send(request(&first, "1")).ok();
    world.send(request(&second, "2")).ok();
    assert_eq!(outcome(world.send(request(&first, "2"))), refused("signature_mismatch"));
    assert_eq!(providers.take_urls(), [SET]);

    providers.publish(SET, json!({"keys": [first.jwk("1"), next.jwk("3")]}));
    world.send(request(&next, "3")).ok();
    assert_eq!(providers.take_urls(), [SET]);

    providers.publish(SET, json!({"keys": [next.jwk("3")]}));
    world.advance(HOUR_MS);
    assert_eq!(outcome(world.send(request(&first, "1"))), refused("signature_mismatch"));
}

#[test]
fn a_failed_fetch_gets_503_unless_keys_under_a_day_old_will_do() {
    let world = World::new(1);
    let (providers, request, key) =
        (&world.platform.providers, open_with_set(&world), Signer::p256(1));
    let status = || {
        world.advance(SECOND_MS);
        world.send(request(&key, "1")).status
    };
    assert_eq!(status(), 503);
    for document in [json!("<html>"), json!({"keys": [key.jwk("1")], "pad": "x".repeat(64 * KIB)})]
    {
        providers.publish(SET, document);
        assert_eq!(status(), 503);
    }
    providers.publish(SET, json!({"keys": [key.jwk("1")]}));
    providers.delay_ms.set(MINUTE_MS);
    assert_eq!(status(), 503);
    providers.delay_ms.set(0);
    assert_eq!(status(), 200);

    providers.documents.take();
    world.advance(23 * HOUR_MS);
    assert_eq!(status(), 200);
    world.advance(HOUR_MS);
    assert_eq!(status(), 503);
}

fn open_with_folder(world: &World) -> impl Fn(&str) -> Request {
    let url = open(
        world,
        json!({"source": {
            "scheme": "asymmetric", "algorithm": "ecdsa-p256", "encoding": "base64",
            "signatureHeader": "x-sig", "signingString": "raw",
            "keys": {"certificateFolders": [FOLDER.trim_end_matches('/')], "namedIn": {"from": "header", "name": "x-cert"}},
            "pins": [{"source": {"from": "body", "path": "account"}, "oneOf": ["mine"]}],
        }}),
    );
    let signature = BASE64.encode(&Signer::p256(1).sign(BODY));
    move |at| {
        Request::new("POST", &url, BODY).with_header("x-sig", &signature).with_header("x-cert", at)
    }
}

fn certificate(signer: &Signer, terms: Terms) -> String {
    pem(&Signer::p256(9).certify(signer, terms))
}

#[test]
fn a_request_can_name_only_a_file_in_the_providers_folder() {
    let world = World::new(1);
    let request = open_with_folder(&world);
    for url in [
        "https://other.example.com/certs/a",
        "http://keys.example.com/certs/a",
        "https://keys.example.com.other.example/certs/a",
        "https://keys.example.com@other.example/certs/a",
        "https://keys.example.com:8443/certs/a",
        "https://keys.example.com/certs-a",
        "https://keys.example.com/certs/",
        "https://keys.example.com/certs/..",
        "https://keys.example.com/certs/a/../../b",
        "https://keys.example.com/certs/%2e%2e%2fb",
        "https://keys.example.com/certs/a\\..\\..\\b",
        "https://keys.example.com/certs/a?next=b",
        &format!("{FOLDER}{}", "a".repeat(129)),
    ] {
        assert_eq!(outcome(world.send(request(url))), refused("untrusted_key"), "{url}");
    }
    assert_eq!(outcome(world.send(request(""))), refused("missing_signature"));
    assert!(world.platform.providers.take_urls().is_empty());
}

#[test]
fn unknown_names_cause_one_fetch_a_second_and_do_not_delay_a_known_one() {
    let world = World::new(1);
    let (providers, request) = (&world.platform.providers, open_with_folder(&world));
    let known = format!("{FOLDER}known.pem");
    providers.publish(&known, certificate(&Signer::p256(1), PLAIN));
    providers.delay_ms.set(50);
    let together = [0; 5].map(|_| world.start(request(&known)));
    assert_eq!(together.map(|it| world.finish(it).status), [200; 5]);
    assert_eq!(providers.take_urls(), [known.as_str()]);

    providers.delay_ms.set(0);
    world.advance(HOUR_MS);
    for n in 0..30 {
        assert_eq!(world.send(request(&format!("{FOLDER}{n}"))).status, 503);
        world.send(request(&known)).ok();
        world.advance(100);
    }
    assert_eq!(providers.take_urls().iter().filter(|url| **url != known).count(), 3);
}

#[test]
fn a_certificate_that_has_run_out_verifies_nothing() {
    let world = World::new(1);
    let (request, url) = (open_with_folder(&world), format!("{FOLDER}old.pem"));
    world
        .platform
        .providers
        .publish(&url, certificate(&Signer::p256(1), Terms { until: "290101", ..PLAIN }));
    assert_eq!(outcome(world.send(request(&url))), refused("signature_mismatch"));
}

const TOPIC: &str = "arn:aws:sns:eu-west-1:111111111111:orders";
const SNS: &str = "https://sns.eu-west-1.amazonaws.com";

/// Signs `fields`, which are in the order of their names.
fn sns_message(world: &World, fields: Value) -> Value {
    let usual = json!({"Message": "m", "MessageId": "m-1", "Timestamp": date(world.now()), "TopicArn": TOPIC, "Type": "Notification"});
    let message = with(usual, fields);
    let lines: String = message
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, value)| format!("{name}\n{}\n", text(value)))
        .collect();
    let url = format!("{SNS}/SimpleNotificationService-1.pem");
    world.platform.providers.publish(&url, certificate(&Signer::rsa(), PLAIN));
    with(
        message,
        json!({"Signature": BASE64.encode(&Signer::rsa().sign(&lines)), "SigningCertURL": url}),
    )
}

fn open_sns(world: &World) -> impl Fn(&Value) -> Reply {
    let url = open(world, json!({"source": {"preset": "amazon-sns", "topicArn": TOPIC}}));
    move |message| world.send(Request::new("POST", &url, message.to_string()))
}

#[test]
fn another_topics_message_is_refused_however_its_lines_are_divided() {
    let world = World::new(1);
    let (send, theirs) = (open_sns(&world), TOPIC.replace("1111", "2222"));
    send(&sns_message(&world, json!({}))).ok();

    let time = text(&date(world.now()));
    let spelled =
        format!("paid\nMessageId\nm-2\nTimestamp\n{time}\nTopicArn\n{TOPIC}\nType\nNotification");
    let genuine = sns_message(&world, json!({"Message": spelled, "TopicArn": theirs}));
    assert_eq!(outcome(send(&genuine)), refused("wrong_account"));
    let rest = format!(
        "Notification\nMessageId\nm-1\nTimestamp\n{time}\nTopicArn\n{theirs}\nType\nNotification"
    );
    let divided = with(
        genuine,
        json!({"Message": "paid", "MessageId": "m-2", "TopicArn": TOPIC, "Type": rest}),
    );
    assert_eq!(outcome(send(&divided)), refused("wrong_account"));
}

#[test]
fn a_message_is_not_made_new_by_moving_its_subject_into_its_id() {
    let world = World::new(1);
    let (send, genuine) = (open_sns(&world), sns_message(&world, json!({"Subject": "s"})));
    send(&genuine).ok();
    let moved = with(genuine, json!({"MessageId": "m-1\nSubject\ns", "Subject": null}));
    assert_eq!(outcome(send(&moved)), refused("signature_mismatch"));
}

#[test]
fn a_message_may_be_hours_late_and_leaves_no_means_to_unsubscribe() {
    let world = World::new(1);
    let url = open(&world, json!({"source": {"preset": "amazon-sns", "topicArn": TOPIC}}));
    let arn = format!("{TOPIC}:the-subscription");
    let unsubscribe = format!("{SNS}/?Action=Unsubscribe&SubscriptionArn={arn}");
    let message = with(sns_message(&world, json!({})), json!({"UnsubscribeURL": unsubscribe}));
    world.advance(8 * HOUR_MS);
    let request = Request::new("POST", &url, message.to_string())
        .with_header("x-amz-sns-subscription-arn", &arn);
    let id = text(&world.send(request).ok()["deliveryId"]);
    let stored = world.get(&format!("/deliveries/{id}")).text;
    assert!(stored.contains(TOPIC) && !stored.contains(&arn), "{stored}");
}

#[test]
fn only_our_own_topics_subscription_is_confirmed_and_only_at_amazon() {
    let world = World::new(1);
    let (providers, send) = (&world.platform.providers, open_sns(&world));
    let at_amazon = format!("{SNS}/?Action=ConfirmSubscription&Token=t");
    let ask = |topic: &str, url: &str| {
        let fields = json!({"Type": "SubscriptionConfirmation", "TopicArn": topic, "SubscribeURL": url, "Token": "t"});
        let status = send(&sns_message(&world, fields)).status;
        (status, providers.take_urls().iter().any(|fetched| fetched == url))
    };
    assert_eq!(ask(&TOPIC.replace("orders", "theirs"), &at_amazon), (400, false));
    assert_eq!(ask(TOPIC, "https://other.example.com/?Action=ConfirmSubscription&"), (400, false));
    assert_eq!(ask(TOPIC, &at_amazon), (503, true));
    providers.publish(&at_amazon, "<ConfirmSubscriptionResponse/>");
    assert_eq!(ask(TOPIC, &at_amazon), (200, true));
    assert_eq!(world.get("/deliveries").ok()["data"], json!([]));
}

#[test]
fn a_topic_cannot_make_a_bucket_the_host_of_certificates() {
    let world = World::new(1);
    for region in ["s3-us-west-2", "s3", "other.example.com/eu-west-1", ""] {
        let source =
            json!({"preset": "amazon-sns", "topicArn": TOPIC.replace("eu-west-1", region)});
        let reply = world.api("PUT", "/endpoints/e", json!({ "source": source }));
        assert!(text(&reply.body["error"]).starts_with("source.topicArn"), "{region}");
    }
}

#[test]
fn plaids_key_is_fetched_with_the_secret_and_only_for_a_url_with_the_token() {
    const CALL: &str = "https://sandbox.plaid.com/webhook_verification_key/get";
    let (world, key) = (World::new(1), Signer::p256(1));
    let providers = &world.platform.providers;
    let source = json!({"preset": "plaid", "clientId": "c\"1", "verifyToken": TOKEN, "environment": "sandbox"});
    let url = open(&world, json!({"source": source, "secret": "api\"secret"}));
    let body = json!({"new_webhook_url": format!("{url}?token={TOKEN}")}).to_string();
    let send = |query: &str, id: &str| {
        let claims = json!({"iat": world.now() / 1_000, "request_body_sha256": sha256_hex(&body)});
        let token = key.token(json!({"kid": id}), &claims);
        world.send(
            Request::new("POST", &format!("{url}{query}"), &*body)
                .with_header("plaid-verification", &token),
        )
    };
    providers.publish(CALL, json!({"key": with(key.jwk("k-1"), json!({"expired_at": null}))}));
    let query = format!("?token={TOKEN}");
    let shown = world.get("/endpoints/e").text;
    assert!(shown.contains("?token=...") && !shown.contains(TOKEN), "{shown}");
    assert_eq!(outcome(send("", "k-1")), refused("verify_token_mismatch"));
    assert_eq!(outcome(send("?token=another-customers", "k-1")), refused("verify_token_mismatch"));
    assert_eq!(outcome(send(&query, "k\",\"x")), refused("untrusted_key"));
    assert!(providers.take_urls().is_empty());

    let first = text(&send(&query, "k-1").ok()["deliveryId"]);
    assert!(!world.get(&format!("/deliveries/{first}")).text.contains(TOKEN));
    let fetch = providers.fetches.take().remove(0);
    let sent: Value = serde_json::from_str(&fetch.body.unwrap()).unwrap();
    assert_eq!(sent, json!({"client_id": "c\"1", "secret": "api\"secret", "key_id": "k-1"}));
    assert_eq!(fetch.headers["content-type"], "application/json");

    world.advance(SECOND_MS);
    assert_ne!(
        send(&query, "k-1").ok()["deliveryId"],
        first,
        "the same notice, sent later, is news"
    );

    providers.publish(
        CALL,
        json!({"key": with(key.jwk("k-1"), json!({"expired_at": world.now() / 1_000}))}),
    );
    world.advance(HOUR_MS);
    assert_eq!(outcome(send(&query, "k-1")), refused("signature_mismatch"));
}

fn crc32(text: &str) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(text.as_bytes());
    crc.sum()
}

#[test]
fn a_paypal_signature_serves_only_the_first_body_that_came_with_it() {
    const CERTIFICATE: &str = "https://api.paypal.com/v1/notifications/certs/CERT-1";
    let [genuine, other] = ["plumless", "buckeroo"].map(|id| format!(r#"{{"id":"{id}"}}"#));
    assert_eq!(crc32(&genuine), crc32(&other));
    let partitioned = json!({"partition": {"by": "event.id", "count": 16}});
    for fields in [json!({}), json!({"dedupeWindow": "0s"}), partitioned] {
        let world = World::new(1);
        let source = json!({"source": {"preset": "paypal", "webhookId": "W1"}});
        let url = open(&world, with(source, fields.clone()));
        world.platform.providers.publish(CERTIFICATE, certificate(&Signer::rsa(), PLAIN));
        let waiter = world.api("POST", "/endpoints/e/waiters", json!({})).ok();
        let time = text(&date(world.now()));
        let send = |url: &str, transmission: &str, body: &str| {
            let signed = format!("{transmission}|{time}|W1|{}", crc32(body));
            let signature = BASE64.encode(&Signer::rsa().sign(&signed));
            let request = Request::new("POST", url, body)
                .with_header("paypal-transmission-id", transmission)
                .with_header("paypal-transmission-time", &time)
                .with_header("paypal-transmission-sig", &signature)
                .with_header("paypal-cert-url", CERTIFICATE);
            world.send(request).status
        };
        // PayPal may retry with the same signature, or with a new one.
        assert_eq!(["t1", "t1", "t2"].map(|it| send(&url, it, &genuine)), [200; 3]);
        let stored = || world.get("/deliveries").ok()["data"].as_array().unwrap().len();
        let before = stored();
        assert_eq!(before, if fields["dedupeWindow"].is_null() { 1 } else { 3 });

        assert_eq!(send(&text(&waiter["url"]), "t1", &other), 400);
        world.advance(3 * DAY_MS);
        assert_eq!(["t1", "t2"].map(|it| send(&url, it, &other)), [400; 2]);
        assert_eq!(stored(), before);
        assert!(world.get("/endpoints/e/stats").text.contains("signature_mismatch"));
        assert_eq!(send(&url, "t3", &other), 200);
    }
}
