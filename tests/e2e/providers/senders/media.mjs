import { hex } from "../signing.mjs";
import { stripeStyle } from "../styles.mjs";

export const media = {
  "cloudflare-stream": stripeStyle("webhook-signature", "sig1", "time"),
  mux: stripeStyle("mux-signature"),
  twitch: {
    timed: true,
    sign({ key, body, id, date }) {
      const time = date.toISOString().replace("Z", "456789Z");
      return {
        "twitch-eventsub-message-id": id,
        "twitch-eventsub-message-timestamp": time,
        "twitch-eventsub-message-signature": `sha256=${hex(key, id + time + body)}`,
      };
    },
  },
};
