import { base64 } from "../signing.mjs";
import { mac, standard, svix } from "../styles.mjs";

export const generic = {
  hookdeck: {
    sign: ({ key, body }) => ({
      "x-hookdeck-signature": base64("the next secret", body),
      "x-hookdeck-signature-2": base64(key, body),
    }),
  },
  nango: { ...mac("x-nango-hmac-sha256"), repeatsAreNew: true },
  "standard-webhooks": standard,
  svix,
};
