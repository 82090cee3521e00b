import { sign } from "node:crypto";
import { WebhookAsymmetricSigner } from "standardwebhooks";
import twilio from "twilio";
import { otherProofSenders } from "./proof-senders.mjs";
import { senders } from "./senders.mjs";
import { base64, encodedSecret, hex, keyPair, rawKey, textSecret } from "./signing.mjs";
import { basic, inQuery, mac, standard, standardStyle, token, v1 } from "./styles.mjs";

const json = JSON.stringify;

/** The other ways in which some presets' providers sign: a name, the source, and its sender. */
export const otherSenders = [
  ...otherProofSenders,
  [
    "adyen, for platforms",
    "adyen",
    { ...senders.adyen, body: undefined, alter: undefined, ...mac("hmacsignature", "", base64) },
  ],
  ["aftership, for returns", "aftership", mac("as-signature-hmac-sha256", "", base64)],
  ["aftership, for shipping", "aftership", mac("am-webhook-signature", "hmac-sha256=", base64)],
  ["amazon-eventbridge, by password", "amazon-eventbridge", basic],
  ["buildkite, by token", "buildkite", token((key) => ({ "x-buildkite-token": key }))],
  ["checkout-com, by token", "checkout-com", token((key) => ({ authorization: key }))],
  ["creem, by Standard Webhooks", "creem", standard],
  [
    "deepgram, by extra metadata",
    "deepgram",
    {
      ...token(() => ({})),
      body: ({ key, event }) => json({ ...event, metadata: { extra: { callback_secret: key } } }),
    },
  ],
  ["deepgram, by key identifier", "deepgram", token((key) => ({ "dg-token": key }))],
  ["docuseal, by token", "docuseal", token((key) => ({ "x-my-own-name": key }))],
  ["flutterwave, by token", "flutterwave", token((key) => ({ "verif-hash": key }))],
  ["gitlab, by token", "gitlab", token((key) => ({ "x-gitlab-token": key }))],
  ["hugging-face, by query", "hugging-face", { ...inQuery("secret"), repeatsAreNew: true }],
  [
    "mollie, by its classic form",
    "mollie",
    {
      ...inQuery("secret"),
      body: ({ event }) => `${new URLSearchParams(event)}`,
      sign: () => ({ "content-type": "application/x-www-form-urlencoded" }),
      repeatsAreNew: true,
    },
  ],
  ["openai, with a bare secret", "openai", standardStyle("webhook", v1, textSecret)],
  [
    "paystack, by its older signature",
    "paystack",
    mac("x-paystack-signature", "", (key, body) => hex(key, body, "sha512")),
  ],
  ["polar, with a secret that it decodes", "polar", standard],
  ["recurly, by password", "recurly", { ...basic, repeatsAreNew: true }],
  ["revenuecat, by token", "revenuecat", token((key) => ({ authorization: `Bearer ${key}` }))],
  ["sentry, from a UI component", "sentry", mac("sentry-app-signature")],
  ["shippo, by query", "shippo", inQuery("token")],
  [
    "shopify, with unprefixed headers",
    "shopify",
    { ...mac("shopify-hmac-sha256", "", base64), refused: 401 },
  ],
  ["svix, with the standard's headers", "svix", standard],
  [
    "standard-webhooks, by public key",
    "standard-webhooks",
    standardStyle(
      "webhook",
      ({ key, id, seconds, body }) =>
        `v1a,${sign(null, `${id}.${seconds}.${body}`, key).toString("base64")}`,
      () => keyPair((key) => `whpk_${rawKey(key).toString("base64")}`),
    ),
  ],
  [
    "standard-webhooks, by v2a",
    { preset: "standard-webhooks", endpointId: "ep_1" },
    standardStyle(
      "webhook",
      ({ key, id, date, body }) => key.sign("ep_1", id, date, body),
      () => {
        const key = new WebhookAsymmetricSigner(encodedSecret("base64", "whsk_").secret);
        return { secret: key.publicKey(), key };
      },
    ),
  ],
  [
    "twilio, with JSON and SHA-256",
    "twilio",
    {
      accepted: senders.twilio.accepted,
      query: ({ body }) => `?bodySHA256=${twilio.getExpectedBodyHash(body)}`,
      sign: ({ key, url }) => ({
        "x-twilio-signature": twilio.getExpectedTwilioSignature(key, url, {}, "HMAC_SHA256"),
        "x-twilio-webhooks-signature-settings": "key=k1,algorithm=HMAC_SHA256",
      }),
    },
  ],
  ["vapi, by a signature of the body alone", "vapi", mac("x-vapi-signature")],
  ["vapi, by token", "vapi", token((key) => ({ "x-vapi-secret": key }))],
];
