/**
 * The Worker's wrangler config, in the one place where it is written. `init` copies it into a
 * project and `npm run build` into a checkout. A deploy adds its URL to such a copy, and its owner
 * adds settings, so nothing is ever read back from one.
 */

/** The config as TOML. `main` is the path from its folder to the built Worker. */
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
traces.enabled = false

# Lets /health say which upload is answering.
[version_metadata]
binding = "CF_VERSION_METADATA"

[durable_objects]
# Otherwise a busy object keeps its old code and settings for 5 minutes after a deploy.
code_update_strategy = { mode = "immediate" }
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
