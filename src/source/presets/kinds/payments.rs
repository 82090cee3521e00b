//! Taking payments.

use crate::source::presets::terms::*;

#[rustfmt::skip]
pub static PRESETS: &[Preset] = &[
    preset("adyen", Provider, Sdk, retried(30 * DAYS),
        "Customer Area > Developers > Webhooks: the webhook's HMAC key.",
        adyen),
    preset("authorize-net", Provider, ThirdParty, retried(9 * DAYS),
        "Account > Settings > API Credentials and Keys: the signature key.",
        || by(hmac("x-anet-signature").labelled("sha512").hash(Sha512))
            .id(event("notificationId"))),
    preset("braintree", Provider, Sdk, retried(DAYS),
        "Settings > API: the private key of any one of the account's API keys.",
        braintree),
    preset("btcpay", Either, Docs, retried(62 * MINUTES),
        "The store's Settings > Webhooks: the webhook's secret.",
        || by(hmac("btcpay-sig").labelled("sha256"))
            .id(first_in_event(&["originalDeliveryId", "deliveryId"]))),
    preset("cashfree", Provider, Sdk, UNKNOWN,
        "The API's client secret, or for a partner, the partner API key.",
        || by(hmac("x-webhook-signature").base64().over([Time, Body]).timed(header("x-webhook-timestamp"), Unix))),
    preset("checkout-com", Either, ThirdParty, retried(30 * HOURS),
        "Developers > Webhooks: the configuration's signature key, or its authorization header key.",
        || by(hmac("cko-signature")).or(token_in("authorization"))
            .id(event("id")).attempt_in("action_invocations")),
    pinned("circle", Provider, ThirdParty, UNKNOWN,
        "An API key, with which Circle's public key is fetched. Choose a `verifyToken`, and add it to the subscription's URL as `?token=`.",
        &[Setting::VerifyToken],
        |given| by(hmac("x-circle-signature").public(P256).base64())
            .keys_at(KeyPlace::ById { url: format!("https://api.circle.com/v2/notifications/publicKey/{KEY_ID}"), credentials: Credentials::Bearer },
                Some(header("x-circle-key-id")))
            .pin_url(given.text(Setting::VerifyToken))
            .id(event("notificationId"))),
    preset("coinbase", Provider, ThirdParty, UNKNOWN,
        "The secret returned once, when the Developer Platform subscription is created.",
        || by(stripe_style("x-webhook-signature").or_in("x-hook0-signature").labelled("v0"))
            .id(header("x-event-id"))
            .kind_in(&["x-event-type"])),
    preset("flutterwave", Integrator, ThirdParty, retried(90 * MINUTES),
        "You choose it, as the secret hash under Settings > Webhooks.",
        // Its docs show both a signature and the secret itself in the newer header.
        || by(hmac("flutterwave-signature").base64()).or(token_in("verif-hash")).or(token_in("flutterwave-signature"))
            .keyed(KeyFormat::HeaderText)
            .id(first_in_event(&["webhook_id", "id"])).id_recurs()),
    preset("gocardless", Either, Sdk, UNKNOWN,
        "Developers > Webhook endpoints: the endpoint's secret.",
        || by(hmac("webhook-signature"))
            .array_at("events")
            .id(event("id"))
            .refuses_with(498)),
    preset("mercado-pago", Provider, Sdk, UNKNOWN,
        "Your integrations > the application > Webhooks: the secret signature.",
        mercado_pago),
    preset("mollie", Either, Docs, retried(26 * HOURS),
        "Developers > Webhooks: the signing secret. For a payment's `webhookUrl`, you choose it, and end that URL with `?secret=<secret>`.",
        // A signed body can be the payment itself, and an unsigned one is only the payment's id.
        || by(hmac("x-mollie-signature").listed(",").labelled("sha256")).or(Token::Query("secret".into()))
            .id(event("id")).id_recurs().unsigned_requests_are_new()),
    pinned("paypal", Provider, Docs, retried(3 * DAYS),
        "None: PayPal publishes its certificates. Set `webhookId` to the id that the Developer Dashboard shows for the webhook.",
        &[Setting::WebhookId], paypal),
    preset("paystack", Provider, Docs, retried(3 * DAYS),
        "The webhook's `whsec_` signing secret, or for the older signature, the `sk_` secret key.",
        || by(stripe_style("paystack-signature").hash(Sha512))
            .or(hmac("x-paystack-signature").hash(Sha512))),
    preset("razorpay", Integrator, Sdk, retried(DAYS),
        "You choose it, under Account & Settings > Webhooks.",
        || by(hmac("x-razorpay-signature"))
            .id(header("x-razorpay-event-id"))),
    preset("square", Provider, Sdk, retried(DAYS),
        "Developer Console > Webhooks: the subscription's signature key.",
        || by(hmac("x-square-hmacsha256-signature").base64().over([Part::Url, Body]))
            .id(event("event_id"))),
    preset("stripe", Provider, Sdk, resigned(3 * DAYS),
        "Workbench > Webhooks: the endpoint's `whsec_` signing secret. `stripe listen` prints its own.",
        || by(stripe_style("stripe-signature"))
            .id(event("id"))),
    preset("xendit", Provider, ThirdParty, UNKNOWN,
        "Settings > Webhooks: the verification token.",
        || by(token_in("x-callback-token"))
            .keyed(KeyFormat::HeaderText)
            .id(header("webhook-id"))),
];

/// Payments' webhooks sign eight fields of each item. Platforms' sign the body, in a header.
fn adyen() -> Source {
    let fields = [
        "pspReference",
        "originalReference",
        "merchantAccountCode",
        "merchantReference",
        "amount.value",
        "amount.currency",
        "eventCode",
        "success",
    ]
    .map(event);
    let message = fields.clone().map(|field| vec![Part::Field(field)]).join(&text(":"));
    let signature = hmac_in_event(&["additionalData.hmacSignature"], message).base64();
    let items =
        List { path: Some("notificationItems".into()), wrapper: Some("NotificationRequestItem") };
    let source = by(Proof::EachElement(items.clone(), signature))
        .or(hmac("hmacsignature").base64())
        .keyed(decoded(Hex))
        .batched(Batch::List(items))
        .accepts_with(Response::text(200, "[accepted]"));
    fields.into_iter().fold(source, Source::id)
}

/// The signed payload ends in a line feed, which is often lost on its way.
fn braintree() -> Source {
    let over = |end| {
        hmac_in_event(&["bt_signature"], [Part::Field(event("bt_payload")), text(end)])
            .hash(Sha1)
            .listed("&")
    };
    by(over(""))
        .or(over("\n"))
        .keyed(KeyFormat::HashedText)
        .enveloped("bt_payload", Wrapping::Base64)
}

/// Its docs put the id in lower case, and its SDK signs it as it comes. They also disagree on the
/// time's unit, so that is not checked.
fn mercado_pago() -> Source {
    let signature = |in_lower_case| {
        let id = Framed { in_lower_case, ..framed("id:", query("data.id"), ";") };
        let others =
            [framed("request-id:", header("x-request-id"), ";"), framed("ts:", item("ts"), ";")];
        let message: Vec<_> = [id].into_iter().chain(others).map(Part::from).collect();
        hmac("x-signature").listed(",").labelled("v1").over(message)
    };
    let pins = vec![Pin::Repeats { field: event("data.id"), signed: query("data.id") }];
    Source { pins, ..by(signature(true)).or(signature(false)).id(event("id")) }
}

/// The webhook's id is signed but not sent, so another customer's signature does not match.
fn paypal(given: &Given) -> Source {
    let webhook = text(&format!("|{}|", given.text(Setting::WebhookId)));
    let signature = hmac("paypal-transmission-sig")
        .public(Rsa)
        .base64()
        .over([
            Part::Field(header("paypal-transmission-id")),
            text("|"),
            Time,
            webhook,
            Part::BodyCrc32,
        ])
        .timed(header("paypal-transmission-time"), Iso8601);
    let folder = |host| format!("https://{host}.paypal.com/v1/notifications/certs/");
    let folders = ["api", "api-m", "api.sandbox", "api-m.sandbox"].map(folder);
    by(signature)
        .keys_at(KeyPlace::Folders(folders.into()), Some(header("paypal-cert-url")))
        .id(event("id"))
}
