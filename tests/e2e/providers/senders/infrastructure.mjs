import { createHmac } from "node:crypto";
import { base64, hex, sha256 } from "../signing.mjs";
import { mac, sha1, sha512, standard, token } from "../styles.mjs";

export const infrastructure = {
  "amazon-eventbridge": token((key) => ({ "x-my-api-key": key })),
  "hcp-terraform": mac("x-tfe-notification-signature", "", sha512),
  heroku: mac("heroku-webhook-hmac-sha256", "", base64),
  netlify: {
    sign({ key, body }) {
      const parts = [{ alg: "HS256" }, { iss: "netlify", sha256: sha256(body) }];
      const signed = parts
        .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
        .join(".");
      const signature = createHmac("sha256", key).update(signed).digest("base64url");
      return { "x-webhook-signature": `${signed}.${signature}` };
    },
  },
  pagerduty: mac("x-pagerduty-signature", `v1=${hex("old", "")},v1=`),
  planetscale: mac("x-planetscale-signature"),
  render: standard,
  sentry: mac("sentry-hook-signature"),
  supabase: { ...token((key) => ({ authorization: `Bearer ${key}` })), repeatsAreNew: true },
  vercel: mac("x-vercel-signature", "", sha1),
};
