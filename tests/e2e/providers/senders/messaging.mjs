import { sign } from "node:crypto";
import twilio from "twilio";
import { base64, keyPair, rawKey } from "../signing.mjs";
import { inEvents, inSeconds, mac, SILENT, slackStyle, stamped, token } from "../styles.mjs";

const FORM = "application/x-www-form-urlencoded";

const discord = {
  credentials: () => keyPair((key) => rawKey(key).toString("hex")),
  timed: true,
  refused: 401,
  sign({ key, body, seconds }) {
    const signature = sign(null, Buffer.from(seconds + body), key).toString("hex");
    return { "x-signature-ed25519": signature, "x-signature-timestamp": seconds };
  },
};

export const messaging = {
  discord: { ...discord, accepted: [204, ""] },
  "discord-interactions": { ...discord, accepted: [200, '{"type":5}'] },
  line: { ...mac("x-line-signature", "", base64), ...inEvents },
  meta: mac("x-hub-signature-256", "sha256="),
  sinch: {
    timed: true,
    sign: ({ key, body, id, seconds }) => ({
      "x-sinch-webhook-signature-nonce": id,
      "x-sinch-webhook-signature-timestamp": seconds,
      "x-sinch-webhook-signature": base64(key, `${body}.${id}.${seconds}`),
    }),
  },
  slack: { ...slackStyle("x-slack"), ...SILENT },
  telegram: { ...token((key) => ({ "x-telegram-bot-api-secret-token": key })), ...SILENT },
  telnyx: {
    ...stamped("telnyx-signature-ed25519", "telnyx-timestamp", inSeconds, (key, time, body) =>
      sign(null, Buffer.from(`${time}|${body}`), key).toString("base64"),
    ),
    credentials: () => keyPair((key) => rawKey(key).toString("base64")),
  },
  twilio: {
    body: ({ event }) => new URLSearchParams(event).toString(),
    sign({ key, body, url }) {
      const fields = Object.fromEntries(new URLSearchParams(body));
      const signature = twilio.getExpectedTwilioSignature(key, url, fields);
      return { "content-type": FORM, "x-twilio-signature": signature };
    },
    accepted: [200, "<Response/>"],
  },
  whatsapp: mac("x-hub-signature-256", "sha256="),
};
