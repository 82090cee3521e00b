// Every preset's sender: the provider's own library where we have it, and otherwise node:crypto.
// Nothing here is shared with the verifier.
//
//   sign(message)      the request's headers. A message is {key, body, url, id, ms, seconds, date}
//   body(message)      the body, from the message's `event`. By default, that event as JSON
//   query(message)     what the sender adds to the URL
//   credentials()      {secret, key}. By default, random text
//   timed              a time is signed
//   alter(body)        a change that the signature must notice, or false where none is signed
//   accepted, refused  the answers that the provider needs, if not the usual ones

import assert from "node:assert/strict";
import { createHmac, sign } from "node:crypto";
import { signWebhookPayload } from "@notionhq/client";
import { sign as signAsGitHub } from "@octokit/webhooks-methods";
import { WorkOS } from "@workos-inc/node";
import { verifyKey } from "discord-interactions";
import { validateWebhook } from "replicate";
import { symmetric as retell } from "retell-sdk/lib/webhook_auth";
import Stripe from "stripe";
import twilio from "twilio";
import {
  base64,
  encodedSecret,
  hex,
  keyPair,
  rawKey,
  sha256,
  spkiKey,
  standardSecret,
  textSecret,
} from "./signing.mjs";
import {
  inArray,
  inEvents,
  mac,
  sha1,
  slackStyle,
  standard,
  standardStyle,
  stripeStyle,
  svix,
  token,
  v1,
  withTime,
} from "./styles.mjs";

const FORM = "application/x-www-form-urlencoded";
const SILENT = { accepted: [200, ""] };
const json = JSON.stringify;

const discord = {
  credentials: () => keyPair((key) => rawKey(key).toString("hex")),
  timed: true,
  refused: 401,
  async sign({ key, body, seconds }) {
    const signature = sign(null, Buffer.from(seconds + body), key).toString("hex");
    assert.ok(await verifyKey(body, signature, `${seconds}`, rawKey(key).toString("hex")));
    return { "x-signature-ed25519": signature, "x-signature-timestamp": seconds };
  },
};

export function adyenItem(key, reference, fields) {
  const signed = `${reference}::Shop:order:1130:EUR:${fields?.eventCode ?? "AUTHORISATION"}:true`;
  const item = {
    pspReference: reference,
    merchantAccountCode: "Shop",
    merchantReference: "order",
    amount: { value: 1130, currency: "EUR" },
    eventCode: "AUTHORISATION",
    success: "true",
    additionalData: { hmacSignature: base64(key, signed) },
  };
  return { NotificationRequestItem: { ...item, ...fields } };
}

export function signAsFal({ key, body, id, seconds }, user = "user-1") {
  const signed = Buffer.from([id, user, seconds, sha256(body)].join("\n"));
  return {
    "x-fal-webhook-request-id": id,
    "x-fal-webhook-user-id": user,
    "x-fal-webhook-timestamp": seconds,
    "x-fal-webhook-signature": sign(null, signed, key).toString("hex"),
  };
}

export const senders = {
  adyen: {
    credentials: () => encodedSecret("hex"),
    body: ({ key, id, event }) => json({ notificationItems: [adyenItem(key, id, event)] }),
    sign: () => ({}),
    alter: (body) => body.replace('"value":1130', '"value":1'),
    accepted: [200, "[accepted]"],
  },
  airtable: {
    ...mac("x-airtable-content-mac", "hmac-sha256="),
    ...SILENT,
    credentials: () => encodedSecret("base64"),
  },
  assemblyai: token((key) => ({ "x-my-own-name": key })),
  attio: { ...mac("attio-signature"), ...inEvents },
  autumn: svix,
  brex: standardStyle("webhook", v1, () => encodedSecret("base64")),
  buildkite: stripeStyle("x-buildkite-signature", "signature", "timestamp"),
  "cal-com": mac("x-cal-signature-256"),
  calendly: stripeStyle("calendly-webhook-signature"),
  circleci: mac("circleci-signature", "v2=later,v1="),
  clerk: svix,
  composio: standardStyle("webhook", v1, textSecret),
  deepgram: token((key) => ({ authorization: `Basic ${btoa(`me:${key}`)}` })),
  discord: { ...discord, accepted: [204, ""] },
  "discord-interactions": { ...discord, accepted: [200, '{"type":5}'] },
  docusign: {
    sign: ({ key, body }) => ({
      "x-docusign-signature-1": base64("another of the account's keys", body),
      "x-docusign-signature-2": base64(key, body),
    }),
  },
  "dropbox-sign": {
    timed: true,
    body({ key, event, seconds }) {
      const signed = { event_time: `${seconds}`, event_type: "signature_request_sent" };
      const event_hash = hex(key, signed.event_time + signed.event_type);
      const field = json({ ...event, event: { ...signed, event_hash } });
      return `--b\r\nContent-Disposition: form-data; name="json"\r\n\r\n${field}\r\n--b--\r\n`;
    },
    sign: () => ({ "content-type": "multipart/form-data; boundary=b" }),
    alter: (body) => body.replace("_sent", "_signed"),
    accepted: [200, "Hello API Event Received"],
  },
  elevenlabs: stripeStyle("elevenlabs-signature", "v0"),
  fal: { timed: true, sign: signAsFal, credentials: () => keyPair(() => undefined) },
  firecrawl: mac("x-firecrawl-signature", "sha256="),
  github: {
    sign: async ({ key, body, id }) => ({
      "x-hub-signature-256": await signAsGitHub(key, body),
      "x-github-delivery": id,
    }),
  },
  gitlab: standard,
  gocardless: { ...mac("webhook-signature"), ...inEvents, refused: 498 },
  granola: standard,
  hookdeck: {
    sign: ({ key, body }) => ({
      "x-hookdeck-signature": base64("the next secret", body),
      "x-hookdeck-signature-2": base64(key, body),
    }),
  },
  hubspot: {
    ...inArray,
    timed: true,
    sign: ({ key, body, url, ms }) => ({
      "x-hubspot-signature-v3": base64(key, `POST${url}${body}${ms}`),
      "x-hubspot-request-timestamp": ms,
    }),
  },
  infisical: {
    ...withTime(({ ms }) => ({ timestamp: ms })),
    sign: ({ key, body, ms }) => ({ "x-infisical-signature": `t=${ms};${hex(key, body)}` }),
  },
  intercom: mac("x-hub-signature", "sha1=", sha1),
  jira: mac("x-hub-signature", "sha256="),
  langfuse: { ...stripeStyle("x-langfuse-signature"), credentials: () => textSecret("lf-whsec_") },
  "lemon-squeezy": mac("x-signature"),
  linear: { ...mac("linear-signature"), ...withTime(({ ms }) => ({ webhookTimestamp: ms })) },
  loops: standard,
  mailgun: {
    ...withTime(({ key, id, seconds }) => ({
      signature: { timestamp: `${seconds}`, token: id, signature: hex(key, seconds + id) },
    })),
    sign: () => ({}),
    alter: (body) => body.replace('"token":"', '"token":"0'),
  },
  metronome: {
    timed: true,
    sign: ({ key, body, date }) => ({
      "x-metronome-date": date.toUTCString(),
      "metronome-webhook-signature": hex(key, `${date.toUTCString()}\n${body}`),
    }),
  },
  mux: stripeStyle("mux-signature"),
  netlify: {
    sign({ key, body }) {
      const parts = [{ alg: "HS256" }, { iss: "netlify", sha256: sha256(body) }];
      const signed = parts.map((part) => Buffer.from(json(part)).toString("base64url")).join(".");
      const signature = createHmac("sha256", key).update(signed).digest("base64url");
      return { "x-webhook-signature": `${signed}.${signature}` };
    },
  },
  notion: {
    sign: async ({ key, body }) => ({
      "x-notion-signature": await signWebhookPayload({ body, verificationToken: key }),
    }),
  },
  openai: standard,
  paddle: {
    timed: true,
    sign: ({ key, body, seconds }) => ({
      "paddle-signature": `ts=${seconds};h1=${hex(key, `${seconds}:${body}`)};h1=${hex("old", "")}`,
    }),
  },
  pagerduty: mac("x-pagerduty-signature", `v1=${hex("old", "")},v1=`),
  paystack: {
    credentials: () => textSecret("whsec_"),
    timed: true,
    sign: ({ key, body, seconds }) => ({
      "paystack-signature": `t=${seconds},v1=whk_1:${hex(key, `${seconds}.${body}`, "sha512")}`,
    }),
  },
  plain: {
    ...mac("plain-request-signature"),
    ...withTime(({ date }) => ({ webhookMetadata: { webhookDeliveryAttemptTimestamp: date } })),
  },
  planetscale: mac("x-planetscale-signature"),
  razorpay: mac("x-razorpay-signature"),
  "recall-ai": standard,
  replicate: {
    ...standard,
    async sign(message) {
      const { id, body, seconds, key: secret } = message;
      const headers = standard.sign(message);
      const signature = headers["webhook-signature"];
      assert.ok(await validateWebhook({ id, timestamp: `${seconds}`, signature, body, secret }));
      return headers;
    },
  },
  resend: svix,
  retell: {
    timed: true,
    sign: async ({ key, body, ms }) => ({ "x-retell-signature": await retell.sign(body, key, ms) }),
  },
  sendgrid: {
    credentials: () => keyPair(spkiKey, "ec", { namedCurve: "P-256" }),
    timed: true,
    body: ({ event }) => `${json([event])}\r\n`,
    sign: ({ key, body, seconds }) => ({
      "x-twilio-email-event-webhook-timestamp": seconds,
      "x-twilio-email-event-webhook-signature": sign("sha256", seconds + body, key).toString(
        "base64",
      ),
    }),
  },
  sentry: mac("sentry-hook-signature"),
  shopify: { ...mac("x-shopify-hmac-sha256", "", base64), refused: 401 },
  slack: { ...slackStyle("x-slack"), ...SILENT },
  square: {
    sign: ({ key, body, url }) => ({ "x-square-hmacsha256-signature": base64(key, url + body) }),
  },
  "standard-webhooks": standard,
  stripe: {
    credentials: standardSecret,
    timed: true,
    sign: ({ key: secret, body: payload, seconds: timestamp }) => ({
      "stripe-signature": Stripe.webhooks.generateTestHeaderString({ payload, secret, timestamp }),
    }),
  },
  supabase: { ...token((key) => ({ authorization: `Bearer ${key}` })), repeatsAreNew: true },
  svix,
  tailscale: { ...stripeStyle("tailscale-webhook-signature"), ...inArray },
  telegram: { ...token((key) => ({ "x-telegram-bot-api-secret-token": key })), ...SILENT },
  twilio: {
    body: ({ event }) => new URLSearchParams(event).toString(),
    sign({ key, body, url }) {
      const fields = Object.fromEntries(new URLSearchParams(body));
      const signature = twilio.getExpectedTwilioSignature(key, url, fields);
      return { "content-type": FORM, "x-twilio-signature": signature };
    },
    accepted: [200, "<Response/>"],
  },
  twitch: {
    timed: true,
    sign({ key, body, id, date }) {
      const time = date.toISOString().replace("Z", "456789Z");
      return {
        "twitch-eventsub-message-id": id,
        "twitch-eventsub-message-timestamp": time,
        "twitch-eventsub-message-signature": `sha256=${hex(key, id + time + body)}`,
      };
    },
  },
  typeform: mac("typeform-signature", "sha256=", base64),
  vapi: mac("x-vapi-signature"),
  vercel: mac("x-vercel-signature", "", sha1),
  whatsapp: mac("x-hub-signature-256", "sha256="),
  woocommerce: mac("x-wc-webhook-signature", "", base64),
  workos: {
    timed: true,
    async sign({ key, body, ms }) {
      const signature = await new WorkOS("unused").webhooks.computeSignature(ms, body, key);
      return { "workos-signature": `t=${ms}, v1=${signature}` };
    },
  },
  xero: { ...mac("x-xero-signature", "", base64), ...inEvents, ...SILENT, refused: 401 },
  zendesk: {
    // It looks like base64, and is used as text.
    credentials: () => textSecret("QUJD"),
    timed: true,
    sign({ key, body, date, id }) {
      const time = date.toISOString().replace(/\.\d+/, "");
      return {
        "x-zendesk-webhook-invocation-id": id,
        "x-zendesk-webhook-signature-timestamp": time,
        "x-zendesk-webhook-signature": base64(key, time + body),
      };
    },
  },
  zoom: slackStyle("x-zm"),
};
