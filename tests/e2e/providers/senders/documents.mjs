import { createHmac } from "node:crypto";
import { signWebhookPayload } from "@notionhq/client";
import { base64, encodedSecret, hex, standardSecret } from "../signing.mjs";
import { mac, SILENT, token } from "../styles.mjs";

export const documents = {
  airtable: {
    ...mac("x-airtable-content-mac", "hmac-sha256="),
    ...SILENT,
    credentials: () => encodedSecret("base64"),
  },
  box: {
    timed: true,
    sign({ key, body, date }) {
      const time = date.toISOString().replace(/\..+/, "+00:00");
      return {
        "box-delivery-timestamp": time,
        "box-signature-version": "1",
        "box-signature-algorithm": "HmacSHA256",
        "box-signature-primary": base64(key, body + time),
        "box-signature-secondary": base64("the other key", body + time),
      };
    },
  },
  documenso: token((key) => ({ "x-documenso-secret": key })),
  docuseal: {
    credentials: standardSecret,
    timed: true,
    sign: ({ key, body, seconds }) => ({
      "x-docuseal-signature": `${seconds}.${hex(key, `${seconds}.${body}`)}`,
    }),
  },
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
      const field = JSON.stringify({ ...event, event: { ...signed, event_hash } });
      return `--cut-here\r\nContent-Disposition: form-data; name="json"\r\n\r\n${field}\r\n--cut-here--\r\n`;
    },
    sign: () => ({ "content-type": "multipart/form-data; boundary=cut-here" }),
    alter: (body) => body.replace("_sent", "_signed"),
    accepted: [200, "Hello API Event Received"],
  },
  notion: {
    sign: async ({ key, body }) => ({
      "x-notion-signature": await signWebhookPayload({ body, verificationToken: key }),
    }),
  },
  sanity: {
    timed: true,
    sign({ key, body, ms }) {
      const signature = createHmac("sha256", key).update(`${ms}.${body}`).digest("base64url");
      return { "sanity-webhook-signature": `t=${ms},v1=${signature}` };
    },
  },
  signnow: mac("x-signnow-signature", "", base64),
  tally: mac("tally-signature", "", base64),
  typeform: mac("typeform-signature", "sha256=", base64),
  yousign: mac("x-yousign-signature-256", "sha256="),
};
