//! A callback follows one 307 or 308 within its receiver's origin, and no other redirect.

use super::shop::*;

/// The attempts at one callback, and its record, where every URL but `accepting` redirects.
fn redirected(status: u16, location: &str, accepting: &str) -> (Vec<Received>, Value) {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let (moved, accepting) = (Reaction::Moved(status, location.into()), accepting.to_owned());
    world.on_callback(move |got| match got.url == accepting {
        true => Reaction::Status(200),
        false => moved.clone(),
    });
    let waiter = shop.wait_for(1);
    shop.pay(1);
    world.advance(1);
    (world.received(), waiter.callback())
}

#[test]
fn the_same_signed_request_goes_to_the_new_path_in_the_same_attempt() {
    let new = "https://app.example.com/resume/";
    for (status, location) in
        [(308, "/resume/"), (307, "resume/#x"), (308, "https://APP.example.com:443/resume/")]
    {
        let (got, callback) = redirected(status, location, new);
        assert_eq!(Vec::from_iter(got.iter().map(|it| &it.url)), [APP, new]);
        assert_eq!((&got[0].headers, &got[0].text), (&got[1].headers, &got[1].text));
        assert_eq!((&callback["status"], &callback["attempts"]), (&json!("accepted"), &json!(1)));
    }
}

#[test]
fn another_origin_and_a_second_redirect_are_not_followed() {
    for (location, posts) in [
        ("https://www.app.example.com/resume", 1),
        ("//other.example.com/resume", 1),
        ("http://app.example.com/resume/", 1),
        ("https://app.example.com:8443/resume", 1),
        ("https://user@app.example.com/resume/", 1),
        ("https://[", 1),
        ("/again", 2),
    ] {
        let (got, callback) = redirected(308, location, "");
        assert_eq!((got.len(), &callback["status"]), (posts, &json!("pending")), "{location}");
        assert!(text(&callback["lastError"]).starts_with("HTTP 308: redirects"), "{callback}");
    }
}

#[test]
fn a_batch_keeps_within_its_fetches_and_the_rest_lose_no_attempt() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    let waiters = Vec::from_iter((0..400).map(|_| shop.wait_for(1)));
    world.on_callback(|got| match got.url == APP {
        true => Reaction::Moved(308, "/resume/".into()),
        false => Reaction::Status(200),
    });
    shop.pay(1);
    world.advance(5 * SECOND_MS);
    let mut batches = Vec::from_iter(world.received().iter().map(|it| it.handed_over));
    batches.sort_unstable();
    let most = batches.chunk_by(PartialEq::eq).map(<[_]>::len).max();
    assert_eq!(most, Some(hookwait::base::limits::FETCHES_PER_BATCH));
    for callback in waiters.iter().map(Waiter::callback) {
        assert_eq!((&callback["status"], &callback["attempts"]), (&json!("accepted"), &json!(1)));
    }
}
