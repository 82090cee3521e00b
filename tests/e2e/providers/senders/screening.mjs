import { hex, textSecret } from "../signing.mjs";
import { dotted, mac } from "../styles.mjs";

export const screening = {
  checkr: mac("x-checkr-signature"),
  didit: mac("x-signature"),
  middesk: mac("x-middesk-signature-256"),
  onfido: mac("x-sha2-signature"),
  persona: {
    credentials: () => textSecret("wbhsec_"),
    timed: true,
    sign({ key, body, seconds }) {
      const pair = (secret) => `t=${seconds},v1=${dotted(secret, seconds, body)}`;
      return { "persona-signature": `${pair(key)} ${pair("the next secret")}` };
    },
  },
  veriff: {
    sign: ({ key, body }) => ({ "x-hmac-signature": hex(key, body), "x-auth-client": "api-key" }),
  },
};
