// Generated from src/source/presets by tests/native/source/client.rs. Do not edit.

/** Each preset and the options that it takes, under the name of its helper. */
export const presets = {
  adobeSign: {
    name: "adobe-sign",
    options: [],
  },
  adyen: {
    name: "adyen",
    options: [],
  },
  aftership: {
    name: "aftership",
    options: [],
  },
  airtable: {
    name: "airtable",
    options: [],
  },
  airwallex: {
    name: "airwallex",
    options: ["toleranceSeconds"],
  },
  amazonEventbridge: {
    name: "amazon-eventbridge",
    options: [],
  },
  amazonSns: {
    name: "amazon-sns",
    options: ["toleranceSeconds", "topicArn"],
    required: ["topicArn"],
  },
  anthropic: {
    name: "anthropic",
    options: ["toleranceSeconds"],
  },
  apify: {
    name: "apify",
    options: [],
  },
  appStore: {
    name: "app-store",
    options: ["toleranceSeconds", "bundleId", "environment"],
    required: ["bundleId"],
  },
  appStoreConnect: {
    name: "app-store-connect",
    options: [],
  },
  approval: {
    name: "approval",
    options: [],
  },
  asana: {
    name: "asana",
    options: [],
  },
  ashby: {
    name: "ashby",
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
  authorizeNet: {
    name: "authorize-net",
    options: [],
  },
  autumn: {
    name: "autumn",
    options: ["toleranceSeconds"],
  },
  azureDevops: {
    name: "azure-devops",
    options: [],
  },
  azureEventGrid: {
    name: "azure-event-grid",
    options: [],
  },
  baseten: {
    name: "baseten",
    options: [],
  },
  bitbucket: {
    name: "bitbucket",
    options: [],
  },
  bland: {
    name: "bland",
    options: [],
  },
  boldsign: {
    name: "boldsign",
    options: ["toleranceSeconds"],
  },
  box: {
    name: "box",
    options: ["toleranceSeconds"],
  },
  braintree: {
    name: "braintree",
    options: [],
  },
  brex: {
    name: "brex",
    options: ["toleranceSeconds"],
  },
  browserbase: {
    name: "browserbase",
    options: ["toleranceSeconds"],
  },
  btcpay: {
    name: "btcpay",
    options: [],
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
  cashfree: {
    name: "cashfree",
    options: ["toleranceSeconds"],
  },
  chargebee: {
    name: "chargebee",
    options: [],
  },
  checkoutCom: {
    name: "checkout-com",
    options: [],
  },
  checkr: {
    name: "checkr",
    options: [],
  },
  circle: {
    name: "circle",
    options: ["verifyToken"],
    required: ["verifyToken"],
  },
  circleci: {
    name: "circleci",
    options: [],
  },
  clerk: {
    name: "clerk",
    options: ["toleranceSeconds"],
  },
  clickup: {
    name: "clickup",
    options: [],
  },
  cloudflareStream: {
    name: "cloudflare-stream",
    options: ["toleranceSeconds"],
  },
  cloudinary: {
    name: "cloudinary",
    options: ["toleranceSeconds"],
  },
  coinbase: {
    name: "coinbase",
    options: ["toleranceSeconds"],
  },
  column: {
    name: "column",
    options: [],
  },
  composio: {
    name: "composio",
    options: ["toleranceSeconds"],
  },
  creem: {
    name: "creem",
    options: ["toleranceSeconds"],
  },
  cursor: {
    name: "cursor",
    options: [],
  },
  deepgram: {
    name: "deepgram",
    options: [],
  },
  didit: {
    name: "didit",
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
  documenso: {
    name: "documenso",
    options: [],
  },
  docuseal: {
    name: "docuseal",
    options: ["toleranceSeconds"],
  },
  docusign: {
    name: "docusign",
    options: [],
  },
  dodoPayments: {
    name: "dodo-payments",
    options: ["toleranceSeconds"],
  },
  dropboxSign: {
    name: "dropbox-sign",
    options: ["toleranceSeconds"],
  },
  dwolla: {
    name: "dwolla",
    options: [],
  },
  easypost: {
    name: "easypost",
    options: [],
  },
  elevenlabs: {
    name: "elevenlabs",
    options: ["toleranceSeconds"],
  },
  expo: {
    name: "expo",
    options: [],
  },
  extend: {
    name: "extend",
    options: ["toleranceSeconds"],
  },
  fal: {
    name: "fal",
    options: ["toleranceSeconds", "userId", "jwksUrl"],
    required: ["userId"],
  },
  fastspring: {
    name: "fastspring",
    options: [],
  },
  firecrawl: {
    name: "firecrawl",
    options: [],
  },
  flutterwave: {
    name: "flutterwave",
    options: [],
  },
  gemini: {
    name: "gemini",
    options: ["toleranceSeconds"],
  },
  gitea: {
    name: "gitea",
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
  googlePubsub: {
    name: "google-pubsub",
    options: ["serviceAccount", "audience"],
    required: ["serviceAccount"],
  },
  granola: {
    name: "granola",
    options: ["toleranceSeconds"],
  },
  hcpTerraform: {
    name: "hcp-terraform",
    options: [],
  },
  heroku: {
    name: "heroku",
    options: [],
  },
  heygen: {
    name: "heygen",
    options: [],
  },
  hookdeck: {
    name: "hookdeck",
    options: ["headerPrefix"],
  },
  hubspot: {
    name: "hubspot",
    options: ["toleranceSeconds"],
  },
  huggingFace: {
    name: "hugging-face",
    options: [],
  },
  increase: {
    name: "increase",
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
  lago: {
    name: "lago",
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
  line: {
    name: "line",
    options: [],
  },
  linear: {
    name: "linear",
    options: ["toleranceSeconds"],
  },
  lithic: {
    name: "lithic",
    options: ["toleranceSeconds"],
  },
  livekit: {
    name: "livekit",
    options: [],
  },
  lob: {
    name: "lob",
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
  mercadoPago: {
    name: "mercado-pago",
    options: [],
  },
  mercury: {
    name: "mercury",
    options: ["toleranceSeconds"],
  },
  messagebird: {
    name: "messagebird",
    options: [],
  },
  meta: {
    name: "meta",
    options: ["verifyToken"],
  },
  metronome: {
    name: "metronome",
    options: ["toleranceSeconds"],
  },
  microsoftGraph: {
    name: "microsoft-graph",
    options: [],
  },
  middesk: {
    name: "middesk",
    options: [],
  },
  modernTreasury: {
    name: "modern-treasury",
    options: [],
  },
  mollie: {
    name: "mollie",
    options: [],
  },
  monday: {
    name: "monday",
    options: [],
  },
  mux: {
    name: "mux",
    options: ["toleranceSeconds"],
  },
  nango: {
    name: "nango",
    options: [],
  },
  netlify: {
    name: "netlify",
    options: [],
  },
  notion: {
    name: "notion",
    options: [],
  },
  nylas: {
    name: "nylas",
    options: [],
  },
  okta: {
    name: "okta",
    options: [],
  },
  onfido: {
    name: "onfido",
    options: [],
  },
  openai: {
    name: "openai",
    options: ["toleranceSeconds"],
  },
  orb: {
    name: "orb",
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
  pandadoc: {
    name: "pandadoc",
    options: [],
  },
  paypal: {
    name: "paypal",
    options: ["toleranceSeconds", "webhookId"],
    required: ["webhookId"],
  },
  paystack: {
    name: "paystack",
    options: ["toleranceSeconds"],
  },
  persona: {
    name: "persona",
    options: ["toleranceSeconds"],
  },
  plaid: {
    name: "plaid",
    options: ["toleranceSeconds", "clientId", "verifyToken", "environment"],
    required: ["clientId", "verifyToken"],
  },
  plain: {
    name: "plain",
    options: ["toleranceSeconds"],
  },
  planetscale: {
    name: "planetscale",
    options: [],
  },
  polar: {
    name: "polar",
    options: ["toleranceSeconds"],
  },
  postmark: {
    name: "postmark",
    options: [],
  },
  qstash: {
    name: "qstash",
    options: [],
  },
  quickbooks: {
    name: "quickbooks",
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
  recurly: {
    name: "recurly",
    options: ["toleranceSeconds"],
  },
  render: {
    name: "render",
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
  revenuecat: {
    name: "revenuecat",
    options: ["toleranceSeconds"],
  },
  revolut: {
    name: "revolut",
    options: ["toleranceSeconds"],
  },
  salesforce: {
    name: "salesforce",
    options: [],
  },
  sanity: {
    name: "sanity",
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
  shipengine: {
    name: "shipengine",
    options: ["toleranceSeconds", "verifyToken"],
    required: ["verifyToken"],
  },
  shippo: {
    name: "shippo",
    options: ["toleranceSeconds"],
  },
  shopify: {
    name: "shopify",
    options: [],
  },
  signnow: {
    name: "signnow",
    options: [],
  },
  sinch: {
    name: "sinch",
    options: ["toleranceSeconds"],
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
  sumsub: {
    name: "sumsub",
    options: [],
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
  tally: {
    name: "tally",
    options: [],
  },
  telegram: {
    name: "telegram",
    options: [],
  },
  telnyx: {
    name: "telnyx",
    options: ["toleranceSeconds"],
  },
  trello: {
    name: "trello",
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
    options: ["toleranceSeconds"],
  },
  vercel: {
    name: "vercel",
    options: [],
  },
  veriff: {
    name: "veriff",
    options: [],
  },
  vonage: {
    name: "vonage",
    options: ["toleranceSeconds"],
  },
  whatsapp: {
    name: "whatsapp",
    options: ["verifyToken"],
  },
  wise: {
    name: "wise",
    options: ["subscriptionId"],
    required: ["subscriptionId"],
  },
  woocommerce: {
    name: "woocommerce",
    options: [],
  },
  workos: {
    name: "workos",
    options: ["toleranceSeconds"],
  },
  xendit: {
    name: "xendit",
    options: [],
  },
  xero: {
    name: "xero",
    options: [],
  },
  yousign: {
    name: "yousign",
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
