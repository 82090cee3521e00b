import { mac, slackStyle, standard, stripeStyle } from "../styles.mjs";

export const meetings = {
  "cal-com": mac("x-cal-signature-256"),
  calendly: stripeStyle("calendly-webhook-signature"),
  granola: standard,
  "recall-ai": standard,
  zoom: slackStyle("x-zm"),
};
