// Generated from src/source/presets by tests/native/source/client.rs. Do not edit.

/** Each preset and the options that it takes, under the name of its helper. */
export const presets = {
  adyen: {
    name: "adyen",
    options: [],
  },
  airtable: {
    name: "airtable",
    options: [],
  },
  approval: {
    name: "approval",
    options: [],
  },
  assemblyai: {
    name: "assemblyai",
    options: [],
  },
  attio: {
    name: "attio",
    options: [],
  },
  autumn: {
    name: "autumn",
    options: ["toleranceSeconds"],
  },
  brex: {
    name: "brex",
    options: ["toleranceSeconds"],
  },
  buildkite: {
    name: "buildkite",
    options: ["toleranceSeconds"],
  },
  calCom: {
    name: "cal-com",
    options: [],
  },
  calendly: {
    name: "calendly",
    options: ["toleranceSeconds"],
  },
  circleci: {
    name: "circleci",
    options: [],
  },
  clerk: {
    name: "clerk",
    options: ["toleranceSeconds"],
  },
  composio: {
    name: "composio",
    options: ["toleranceSeconds"],
  },
  deepgram: {
    name: "deepgram",
    options: [],
  },
  discord: {
    name: "discord",
    options: ["toleranceSeconds", "publicKeyEncoding"],
  },
  discordInteractions: {
    name: "discord-interactions",
    options: ["toleranceSeconds", "publicKeyEncoding"],
  },
  docusign: {
    name: "docusign",
    options: [],
  },
  dropboxSign: {
    name: "dropbox-sign",
    options: ["toleranceSeconds"],
  },
  elevenlabs: {
    name: "elevenlabs",
    options: ["toleranceSeconds"],
  },
  fal: {
    name: "fal",
    options: ["toleranceSeconds", "userId", "jwksUrl"],
  },
  firecrawl: {
    name: "firecrawl",
    options: [],
  },
  github: {
    name: "github",
    options: [],
  },
  gitlab: {
    name: "gitlab",
    options: ["toleranceSeconds"],
  },
  gocardless: {
    name: "gocardless",
    options: [],
  },
  granola: {
    name: "granola",
    options: ["toleranceSeconds"],
  },
  hookdeck: {
    name: "hookdeck",
    options: ["headerPrefix"],
  },
  hubspot: {
    name: "hubspot",
    options: ["toleranceSeconds"],
  },
  infisical: {
    name: "infisical",
    options: ["toleranceSeconds"],
  },
  intercom: {
    name: "intercom",
    options: [],
  },
  jira: {
    name: "jira",
    options: [],
  },
  langfuse: {
    name: "langfuse",
    options: ["toleranceSeconds"],
  },
  lemonSqueezy: {
    name: "lemon-squeezy",
    options: [],
  },
  linear: {
    name: "linear",
    options: ["toleranceSeconds"],
  },
  loops: {
    name: "loops",
    options: ["toleranceSeconds"],
  },
  mailgun: {
    name: "mailgun",
    options: ["toleranceSeconds"],
  },
  metronome: {
    name: "metronome",
    options: ["toleranceSeconds"],
  },
  mux: {
    name: "mux",
    options: ["toleranceSeconds"],
  },
  netlify: {
    name: "netlify",
    options: [],
  },
  notion: {
    name: "notion",
    options: [],
  },
  openai: {
    name: "openai",
    options: ["toleranceSeconds"],
  },
  paddle: {
    name: "paddle",
    options: ["toleranceSeconds"],
  },
  pagerduty: {
    name: "pagerduty",
    options: [],
  },
  paystack: {
    name: "paystack",
    options: ["toleranceSeconds"],
  },
  plain: {
    name: "plain",
    options: ["toleranceSeconds"],
  },
  planetscale: {
    name: "planetscale",
    options: [],
  },
  razorpay: {
    name: "razorpay",
    options: [],
  },
  recallai: {
    name: "recall-ai",
    options: ["toleranceSeconds"],
  },
  replicate: {
    name: "replicate",
    options: ["toleranceSeconds"],
  },
  resend: {
    name: "resend",
    options: ["toleranceSeconds"],
  },
  retell: {
    name: "retell",
    options: ["toleranceSeconds"],
  },
  sendgrid: {
    name: "sendgrid",
    options: ["toleranceSeconds"],
  },
  sentry: {
    name: "sentry",
    options: [],
  },
  shopify: {
    name: "shopify",
    options: [],
  },
  slack: {
    name: "slack",
    options: ["toleranceSeconds"],
  },
  square: {
    name: "square",
    options: [],
  },
  standardWebhooks: {
    name: "standard-webhooks",
    options: ["toleranceSeconds", "endpointId"],
  },
  stripe: {
    name: "stripe",
    options: ["toleranceSeconds"],
  },
  supabase: {
    name: "supabase",
    options: [],
  },
  svix: {
    name: "svix",
    options: ["toleranceSeconds", "endpointId"],
  },
  tailscale: {
    name: "tailscale",
    options: ["toleranceSeconds"],
  },
  telegram: {
    name: "telegram",
    options: [],
  },
  twilio: {
    name: "twilio",
    options: [],
  },
  twitch: {
    name: "twitch",
    options: ["toleranceSeconds"],
  },
  typeform: {
    name: "typeform",
    options: [],
  },
  unsigned: {
    name: "unsigned",
    options: [],
  },
  vapi: {
    name: "vapi",
    options: [],
  },
  vercel: {
    name: "vercel",
    options: [],
  },
  whatsapp: {
    name: "whatsapp",
    options: ["verifyToken"],
  },
  woocommerce: {
    name: "woocommerce",
    options: [],
  },
  workos: {
    name: "workos",
    options: ["toleranceSeconds"],
  },
  xero: {
    name: "xero",
    options: [],
  },
  zendesk: {
    name: "zendesk",
    options: ["toleranceSeconds"],
  },
  zoom: {
    name: "zoom",
    options: ["toleranceSeconds"],
  },
} as const;
