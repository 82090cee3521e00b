import { WorkOS } from "@workos-inc/node";
import { hex } from "../signing.mjs";
import { inArray, stripeStyle, svix, withTime } from "../styles.mjs";

export const identity = {
  clerk: svix,
  infisical: {
    ...withTime(({ ms }) => ({ timestamp: ms })),
    sign: ({ key, body, ms }) => ({ "x-infisical-signature": `t=${ms};${hex(key, body)}` }),
  },
  tailscale: { ...stripeStyle("tailscale-webhook-signature"), ...inArray },
  workos: {
    timed: true,
    async sign({ key, body, ms }) {
      const signature = await new WorkOS("unused").webhooks.computeSignature(ms, body, key);
      return { "workos-signature": `t=${ms}, v1=${signature}` };
    },
  },
};
