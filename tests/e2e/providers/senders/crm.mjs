import { base64, textSecret } from "../signing.mjs";
import { inArray, inEvents, mac, sha1, withTime } from "../styles.mjs";

export const crm = {
  ashby: mac("ashby-signature", "sha256="),
  attio: { ...mac("attio-signature"), ...inEvents },
  hubspot: {
    ...inArray,
    timed: true,
    sign: ({ key, body, url, ms }) => ({
      "x-hubspot-signature-v3": base64(key, `POST${url}${body}${ms}`),
      "x-hubspot-request-timestamp": ms,
    }),
  },
  intercom: mac("x-hub-signature", "sha1=", sha1),
  plain: {
    ...mac("plain-request-signature"),
    ...withTime(({ date }) => ({ webhookMetadata: { webhookDeliveryAttemptTimestamp: date } })),
  },
  zendesk: {
    // It looks like base64, and is used as text.
    credentials: () => textSecret("QUJD"),
    timed: true,
    sign({ key, body, date, id }) {
      const time = date.toISOString().replace(/\.\d+/, "");
      return {
        "x-zendesk-webhook-invocation-id": id,
        "x-zendesk-webhook-signature-timestamp": time,
        "x-zendesk-webhook-signature": base64(key, time + body),
      };
    },
  },
};
