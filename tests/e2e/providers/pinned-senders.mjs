// Senders whose keys sign for all their customers. Besides what senders.mjs lists, each has:
//
//   options               the source's, which name our account
//   account, theirs       ours and another customer's, which a message carries as `account`
//   refusal               the reason that the other customer is given, if not `wrong_account`
//   published(key)        what the provider serves, by URL
//   admits(request)       whether it serves that to this request. By default, to any
//   verify(request, key)  the provider's own package, which throws unless `key` signed the request

import { createPublicKey, generateKeyPairSync, sign, X509Certificate } from "node:crypto";
import https from "node:https";
import { Readable } from "node:stream";
import { mock } from "node:test";
import { promisify } from "node:util";
import { crc32 } from "node:zlib";
import { SignedDataVerifier as Apple } from "@apple/app-store-server-library";
import { OAuth2Client as Google } from "google-auth-library";
import SnsValidator from "sns-validator";
import { pemKey, sha256 } from "./signing.mjs";
import { certificate, jwk, jwt, spki } from "./tokens.mjs";

const json = JSON.stringify;
const signed = (key, text, hash = "sha256") =>
  sign(hash, Buffer.from(text), key).toString("base64");
const pem = (der) => new X509Certificate(der).toString();
const curve = (namedCurve) => generateKeyPairSync("ec", { namedCurve }).privateKey;

// RSA keys are slow to make, so two take turns. A sender's own is never the one that comes next.
const RSA_KEYS = [0, 1].map(() => generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey);
function rsaKeys(secretOf = () => undefined) {
  let turn = 0;
  return () => {
    const key = RSA_KEYS[turn++ % 2];
    return { key, secret: secretOf(key) };
  };
}

const AUTHORITY = { name: "Authority", key: curve("P-384") };
const certificateOf = (key) => pem(certificate(AUTHORITY, { name: "Signer", key }));

const API_SECRET = "the-key-to-the-providers-api";
const VERIFY_TOKEN = "our-own-verify-token";
const byUrlToken = {
  options: { verifyToken: VERIFY_TOKEN },
  account: VERIFY_TOKEN,
  theirs: "another-verify-token",
  refusal: "verify_token_mismatch",
  query: ({ account }) => `?token=${account}`,
};

const TOPIC = "arn:aws:sns:eu-west-1:111111111111:orders";
export const SNS = "https://sns.eu-west-1.amazonaws.com";
const SNS_CERTIFICATE = `${SNS}/SimpleNotificationService-9c6465fa7f48f5cacd23014631ec1136.pem`;

/** `fields` adds to a notification, or makes it another type of message. */
export const sns = (SignatureVersion, fields) => ({
  options: { topicArn: TOPIC },
  account: TOPIC,
  theirs: TOPIC.replace("1111", "2222"),
  credentials: rsaKeys(),
  timed: true,
  published: (key) => ({ [SNS_CERTIFICATE]: certificateOf(key) }),
  body({ key, id, date, event, account }) {
    const message = {
      Message: json(event),
      MessageId: id,
      Timestamp: date.toISOString(),
      TopicArn: account,
      Type: "Notification",
      ...fields,
    };
    const names = Object.keys(message)
      .filter((name) => message[name] !== null)
      .sort();
    const text = names.map((name) => `${name}\n${message[name]}\n`).join("");
    const Signature = signed(key, text, SignatureVersion === "1" ? "sha1" : "sha256");
    const UnsubscribeURL = `${SNS}/?Action=Unsubscribe`;
    return json({
      ...message,
      ...event,
      SignatureVersion,
      Signature,
      SigningCertURL: SNS_CERTIFICATE,
      UnsubscribeURL,
    });
  },
  sign: () => ({ "content-type": "text/plain; charset=UTF-8" }),
  async verify({ body }, key) {
    const answer = Object.assign(Readable.from([certificateOf(key)]), { statusCode: 200 });
    const get = mock.method(https, "get", (_, respond) => respond(answer) ?? answer);
    // It keeps certificates by URL for good, and the URL is not signed.
    const SigningCertURL = `${SNS}/${sha256(spki(key))}.pem`;
    const validator = new SnsValidator();
    const validating = promisify(validator.validate).call(validator, {
      ...JSON.parse(body),
      SigningCertURL,
    });
    get.mock.restore();
    await validating;
  },
});

function appleChain() {
  const [root, authority] = ["Root", "Relations"].map((name) => ({ name, key: curve("P-384") }));
  const signer = { name: "Receipts", key: curve("P-256") };
  const chain = [
    certificate(authority, signer, { extension: "1.2.840.113635.100.6.11.1" }),
    certificate(root, authority, { isAuthority: true, extension: "1.2.840.113635.100.6.2.1" }),
    certificate(root, root, { isAuthority: true }),
  ];
  return { secret: pem(chain[2]), key: { signer: signer.key, chain } };
}

const PUSHER = "push@shop.iam.gserviceaccount.com";
const PAYPAL_CERTIFICATE = "https://api.paypal.com/v1/notifications/certs/CERT-360caa42-fca2a594";

export const pinnedSenders = {
  "amazon-sns": sns("1", { Subject: null }),
  "app-store": {
    options: { bundleId: "com.example.shop" },
    account: "com.example.shop",
    theirs: "com.example.other",
    credentials: appleChain,
    timed: true,
    body({ key, id, ms, event, account }) {
      const token = (claims) =>
        jwt(
          key.signer,
          { ...claims, signedDate: ms },
          { x5c: key.chain.map((it) => it.toString("base64")) },
        );
      const data = {
        bundleId: account,
        appAppleId: 1,
        environment: "Production",
        signedTransactionInfo: token(event),
      };
      return json({
        signedPayload: token({
          ...event,
          notificationType: "DID_RENEW",
          notificationUUID: id,
          data,
        }),
      });
    },
    sign: () => ({}),
    alter: (body) => body.replace(".eyJ", ".eyK"),
    verify: ({ body }, key) =>
      new Apple(
        [key.chain[2]],
        false,
        "Production",
        "com.example.shop",
        1,
      ).verifyAndDecodeNotification(JSON.parse(body).signedPayload),
  },
  circle: {
    ...byUrlToken,
    credentials: () => ({ secret: API_SECRET, key: curve("P-256") }),
    published: (key) => ({
      "https://api.circle.com/v2/notifications/publicKey/k-1": json({
        data: { id: "k-1", algorithm: "ECDSA_SHA_256", publicKey: spki(key).toString("base64") },
      }),
    }),
    admits: ({ method, headers }) =>
      method === "GET" && headers.authorization === `Bearer ${API_SECRET}`,
    sign: ({ key, body }) => ({
      "x-circle-key-id": "k-1",
      "x-circle-signature": signed(key, body),
    }),
  },
  "google-pubsub": {
    options: { serviceAccount: PUSHER.toUpperCase() },
    account: PUSHER,
    theirs: PUSHER.replace("shop", "other"),
    credentials: rsaKeys(),
    timed: true,
    published: (key) => ({
      "https://www.googleapis.com/oauth2/v3/certs": json({ keys: [jwk(key, "k-1")] }),
    }),
    body: ({ id, event }) =>
      json({
        ...event,
        message: { messageId: id, data: Buffer.from(json(event)).toString("base64") },
      }),
    sign({ key, url, seconds, account }) {
      const claims = {
        iss: "https://accounts.google.com",
        aud: url,
        email: account,
        email_verified: true,
      };
      return {
        authorization: `Bearer ${jwt(key, { ...claims, iat: seconds, exp: seconds + 3600 }, { kid: "k-1" })}`,
      };
    },
    alter: false,
    verify({ url, headers }, key) {
      const google = new Google();
      google.getFederatedSignonCertsAsync = async () => ({ certs: { "k-1": certificateOf(key) } });
      return google.verifyIdToken({ idToken: headers.authorization.split(" ")[1], audience: url });
    },
  },
  paypal: {
    options: { webhookId: "1JE4291016473214C" },
    account: "1JE4291016473214C",
    theirs: "9XL90610J3647323C",
    refusal: "signature_mismatch",
    credentials: rsaKeys(),
    timed: true,
    published: (key) => ({
      [PAYPAL_CERTIFICATE]: certificateOf(key) + certificateOf(AUTHORITY.key),
    }),
    sign({ key, id, date, body, account }) {
      const time = date.toISOString().replace(/\.\d+/, "");
      return {
        "paypal-transmission-id": id,
        "paypal-transmission-time": time,
        "paypal-transmission-sig": signed(key, [id, time, account, crc32(body)].join("|")),
        "paypal-cert-url": PAYPAL_CERTIFICATE,
        "paypal-auth-algo": "SHA256withRSA",
      };
    },
  },
  plaid: {
    ...byUrlToken,
    options: { ...byUrlToken.options, clientId: "client-1" },
    credentials: () => ({ secret: API_SECRET, key: curve("P-256") }),
    timed: true,
    published: (key) => ({
      "https://production.plaid.com/webhook_verification_key/get": json({
        key: { ...jwk(key, "k-1"), expired_at: null },
      }),
    }),
    admits: ({ method, body }) =>
      method === "POST" && body.secret === API_SECRET && body.key_id === "k-1",
    sign: ({ key, body, seconds }) => ({
      "plaid-verification": jwt(
        key,
        { iat: seconds, request_body_sha256: sha256(body) },
        { kid: "k-1" },
      ),
    }),
  },
  shipengine: {
    ...byUrlToken,
    credentials: rsaKeys(),
    timed: true,
    published: (key) => ({ "https://api.shipengine.com/jwks": json({ keys: [jwk(key, "k-1")] }) }),
    sign: ({ key, body, date }) => ({
      "x-shipengine-timestamp": date.toISOString(),
      "x-shipengine-rsa-sha256-key-id": "k-1",
      "x-shipengine-rsa-sha256-signature": signed(key, `${date.toISOString()}.${body}`),
    }),
  },
  wise: {
    options: { subscriptionId: "s-1, s-2" },
    account: "s-2",
    theirs: "s-3",
    credentials: rsaKeys((key) => pemKey(createPublicKey(key))),
    body: ({ event, account }) => json({ ...event, subscription_id: account }),
    sign: ({ key, body }) => ({ "x-signature-sha256": signed(key, body) }),
  },
};
