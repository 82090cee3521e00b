import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { readResponse } from "./receiver.mjs";
import { workerdConfig } from "./workerd-config.mjs";

const WORKERD = createRequire(import.meta.url)("workerd").default;
const API_PREFIX = "/api/v1/webhooks";

const running = new Set();
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
});

/**
 * Runs build/ on plain workerd, with its SQLite files on disk.
 *
 * - `vars`: settings, over fresh secrets. One set to `undefined` is left out.
 * - `storage`: a folder to keep the data in. The default is removed by `stop`.
 * - `services`: service bindings, each name to the URL of a receiver that answers for it.
 * - `inspectorPort`: where V8's inspector listens.
 * - `hasAccess`: the runtime takes a request's `test-access` header for Cloudflare Access's word.
 * - `build`: the folder of another build to run.
 * - `entry`: the path of a module to run in the Worker's place, which can import it as `index.js`.
 */
export async function startWorker(options = {}) {
  const worker = new Worker(options);
  await worker.restart();
  return worker;
}

class Worker {
  #directory = mkdtempSync(join(tmpdir(), "hookwait-test-"));
  #output = "";
  #port = 0;
  #child;
  #services;
  #inspectorPort;
  #build;
  #entry;
  #hasAccess;

  constructor({ vars, storage, services = {}, inspectorPort, build, entry, hasAccess }) {
    this.vars = { ...defaultVars(), ...vars };
    this.storage = storage ?? join(this.#directory, "storage");
    this.#services = services;
    this.#inspectorPort = inspectorPort;
    this.#build = build;
    this.#entry = entry;
    this.#hasAccess = hasAccess;
    mkdirSync(this.storage, { recursive: true });
  }

  get url() {
    return `http://127.0.0.1:${this.#port}`;
  }

  get apiKey() {
    return this.vars.HOOKWAIT_API_KEY;
  }

  get callbackSecret() {
    return this.vars.HOOKWAIT_CALLBACK_SECRET;
  }

  get pid() {
    return this.#child.pid;
  }

  /** Everything printed so far, across restarts, as one text. */
  logs = () => this.#output;

  /** `path` is under the API prefix. A string or bytes go as they are; `key: null` sends no key. */
  api = async (method, path, body, { key = this.apiKey, headers, signal } = {}) => {
    const isRaw = typeof body === "string" || body instanceof Uint8Array;
    const response = await fetch(this.url + API_PREFIX + path, {
      method,
      headers: {
        ...(key && { authorization: `Bearer ${key}` }),
        ...(body !== undefined && { "content-type": "application/json" }),
        ...headers,
      },
      body: isRaw ? body : JSON.stringify(body),
      signal,
    });
    return readResponse(response);
  };

  kill = async () => {
    if (!running.has(this.#child)) return;
    this.#child.kill("SIGKILL");
    await once(this.#child, "close");
  };

  /** Kills the runtime if it is up, and starts it on the same port and storage. */
  restart = async ({ vars } = {}) => {
    await this.kill();
    const settings = Object.entries({ ...this.vars, ...vars });
    this.vars = Object.fromEntries(settings.filter(([, value]) => value !== undefined));
    this.#child = this.#spawn();
    this.#port = await this.#listeningPort();
  };

  stop = async () => {
    await this.kill();
    rmSync(this.#directory, { recursive: true, force: true });
  };

  #spawn() {
    const { storage, vars } = this;
    const directory = this.#directory;
    const file = join(directory, "config.capnp");
    const config = workerdConfig({
      directory,
      storage,
      vars,
      port: this.#port,
      services: this.#services,
      build: this.#build,
      entry: this.#entry,
      hasAccess: this.#hasAccess,
    });
    writeFileSync(file, config);
    const args = ["serve", file, "--control-fd=3"];
    if (this.#hasAccess) args.push("--experimental");
    if (this.#inspectorPort) args.push(`--inspector-addr=127.0.0.1:${this.#inspectorPort}`);
    const child = spawn(WORKERD, args, { stdio: ["ignore", "pipe", "pipe", "pipe"] });
    running.add(child);
    child.on("close", () => running.delete(child));
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text) => {
        this.#output += text;
      });
    }
    return child;
  }

  #listeningPort() {
    return new Promise((resolve, reject) => {
      createInterface(this.#child.stdio[3]).on("line", (line) => {
        const message = JSON.parse(line);
        if (message.event === "listen") resolve(message.port);
      });
      this.#child.on("close", () => reject(new Error(`workerd did not start:\n${this.#output}`)));
    });
  }
}

function defaultVars() {
  return {
    HOOKWAIT_API_KEY: randomBytes(24).toString("hex"),
    HOOKWAIT_MASTER_KEY: randomBytes(24).toString("hex"),
    HOOKWAIT_ID_KEY: randomBytes(24).toString("hex"),
    HOOKWAIT_CALLBACK_SECRET: `whsec_${randomBytes(32).toString("base64")}`,
    ALLOW_LOOPBACK_CALLBACKS: "true",
  };
}
