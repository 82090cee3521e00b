import { base64 } from "../signing.mjs";
import { dotted, inMs, mac, stamped, stripeStyle } from "../styles.mjs";

export const commerce = {
  aftership: mac("aftership-hmac-sha256", "", base64),
  lob: stamped("lob-signature", "lob-signature-timestamp", inMs, dotted),
  shippo: stripeStyle("shippo-auth-signature"),
  shopify: { ...mac("x-shopify-hmac-sha256", "", base64), refused: 401 },
  woocommerce: mac("x-wc-webhook-signature", "", base64),
};
