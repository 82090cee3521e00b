// Senders with a shared secret that use tokens, the query, wrapped payloads or echoes. See
// senders.mjs for what a sender is.

import { createHash, createHmac, createSecretKey } from "node:crypto";
import EasyPost from "@easypost/api";
import { Receiver as QStash } from "@upstash/qstash";
import { verifySignature as verifyAsVonage } from "@vonage/jwt";
import braintree from "braintree";
import { v2 as cloudinary } from "cloudinary";
import { WebhookReceiver as LiveKit } from "livekit-server-sdk";
import { WebhookSignatureValidator as MercadoPago } from "mercadopago";
import MessageBird from "messagebird/lib/webhook-signature-jwt.js";
import { hex, sha256, textSecret } from "./signing.mjs";
import { inArray, inEvents, inQuery, mac, sha1, sha512, stripeStyle, token } from "./styles.mjs";
import { jwt } from "./tokens.mjs";

const json = JSON.stringify;
const hash = (text, encoding) => createHash("sha256").update(text).digest(encoding);

/** A token in one header, which lasts five minutes. */
const tokenIn = (header, claims, prefix = "") => ({
  timed: true,
  sign(message) {
    const { key, id, seconds } = message;
    const usual = { iat: seconds, nbf: seconds, exp: seconds + 300, jti: id };
    return { [header]: prefix + jwt(key, { ...usual, ...claims(message) }) };
  },
});

export function braintreeTesting(privateKey) {
  const environment = braintree.Environment.Sandbox;
  const config = { environment, merchantId: "m", publicKey: "public", privateKey };
  return new braintree.BraintreeGateway(config).webhookTesting;
}

const cloudinaryWith = (signature_algorithm) => ({
  timed: true,
  sign: ({ key, body, seconds }) => ({
    "x-cld-timestamp": seconds,
    "x-cld-signature": cloudinary.utils.webhook_signature(body, seconds, {
      api_secret: key,
      signature_algorithm,
    }),
  }),
});

const SALESFORCE_ACK =
  '<Envelope xmlns="http://schemas.xmlsoap.org/soap/envelope/"><Body>' +
  '<notificationsResponse xmlns="http://soap.sforce.com/2005/09/outbound"><Ack>true</Ack>' +
  "</notificationsResponse></Body></Envelope>";

export const proofSenders = {
  "adobe-sign": {
    ...inQuery("token"),
    body: ({ event, id }) => json({ ...event, webhookNotificationId: id }),
  },
  asana: { ...mac("x-hook-signature"), ...inEvents },
  "azure-event-grid": { ...inQuery("token"), ...inArray },
  boldsign: stripeStyle("x-boldsign-signature", "s0"),
  braintree: {
    body({ key, event }) {
      const bt_payload = `${Buffer.from(json(event)).toString("base64")}\n`;
      const bt_signature = braintreeTesting(key).sampleSignature(bt_payload);
      return `${new URLSearchParams({ bt_signature, bt_payload })}`;
    },
    sign: () => ({ "content-type": "application/x-www-form-urlencoded" }),
    alter: (body) => body.replace("bt_payload=e", "bt_payload=f"),
  },
  cloudinary: cloudinaryWith("sha1"),
  easypost: {
    credentials: () => textSecret("sécretﬁ"),
    ...mac("x-hmac-signature", "hmac-sha256-hex=", (key, body) => hex(key.normalize("NFKD"), body)),
  },
  livekit: tokenIn("authorization", ({ body }) => ({ iss: "key", sha256: hash(body, "base64") })),
  "mercado-pago": {
    body: ({ event }) => json({ ...event, data: { id: "123456" } }),
    query: () => "?data.id=123456&type=payment",
    sign: ({ key, id, ms }) => ({
      "x-request-id": id,
      "x-signature": `ts=${ms},v1=${hex(key, `id:123456;request-id:${id};ts:${ms};`)}`,
    }),
    alter: (body) => body.replace('"123456"', '"7"'),
  },
  messagebird: tokenIn("messagebird-signature-jwt", ({ url, body }) => ({
    iss: "MessageBird",
    url_hash: sha256(url),
    payload_hash: sha256(body),
  })),
  "microsoft-graph": {
    ...token(() => ({})),
    body: ({ key, event }) => json({ value: [{ ...event, clientState: key }] }),
    repeatsAreNew: true,
  },
  monday: {
    ...tokenIn("authorization", () => ({ accountId: 1 })),
    body: ({ event, id }) => json({ ...event, event: { triggerUuid: id } }),
    alter: false,
  },
  nylas: mac("x-nylas-signature"),
  okta: {
    ...token((key) => ({ authorization: key })),
    body: ({ event, id }) => json({ data: { events: [{ ...event, uuid: id }] } }),
  },
  pandadoc: {
    ...inArray,
    query: ({ key, body }) => `?signature=${hex(key, body)}`,
    sign: () => ({}),
  },
  qstash: {
    timed: true,
    sign: (message) => ({
      "upstash-message-id": message.id,
      ...tokenIn("upstash-signature", ({ url, body }) => ({
        iss: "Upstash",
        sub: url,
        body: `${hash(body, "base64url")}=`,
      })).sign(message),
    }),
  },
  salesforce: { ...inQuery("token"), accepted: [200, SALESFORCE_ACK] },
  sumsub: mac("x-payload-digest"),
  trello: {
    sign: ({ key, body, url }) => ({
      "x-trello-webhook": createHmac("sha1", key).update(body).update(url).digest("base64"),
    }),
  },
  vonage: {
    ...tokenIn(
      "authorization",
      ({ body }) => ({ exp: undefined, nbf: undefined, payload_hash: sha256(body) }),
      "Bearer ",
    ),
    refused: 503,
  },
};

/** As in other-senders.mjs. */
export const otherProofSenders = [
  ["boldsign, under its earlier key", "boldsign", stripeStyle("x-boldsign-signature", "s1")],
  ["cloudinary, with SHA-256", "cloudinary", cloudinaryWith("sha256")],
  ["sumsub, with SHA-1", "sumsub", mac("x-payload-digest", "", sha1)],
  ["sumsub, with SHA-512", "sumsub", mac("x-payload-digest", "", sha512)],
];

/** As in verifiers.mjs. */
export const proofVerifiers = {
  easypost: ({ secret, headers, body }) =>
    new EasyPost("unused").Utils.validateWebhook(Buffer.from(body), headers, secret),
  livekit: ({ secret, headers, body }) =>
    new LiveKit("key", secret).receive(body, headers.authorization),
  "mercado-pago": ({ secret, url, headers }) =>
    MercadoPago.validate({
      secret,
      xSignature: headers["x-signature"],
      xRequestId: headers["x-request-id"],
      dataId: new URL(url).searchParams.get("data.id"),
    }),
  messagebird: ({ secret, url, headers, body }) =>
    MessageBird.verify(
      url,
      body,
      headers[MessageBird.SIGNATURE_HEADER_NAME],
      createSecretKey(secret, "utf8"),
    ),
  qstash: ({ secret, url, headers, body }) =>
    new QStash({ currentSigningKey: secret, nextSigningKey: secret, devMode: false }).verify({
      signature: headers["upstash-signature"],
      url,
      body,
    }),
  vonage: ({ secret, headers }) => verifyAsVonage(headers.authorization.split(" ")[1], secret),
};
