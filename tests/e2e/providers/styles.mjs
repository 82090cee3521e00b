// Ways of signing that several providers share. See senders.mjs for what a sender is.

import { Webhook as StandardWebhook } from "standardwebhooks";
import { Webhook as SvixWebhook } from "svix";
import { base64, hex, standardSecret } from "./signing.mjs";

const json = JSON.stringify;

/** The body's MAC in one header. */
export const mac = (header, prefix = "", digest = hex) => ({
  sign: ({ key, body }) => ({ [header]: prefix + digest(key, body) }),
});
export const sha1 = (key, text) => hex(key, text, "sha1");
export const sha512 = (key, text) => hex(key, text, "sha512");

/** A signature in one header, and the time that it covers in another. */
export const stamped = (header, timeHeader, timeOf, signature) => ({
  timed: true,
  sign(message) {
    const time = `${timeOf(message)}`;
    return { [timeHeader]: time, [header]: signature(message.key, time, message.body) };
  },
});
export const inMs = ({ ms }) => ms;
export const inSeconds = ({ seconds }) => seconds;
export const dotted = (key, time, body) => hex(key, `${time}.${body}`);

export const stripeStyle = (header, version = "v1", time = "t") => ({
  timed: true,
  sign: ({ key, body, seconds }) => ({
    [header]: `${time}=${seconds},${version}=${dotted(key, seconds, body)}`,
  }),
});

export const slackStyle = (prefix) => ({
  timed: true,
  sign: ({ key, body, seconds }) => ({
    [`${prefix}-request-timestamp`]: seconds,
    [`${prefix}-signature`]: `v0=${hex(key, `v0:${seconds}:${body}`)}`,
  }),
});

export const standardStyle = (prefix, signature, credentials = standardSecret) => ({
  credentials,
  timed: true,
  sign: (message) => ({
    [`${prefix}-id`]: message.id,
    [`${prefix}-timestamp`]: message.seconds,
    [`${prefix}-signature`]: signature(message),
  }),
});
const signedBy = (Library) => (it) => new Library(it.key).sign(it.id, it.date, it.body);
export const v1 = ({ key, id, seconds, body }) => `v1,${base64(key, `${id}.${seconds}.${body}`)}`;
export const standard = standardStyle("webhook", signedBy(StandardWebhook));
export const svix = standardStyle("svix", signedBy(SvixWebhook));

export const token = (headers) => ({ alter: false, sign: ({ key }) => headers(key) });
export const basic = token((key) => ({ authorization: `Basic ${btoa(`me:${key}`)}` }));
export const inQuery = (name) => ({ ...token(() => ({})), query: ({ key }) => `?${name}=${key}` });
export const SILENT = { accepted: [200, ""] };
export const inArray = { body: ({ event }) => json([event]) };
export const inEvents = { body: ({ event }) => json({ events: [event] }) };
export const withTime = (fields) => ({
  timed: true,
  body: (it) => json({ ...it.event, ...fields(it) }),
});
