//! A slip in pasting a secret is refused, and leaves the working secret in place.

use super::shop::*;

fn put(world: &World, id: &str, source: &str, secret: &str) -> Reply {
    world.api("PUT", &format!("/endpoints/{id}"), json!({ "source": source, "secret": secret }))
}

#[test]
fn a_slip_replaces_no_secret_and_is_named_without_being_repeated() {
    let world = World::new(1);
    let shop = Shop::open(&world);
    for (secret, cause) in [
        ("sk_live_Zq9", "an API key"),
        ("rk_test_Zq9", "an API key"),
        ("pk_live_Zq9", "an API key"),
        ("we_1Zq9", "the id of a webhook"),
        ("https://hooks.example.com/Zq9", "a URL"),
        ("\"whsec_Zq9\"", "quotes"),
        ("'whsec_Zq9',", "quotes"),
        ("“whsec_Zq9”", "quotes"),
        ("whsec_Zq9\"", "quotes"),
        ("NAME=whsec_Zq9", "a name"),
        ("export STRIPE_WEBHOOK_SECRET=\"whsec_Zq9\"", "a name"),
        ("secret: whsec_Zq9", "a name"),
        ("${STRIPE_SECRET}", "a variable"),
        ("whsec_••••Zq9", "hidden"),
        ("whsec_...", "hidden"),
        ("whsec_Zq9 (^C to quit)", "a space"),
        ("whsec_Zq9\u{200b}", "a hidden character"),
    ] {
        for refused in [shop.set_secret(secret), put(&world, "new", "stripe", secret)] {
            refused.assert_refused(400, "invalid_request");
            let error = text(&refused.body["error"]);
            assert!(error.contains(cause) && !error.contains("Zq9"), "{secret}: {error}");
        }
    }
    shop.pay(1);
    assert_eq!(each(&world.get("/endpoints").ok()["data"], "declaredId"), ["shop"]);
}

#[test]
fn every_kind_of_source_refuses_what_came_with_the_secret() {
    let world = World::new(1);
    for (source, secret, cause) in [
        ("github", "\"chosen\"", "quotes"),
        ("github", "GITHUB_WEBHOOK_SECRET=chosen", "a name"),
        ("svix", "SVIX_SECRET=whsec_c2VjcmV0cw==", "a name"),
        ("clerk", "'whsec_c2VjcmV0cw=='", "quotes"),
        ("adyen", "hmac_key=ABCD", "a name"),
        ("slack", "xoxb-1-2-abc", "an API key"),
        ("shopify", "shpat_abc", "an API key"),
        ("openai", "sk-abc", "an API key"),
        ("paddle", "pdl_live_apikey_abc", "an API key"),
    ] {
        let refused = put(&world, source, source, secret);
        assert!(
            refused.status == 400 && refused.text.contains(cause),
            "{secret}: {}",
            refused.text
        );
    }
}

#[test]
fn secrets_that_only_resemble_a_slip_are_taken() {
    let world = World::new(1);
    for (n, (source, secret)) in [
        ("paystack", "sk_live_abc"),
        ("github", "sk_live_chosen"),
        ("github", "It's a Secret to Everybody"),
        ("github", "$x7=Qp\"9"),
        ("airtable", "ABCDEFG="),
        ("svix", "v1,whsec_c2VjcmV0cw=="),
        ("langfuse", "lf-whsec_abc"),
        ("paddle", "pdl_ntfset_01_abc"),
    ]
    .into_iter()
    .enumerate()
    {
        put(&world, &format!("e{n}"), source, secret).ok();
    }
}

#[test]
fn a_secret_too_many_is_refused_in_plain_words() {
    let world = World::new(1);
    Shop::open(&world);
    let overlap = |n: i32| {
        let body = json!({ "secret": format!("whsec_{n}"), "previousSecretTtlSeconds": 3_600 });
        world.api("PUT", "/endpoints/shop/secret", body)
    };
    (1..=4).for_each(|n| drop(overlap(n).ok()));
    assert_eq!(world.get("/endpoints/shop").ok()["previousSecrets"], 4);
    assert_eq!(
        overlap(5).body["error"],
        "This endpoint already accepts 5 secrets, which is the most that it can. Have the earlier \
         ones stop at once, or wait until 1 January 2030 at 01:00 UTC, when one of them expires."
    );
}
