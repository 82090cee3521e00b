// Providers' own packages, as their users call them on a webhook. Each function takes
// {secret, url, headers, body}, and gives false or throws if the request is not genuine.
// None of these calls uses the network.

import AdyenValidator from "@adyen/api-library/lib/src/utils/hmacValidator.js";
import Anthropic from "@anthropic-ai/sdk";
import { verifyWebhook as verifyAsClerk } from "@clerk/backend/webhooks";
import { EventCallbackHelper, EventCallbackRequest } from "@dropbox/sign";
import { verifyWebhookSignature as verifyAsHookdeck } from "@hookdeck/sdk/webhooks/helpers.js";
import { Signature as HubSpot } from "@hubspot/api-client/lib/src/utils/signature.js";
import { validateSignature as verifyAsLine } from "@line/bot-sdk";
import { LinearWebhookClient } from "@linear/sdk/webhooks";
import Metronome from "@metronome/sdk";
import Mux from "@mux/mux-node";
import { Nango } from "@nangohq/node";
import { WebhookEventVerifier as Onfido } from "@onfido/api";
import { Paddle } from "@paddle/paddle-node-sdk";
import { validateEvent as verifyAsPolar } from "@polar-sh/sdk/webhooks";
import { isValidSignature as verifyAsSanity } from "@sanity/webhook";
import { EventWebhook as SendGrid } from "@sendgrid/eventwebhook";
import { shopifyApi } from "@shopify/shopify-api";
import "@shopify/shopify-api/adapters/web-api";
import { isValidSlackRequest } from "@slack/bolt/dist/receivers/verify-request.js";
import { WebhooksManager as Box } from "box-node-sdk/managers";
import { Cashfree } from "cashfree-pg";
import { basicAuthValidator as chargebee } from "chargebee";
import { verifyWebhookSignature as verifyAsCreem } from "creem/webhooks";
import { verifyKey as verifyAsDiscord } from "discord-interactions";
import DodoPayments from "dodopayments";
import { Webhooks as Extend } from "extend-ai/wrapper/webhooks/Webhooks.js";
import { parse as parseAsGoCardless } from "gocardless-nodejs";
import Lithic from "lithic";
import ModernTreasury from "modern-treasury";
import OpenAI from "openai";
import Orb from "orb-billing";
import Razorpay from "razorpay";
import { validateWebhook as verifyAsReplicate } from "replicate";
import { Resend } from "resend";
import { WebhooksHelper as Square } from "square";
import { TelnyxWebhook } from "telnyx/lib/webhooks";
// Its entry point needs the rest of Sinch's SDK.
import { validateWebhookSignature as verifyAsSinch } from "./node_modules/@sinch/sdk-client/dist/utils/authorization.helper.js";
import { proofVerifiers } from "./proof-senders.mjs";

const apiKey = "unused";
const asRequest = ({ url, headers, body }) => new Request(url, { method: "POST", headers, body });

const discord = ({ secret, headers, body }) =>
  verifyAsDiscord(body, headers["x-signature-ed25519"], headers["x-signature-timestamp"], secret);

export const verifiers = {
  ...proofVerifiers,
  adyen({ secret, body }) {
    const [{ NotificationRequestItem: item }] = JSON.parse(body).notificationItems;
    return new AdyenValidator.default().validateHMAC(item, secret);
  },
  anthropic: ({ secret: key, headers, body }) =>
    new Anthropic({ apiKey }).beta.webhooks.unwrap(body, { headers, key }),
  box: ({ secret, headers, body }) => Box.validateMessage(body, headers, secret),
  // The constructor is left out, since it turns on error reporting.
  cashfree: ({ secret, headers, body }) =>
    Cashfree.prototype.PGVerifyWebhookSignature.call(
      { XClientSecret: secret },
      headers["x-webhook-signature"],
      body,
      headers["x-webhook-timestamp"],
    ),
  chargebee: ({ secret, headers }) => chargebee((_user, password) => password === secret)(headers),
  clerk: (request) => verifyAsClerk(asRequest(request), { signingSecret: request.secret }),
  creem: ({ secret, headers, body }) => verifyAsCreem(body, headers, secret),
  discord,
  "discord-interactions": discord,
  "dodo-payments": ({ secret: key, headers, body }) =>
    new DodoPayments({ bearerToken: apiKey }).webhooks.unwrap(body, { headers, key }),
  async "dropbox-sign"(request) {
    const event = JSON.parse((await asRequest(request).formData()).get("json"));
    return EventCallbackHelper.isValid(request.secret, EventCallbackRequest.init(event));
  },
  extend: ({ secret, headers, body }) => new Extend().verify(body, headers, secret),
  gocardless: ({ secret, headers, body }) =>
    parseAsGoCardless(body, secret, headers["webhook-signature"]),
  hookdeck: async ({ secret: signingSecret, headers, body: rawBody }) =>
    (await verifyAsHookdeck({ headers, rawBody, signingSecret })).isValidSignature,
  hubspot: ({ secret, url, headers, body }) =>
    HubSpot.isValid({
      signatureVersion: "v3",
      clientSecret: secret,
      url,
      requestBody: body,
      signature: headers["x-hubspot-signature-v3"],
      timestamp: Number(headers["x-hubspot-request-timestamp"]),
    }),
  line: ({ secret, headers, body }) => verifyAsLine(body, secret, headers["x-line-signature"]),
  linear: ({ secret, headers, body }) =>
    new LinearWebhookClient(secret).verify(Buffer.from(body), headers["linear-signature"]),
  lithic: ({ secret, headers, body }) =>
    new Lithic({ apiKey }).webhooks.verifySignature(body, headers, secret),
  metronome: ({ secret, headers, body }) =>
    new Metronome({ bearerToken: apiKey }).webhooks.verifySignature(body, headers, secret),
  "modern-treasury": ({ secret: key, headers, body }) =>
    new ModernTreasury({ apiKey, organizationID: "unused" }).webhooks.validateSignature(
      body,
      headers,
      { key },
    ),
  mux: ({ secret, headers, body }) =>
    new Mux({ tokenId: "unused", tokenSecret: apiKey }).webhooks.verifySignature(
      body,
      headers,
      secret,
    ),
  nango: ({ secret, headers, body }) =>
    new Nango({ secretKey: secret }).verifyIncomingWebhookRequest(body, headers),
  onfido: ({ secret, headers, body }) =>
    new Onfido(secret).readPayload(body, headers["x-sha2-signature"]),
  openai: ({ secret, headers, body }) =>
    new OpenAI({ apiKey }).webhooks.verifySignature(body, headers, secret),
  orb: ({ secret, headers, body }) =>
    new Orb({ apiKey }).webhooks.verifySignature(body, headers, secret),
  paddle: ({ secret, headers, body }) =>
    new Paddle(apiKey).webhooks.isSignatureValid(body, secret, headers["paddle-signature"]),
  polar({ secret, headers, body }) {
    try {
      return verifyAsPolar(body, headers, secret);
    } catch (error) {
      // It checks the signature, and only then finds that the event is not one of Polar's.
      return error.name === "SDKValidationError";
    }
  },
  razorpay: ({ secret, headers, body }) =>
    Razorpay.validateWebhookSignature(body, headers["x-razorpay-signature"], secret),
  replicate: (request) => verifyAsReplicate(asRequest(request), request.secret),
  resend: ({ secret, headers, body }) =>
    new Resend(apiKey).webhooks.verify({
      payload: body,
      webhookSecret: secret,
      headers: {
        id: headers["svix-id"],
        timestamp: headers["svix-timestamp"],
        signature: headers["svix-signature"],
      },
    }),
  sanity: ({ secret, headers, body }) =>
    verifyAsSanity(body, headers["sanity-webhook-signature"], secret),
  sendgrid({ secret, headers, body }) {
    const sendgrid = new SendGrid();
    return sendgrid.verifySignature(
      sendgrid.convertPublicKeyToECDSA(secret),
      body,
      headers["x-twilio-email-event-webhook-signature"],
      headers["x-twilio-email-event-webhook-timestamp"],
    );
  },
  async shopify(request) {
    const app = { apiKey, hostName: "example.com", apiVersion: "2026-01", logger: { level: 0 } };
    const { webhooks } = shopifyApi({ ...app, apiSecretKey: request.secret });
    const outcome = await webhooks.validate({
      rawBody: request.body,
      rawRequest: asRequest(request),
    });
    // It checks the signature, and only then looks for the topic and the shop.
    return outcome.valid || outcome.reason === "missing_headers";
  },
  sinch: ({ secret, headers, body }) => verifyAsSinch(secret, headers, body),
  slack: ({ secret: signingSecret, headers, body }) =>
    isValidSlackRequest({ signingSecret, body, headers }),
  square: ({ secret, url, headers, body }) =>
    Square.verifySignature({
      requestBody: body,
      signatureHeader: headers["x-square-hmacsha256-signature"],
      signatureKey: secret,
      notificationUrl: url,
    }),
  telnyx: ({ secret, headers, body }) => new TelnyxWebhook(secret).verify(body, headers),
};
