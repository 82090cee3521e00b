/**
 * The wrangler config that `init` writes and `dev` falls back on. It is not read from the
 * repository's wrangler.toml, which takes on the URL and settings of whoever deploys a checkout.
 */

export function defaultConfig(main: string): string {
  return `name = "hookwait"
main = ${JSON.stringify(main)}
# The build is deployed byte for byte as it was tested.
no_bundle = true
compatibility_date = "2026-12-08"
# Lets a callback reach another Worker on the same zone, by way of the public internet.
compatibility_flags = ["global_fetch_strictly_public"]

[observability]
enabled = true
# Those would record each request's URL, and an ingest URL can be a credential.
logs.invocation_logs = false

[durable_objects]
bindings = [
  { name = "ENDPOINTS", class_name = "EndpointObject" },
  { name = "REGISTRY", class_name = "RegistryObject" },
  { name = "SENDERS", class_name = "SenderObject" },
]

[[migrations]]
tag = "v1"
new_sqlite_classes = ["EndpointObject", "RegistryObject", "SenderObject"]

# Named destinations for callbacks. A waiter may also give a plain https URL.
# [vars.ORCHESTRATORS]
# app = { type = "http", url = "https://app.example.com/resume" }
`;
}
