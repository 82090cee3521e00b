import Stripe from "stripe";
import { base64, encodedSecret, hex, standardSecret, textSecret } from "../signing.mjs";
import { inEvents, inMs, mac, sha512, stamped, token } from "../styles.mjs";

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

export const payments = {
  adyen: {
    credentials: () => encodedSecret("hex"),
    body: ({ key, id, event }) =>
      JSON.stringify({ notificationItems: [adyenItem(key, id, event)] }),
    sign: () => ({}),
    alter: (body) => body.replace('"value":1130', '"value":1'),
    accepted: [200, "[accepted]"],
  },
  "authorize-net": mac("x-anet-signature", "sha512=", (key, body) =>
    sha512(key, body).toUpperCase(),
  ),
  btcpay: mac("btcpay-sig", "sha256="),
  cashfree: stamped("x-webhook-signature", "x-webhook-timestamp", inMs, (key, time, body) =>
    base64(key, time + body),
  ),
  "checkout-com": mac("cko-signature"),
  coinbase: {
    timed: true,
    sign({ key, body, seconds, id }) {
      const [v0, v1] = [`${seconds}.${body}`, `${seconds}.x-event-id.${id}.${body}`];
      return {
        "x-event-id": id,
        "x-webhook-signature": `t=${seconds},v0=${hex(key, v0)},h=x-event-id,v1=${hex(key, v1)}`,
      };
    },
  },
  flutterwave: mac("flutterwave-signature", "", base64),
  gocardless: { ...mac("webhook-signature"), ...inEvents, refused: 498 },
  // While a secret is being replaced the header comes twice, and so is joined by a comma.
  mollie: mac("x-mollie-signature", `sha256=${hex("old", "")}, sha256=`),
  paystack: {
    credentials: () => textSecret("whsec_"),
    timed: true,
    sign: ({ key, body, seconds }) => ({
      "paystack-signature": `t=${seconds},v1=whk_1:${hex(key, `${seconds}.${body}`, "sha512")}`,
    }),
  },
  razorpay: mac("x-razorpay-signature"),
  square: {
    sign: ({ key, body, url }) => ({ "x-square-hmacsha256-signature": base64(key, url + body) }),
  },
  stripe: {
    credentials: standardSecret,
    timed: true,
    sign: ({ key: secret, body: payload, seconds: timestamp }) => ({
      "stripe-signature": Stripe.webhooks.generateTestHeaderString({ payload, secret, timestamp }),
    }),
  },
  xendit: token((key) => ({ "x-callback-token": key })),
};
