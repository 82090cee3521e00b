import { base64, hex, standardSecret } from "../signing.mjs";
import {
  basic,
  dotted,
  inArray,
  inEvents,
  mac,
  SILENT,
  stamped,
  standard,
  standardStyle,
  stripeStyle,
  svix,
  v1,
} from "../styles.mjs";

export const billing = {
  autumn: svix,
  chargebee: basic,
  creem: { ...mac("creem-signature"), credentials: standardSecret },
  "dodo-payments": standard,
  fastspring: { ...mac("x-fs-signature", "", base64), ...inEvents },
  lago: mac("x-lago-signature", "", base64),
  "lemon-squeezy": mac("x-signature"),
  metronome: {
    timed: true,
    sign: ({ key, body, date }) => ({
      "x-metronome-date": date.toUTCString(),
      "metronome-webhook-signature": hex(key, `${date.toUTCString()}\n${body}`),
    }),
  },
  orb: stamped(
    "x-orb-signature",
    "x-orb-timestamp",
    ({ date }) => date.toISOString().replace("Z", "000"),
    (key, time, body) => `v1=${hex("old", "")} v1=${hex(key, `v1:${time}:${body}`)}`,
  ),
  paddle: {
    timed: true,
    sign: ({ key, body, seconds }) => ({
      "paddle-signature": `ts=${seconds};h1=${hex("old", "")};h1=${hex(key, `${seconds}:${body}`)}`,
    }),
  },
  polar: standardStyle("webhook", v1, standardSecret),
  quickbooks: { ...mac("intuit-signature", "", base64), ...inArray },
  recurly: {
    timed: true,
    sign: ({ key, body, ms }) => ({
      "recurly-signature": [ms, hex("old", ""), dotted(key, ms, body)].join(","),
    }),
  },
  revenuecat: stripeStyle("x-revenuecat-webhook-signature"),
  xero: { ...mac("x-xero-signature", "", base64), ...inEvents, ...SILENT, refused: 401 },
};
