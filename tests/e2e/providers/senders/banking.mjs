import { encodedSecret, hex, textSecret } from "../signing.mjs";
import { inMs, mac, stamped, standard, standardStyle, stripeStyle, v1 } from "../styles.mjs";

export const banking = {
  airwallex: stamped("x-signature", "x-timestamp", inMs, (key, time, body) =>
    hex(key, time + body),
  ),
  brex: standardStyle("webhook", v1, () => encodedSecret("base64")),
  column: mac("column-signature"),
  dwolla: mac("x-request-signature-sha-256"),
  increase: standardStyle("webhook", v1, textSecret),
  lithic: standard,
  mercury: stripeStyle("mercury-signature"),
  "modern-treasury": mac("x-signature"),
  revolut: stamped(
    "revolut-signature",
    "revolut-request-timestamp",
    inMs,
    (key, time, body) => `v1=${hex("old", "")},v1=${hex(key, `v1.${time}.${body}`)}`,
  ),
};
