//! Listeners that share the work, and that die, hang and misbehave.

use hookwait::base::limits::{CONNECTIONS, DESTINATION_BYTES, SEND_BATCH_BYTES};

use super::support::*;

#[test]
fn calls_are_pipelined_and_shared_up_to_the_concurrency_setting() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    shop.wait_with(1, relayed());
    shop.copy_last_waiter(1_999, "NULL");
    let listeners = [(); 3].map(|()| world.listen("laptop"));
    world.on_callback(|_| Reaction::Slow { ms: 50, status: 200 });
    shop.pay(1);
    assert!(world.received().len() <= 96);
    world.advance(1_500);
    assert_eq!(world.received().len(), 2_000);
    assert!(listeners.iter().all(|listener| (600..750).contains(&calls(listener))));
}

#[test]
fn all_endpoints_together_keep_within_a_relays_slots_and_memory() {
    for (count, bytes) in [(150, KIB), (8, 5 * MIB)] {
        let world = World::new(1);
        let listener = world.listen("laptop");
        world.on_callback(|_| Reaction::Slow { ms: 5 * SECOND_MS, status: 200 });
        let shops = [0, 1, 2, 3].map(|n| subscribed(&world, &format!("shop-{n}")));
        (0..count).for_each(|n| drop(shops[n % 4].deliver(padded_payment(n, bytes))));
        let most = 102.min((DESTINATION_BYTES + SEND_BATCH_BYTES) / (2 * bytes));
        assert!((1..=most).contains(&calls(&listener)), "{} are out", calls(&listener));
        world.advance(MINUTE_MS);
        assert_eq!(calls(&listener), count);
        assert!(world.received().iter().all(|got| got.text.len() > bytes));
    }
}

#[test]
fn a_call_that_is_lost_with_its_listener_or_the_server_is_repeated_unchanged() {
    type Loss = fn(&World, &Wire);
    let losses: [(Loss, &str, u16); 4] = [
        (|_, listener| listener.kill(), "The listener disconnected", 1_006),
        (|_, listener| listener.hang(), "The listener did not answer", 4_408),
        (|_, listener| listener.vanish(), "The listener did not answer", 4_408),
        (|world, _| world.platform.crash_senders(), "The sender was interrupted", 1_006),
    ];
    for (lose, error, code) in losses {
        let world = World::new(1);
        let first = world.listen("laptop");
        world.on_callback(|_| Reaction::Slow { ms: 500, status: 200 });
        let waiter = paid(&Shop::open(&world), 1);
        lose(&world, &first);
        world.listen("laptop");
        world.advance(if code == 4_408 { 12 * SECOND_MS } else { 0 });
        assert_eq!(
            (&waiter.callback()["lastError"], first.close_code()),
            (&json!(error), Some(code))
        );
        world.advance(2 * SECOND_MS);
        assert_eq!(waiter.callback()["status"], "accepted");
        let [lost, repeat] = &world.received()[..] else { panic!("{error}") };
        assert_eq!((lost.id(), &lost.text), (repeat.id(), &repeat.text));
    }
}

#[test]
fn a_receivers_answer_means_what_it_does_at_a_url() {
    for (reaction, status, error, retry_ms) in [
        (Reaction::Status(410), "failed", "HTTP 410", 0),
        (Reaction::RetryAfter(429, "90".into()), "pending", "HTTP 429", 90 * SECOND_MS),
        (Reaction::Hang, "pending", "No answer in 10 s", 0),
        (Reaction::Unreachable, "pending", "The listener could not reach its receiver", 0),
    ] {
        let world = World::new(1);
        let listener = world.listen("laptop");
        world.on_callback(move |_| reaction.clone());
        let waiter = paid(&Shop::open(&world), 1);
        world.advance(10 * SECOND_MS);
        let callback = waiter.callback();
        assert_eq!([&callback["status"], &callback["lastError"]], [status, error]);
        assert!(retry_ms == 0 || callback["nextAttemptAt"] == date(START_MS + retry_ms));
        assert_eq!(listener.close_code(), None);
    }
}

#[test]
fn a_listener_that_has_stopped_pinging_or_been_replaced_costs_no_attempt() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let asleep = world.listen("laptop");
    asleep.vanish();
    world.advance(MINUTE_MS);
    let waiter = paid(&shop, 1);
    assert_eq!((&waiter.callback()["attempts"], asleep.close_code()), (&json!(0), Some(4_408)));

    let named = |id| world.connect(&format!("{LISTEN}?listener={id}"), API_KEY);
    let [old, other, new] = ["a", "b", "a"].map(named);
    assert_eq!([&old, &other, &new].map(Wire::close_code), [Some(4_409), None, None]);
}

#[test]
fn only_the_listener_that_has_a_call_can_answer_it() {
    let world = World::new(1);
    let holder = world.listen("laptop");
    world.on_callback(|_| Reaction::Hang);
    let waiter = paid(&Shop::open(&world), 1);
    let answer = json!({ "type": "answer", "id": holder.messages("call")[0]["id"], "status": 200 });
    let other = world.listen("laptop");
    other.say(answer.to_string());
    other.say(json!({ "type": "from a later release" }).to_string());
    world.advance(0);
    assert_eq!((&waiter.callback()["status"], other.close_code()), (&json!("pending"), None));
    holder.say(answer.to_string());
    other.say("[".into());
    world.advance(0);
    assert_eq!(
        (&waiter.callback()["status"], other.close_code()),
        (&json!("accepted"), Some(4_400))
    );
}

#[test]
fn a_relay_takes_only_so_many_listeners() {
    let world = World::new(1);
    let all: Vec<_> = (0..CONNECTIONS).map(|_| world.listen("laptop")).collect();
    assert_eq!(world.listen("laptop").close_code(), Some(4_429));
    all[0].kill();
    assert_eq!(world.listen("laptop").messages("ready").len(), 1);
}
