import { join, relative, resolve } from "node:path";
import { WRANGLER_CONFIG } from "./wrangler-config.mjs";

const ROOT = join(import.meta.dirname, "../../..");
const OBJECTS = WRANGLER_CONFIG.durable_objects.bindings;

/** The Cap'n Proto config that runs the built Worker as its wrangler config describes it. */
export function workerdConfig({
  directory,
  storage,
  port,
  vars,
  services,
  build = "build",
  entry,
  hasAccess,
}) {
  const embed = (file) => `embed ${quote(relative(directory, resolve(ROOT, build, file)))}`;
  const bindings = [
    ...OBJECTS.map(
      ({ name, class_name }) =>
        `(name = ${quote(name)}, durableObjectNamespace = ${quote(class_name)})`,
    ),
    ...Object.entries(vars).map(varBinding),
    ...Object.keys(services).map((name) => `(name = ${quote(name)}, service = ${quote(name)})`),
  ];
  const namespaces = OBJECTS.map(({ class_name }) => quote(class_name)).map(
    (className) => `(className = ${className}, uniqueKey = ${className}, enableSql = true)`,
  );
  return `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  sockets = [(name = "http", address = "127.0.0.1:${port}", http = (), service = "hookwait")],
  services = [
    (name = "hookwait", worker = (
      compatibilityDate = ${quote(WRANGLER_CONFIG.compatibility_date)},
      compatibilityFlags = ${quote(WRANGLER_CONFIG.compatibility_flags)},
      modules = [
        ${entry ? `(name = "entry.js", esModule = ${embed(entry)}),` : ""}
        (name = "index.js", esModule = ${embed("index.js")}),
        (name = "index_bg.wasm", wasm = ${embed("index_bg.wasm")}),
      ],
      bindings = [${bindings.join(", ")}],
      durableObjectNamespaces = [${namespaces.join(", ")}],
      durableObjectStorage = (localDisk = "storage"),
      ${hasAccess ? 'accessBlobHeader = "test-access", accessBindingService = "access",' : ""}
    )),
    ${hasAccess ? accessService() : ""}
    (name = "storage", disk = (path = ${quote(storage)}, writable = true)),
    # No test can make the Worker reach past this machine.
    (name = "internet", network = (allow = ["127.0.0.0/8", "::1/128"], tlsOptions = ())),
    ${Object.entries(services).map(externalService).join(", ")}
  ],
);
`;
}

/** As with wrangler's vars, a string is text and any other value is JSON. */
function varBinding([name, value]) {
  return typeof value === "string"
    ? `(name = ${quote(name)}, text = ${quote(value)})`
    : `(name = ${quote(name)}, json = ${quote(JSON.stringify(value))})`;
}

/** What the runtime asks when the Worker calls `access.getIdentity()`. */
function accessService() {
  const code = `import { WorkerEntrypoint } from "cloudflare:workers";
    export default class extends WorkerEntrypoint {
      getIdentity() { return this.ctx.props.jwtClaims; }
    }`;
  return `(name = "access", worker = (
    compatibilityDate = ${quote(WRANGLER_CONFIG.compatibility_date)},
    modules = [(name = "access.js", esModule = ${quote(code)})],
  )),`;
}

function externalService([name, url]) {
  return `(name = ${quote(name)}, external = (address = ${quote(new URL(url).host)}, http = ()))`;
}

const quote = JSON.stringify;
