// A stand-in for the parts of Cloudflare's API that the real wrangler calls during a deploy. Its
// answers have the fields and error codes that wrangler's source reads. An uploaded Worker's settings
// are given to the real build on workerd, which then answers for the Worker's host names.

import { startReceiver, startWorker } from "../../e2e/support/index.mjs";
import { passOn, tunnel } from "../../e2e/support/proxy.mjs";

const SUBDOMAIN = "acme";
const VERSION = "11111111-1111-4111-8111-111111111111";
const NOT_FOUND = 10007;
/** How offline.mjs addresses a Worker: by its host, and then the path. */
const AT_EDGE = /^\/edge\/([^/]+)(.*)/;

export async function startCloudflare(t) {
  const cloudflare = new Cloudflare();
  const server = await startReceiver((request) => cloudflare.answer(request));
  server.server.on("upgrade", (request, socket) => cloudflare.connect(request, socket));
  t.after(async () => {
    await Promise.all(Object.values(cloudflare.runtimes).map((runtime) => runtime?.stop()));
    await server.close();
  });
  cloudflare.requests = server.requests;
  cloudflare.env = {
    CLOUDFLARE_API_BASE_URL: server.url,
    CLOUDFLARE_API_TOKEN: "token-of-the-stand-in",
    CLOUDFLARE_ACCOUNT_ID: "account",
    WRANGLER_SEND_METRICS: "false",
    WRANGLER_SEND_ERROR_REPORTS: "false",
    WRANGLER_HIDE_BANNER: "true",
    NODE_OPTIONS: `--import=${new URL("offline.mjs", import.meta.url)}`,
    ...Object.fromEntries(
      ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"].map((name) => [name, undefined]),
    ),
  };
  return cloudflare;
}

class Cloudflare {
  /** By name: `{secrets, vars, domains}`. */
  workers = {};
  /** Each upload's `{name, metadata, modules}`. */
  uploads = [];
  /** Requests that fit this pattern get an authentication error. */
  refuse = undefined;
  /** How many more requests to a Worker are answered by the upload before, which is healthy. */
  staleAnswers = 0;
  /** By name: the workerd that serves a Worker, from the first request after each upload. */
  runtimes = {};
  /** Gives more options to start one with. */
  runtimeOptions = () => ({});

  connect({ url, headers }, socket) {
    const [, host, path] = AT_EDGE.exec(url);
    tunnel({ url: path, headers }, socket, this.runtimes[this.#nameAt(host)].url);
  }

  async answer(request) {
    const line = `${request.method} ${request.path.replace("/accounts/account/workers", "").split("?")[0]}`;
    if (this.refuse?.test(line)) return failure(403, 10000, "Authentication error");
    const [, host, path] = AT_EDGE.exec(request.path) ?? [];
    if (host) return this.#serve(host, { ...request, path });
    if (line === "GET /subdomain") return success({ subdomain: SUBDOMAIN });

    const [, method, kind, name, rest] =
      /^(\w+) \/(scripts|services|workers)\/([^/]+)(.*)/.exec(line) ?? [];
    const route = `${method} ${kind}${rest}`;
    if (route === "PUT scripts" || route === "POST scripts/versions")
      return this.#upload(name, request);
    const worker = this.workers[name];
    if (!worker) return failure(404, NOT_FOUND, "This Worker does not exist on your account.");
    const result = resultOf(route, worker, request.body);
    return result ? success(result) : failure(400, 7003, `The stand-in has no route for ${line}`);
  }

  async #upload(name, { text, headers }) {
    const form = await new Response(text, { headers }).formData();
    const metadata = JSON.parse(form.get("metadata"));
    this.uploads.push({
      name,
      metadata,
      modules: [...form.keys()].filter((key) => key !== "metadata"),
    });
    const valuesOf = (...types) =>
      Object.fromEntries(
        metadata.bindings
          .filter(({ type }) => types.includes(type))
          .map((each) => [each.name, each.text ?? each.json]),
      );
    await this.runtimes[name]?.stop();
    delete this.runtimes[name];
    const before = this.workers[name];
    const kept = metadata.keep_bindings?.includes("secret_text") ? before?.secrets : {};
    const secrets = { ...kept, ...valuesOf("secret_text") };
    this.workers[name] = { ...before, secrets, vars: valuesOf("plain_text", "json") };
    return success({ id: VERSION, deployment_id: VERSION, resources: { script: {} } });
  }

  #nameAt(host) {
    const isThere = (name) =>
      host === `${name}.${SUBDOMAIN}.workers.dev` || this.workers[name].domains?.includes(host);
    return Object.keys(this.workers).find(isThere);
  }

  async #serve(host, request) {
    const name = this.#nameAt(host);
    if (!name) return 404;
    if (this.staleAnswers-- > 0) {
      const stale = await startWorker({ vars: { CF_VERSION_METADATA: { id: "the-one-before" } } });
      return passOn(request, stale.url).finally(stale.stop);
    }
    this.runtimes[name] ??= await this.#start(this.workers[name]);
    return passOn(request, this.runtimes[name].url);
  }

  #start({ vars, secrets }) {
    const unset = {
      HOOKWAIT_API_KEY: undefined,
      HOOKWAIT_MASTER_KEY: undefined,
      HOOKWAIT_ID_KEY: undefined,
      HOOKWAIT_CALLBACK_SECRET: undefined,
    };
    const options = this.runtimeOptions();
    const uploaded = { ...vars, ...secrets, CF_VERSION_METADATA: { id: VERSION } };
    return startWorker({ ...options, vars: { ...unset, ...uploaded, ...options.vars } });
  }
}

function resultOf(route, worker, body) {
  const subdomain = { enabled: true, previews_enabled: false };
  switch (route) {
    case "GET services":
      return {
        default_environment: { script: { last_deployed_from: "wrangler", migration_tag: "v1" } },
      };
    case "GET scripts/secrets":
      return Object.keys(worker.secrets).map((name) => ({ name, type: "secret_text" }));
    case "GET scripts/deployments":
      return { deployments: [] };
    case "GET scripts/settings":
      return { bindings: [] };
    case "GET workers":
      return { subdomain };
    case "POST scripts/subdomain":
      return body;
    case "POST scripts/domains/changeset":
      return { added: [], removed: [], updated: [], conflicting: [] };
    case "PUT scripts/domains/records":
      worker.domains = body.origins.map(({ hostname }) => hostname);
      return {};
    case "POST scripts/deployments":
    case "PATCH scripts/script-settings":
      return {};
  }
}

function success(result) {
  return { body: JSON.stringify({ success: true, errors: [], messages: [], result }) };
}

function failure(status, code, message) {
  return {
    status,
    body: JSON.stringify({
      success: false,
      errors: [{ code, message }],
      messages: [],
      result: null,
    }),
  };
}
