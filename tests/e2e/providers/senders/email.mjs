import { sign } from "node:crypto";
import { hex, keyPair, spkiKey } from "../signing.mjs";
import { basic, standard, svix, withTime } from "../styles.mjs";

export const email = {
  loops: standard,
  mailgun: {
    ...withTime(({ key, id, seconds }) => ({
      signature: { timestamp: `${seconds}`, token: id, signature: hex(key, seconds + id) },
    })),
    sign: () => ({}),
    alter: (body) => body.replace('"token":"', '"token":"0'),
  },
  postmark: basic,
  resend: svix,
  sendgrid: {
    credentials: () => keyPair(spkiKey, "ec", { namedCurve: "P-256" }),
    timed: true,
    body: ({ event }) => `${JSON.stringify([event])}\r\n`,
    sign: ({ key, body, seconds }) => ({
      "x-twilio-email-event-webhook-timestamp": seconds,
      "x-twilio-email-event-webhook-signature": sign("sha256", seconds + body, key).toString(
        "base64",
      ),
    }),
  },
};
