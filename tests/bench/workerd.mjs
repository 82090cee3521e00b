import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { basename, join, relative } from "node:path";
import { createInterface } from "node:readline";
import { workerdConfig } from "../e2e/support/workerd-config.mjs";
import { afterRow } from "./cleanup.mjs";
import { options } from "./options.mjs";

const workerd = createRequire(import.meta.url)("workerd");
export const WORKERD_VERSION = workerd.compatibilityDate;

/** How long a process's main thread has run. Only Linux says: elsewhere this is NaN. */
export function cpuMsOf(pid) {
  if (process.platform !== "linux") return Number.NaN;
  return Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, "utf8"), 10) / 1e6;
}

/** Plain workerd with the tests' config, running `files` as its modules. The first is the entry. */
export class Workerd {
  #directory = mkdtempSync(join(tmpdir(), "hookwait-bench-"));
  #child;
  #closed;
  storage = join(this.#directory, "storage");
  port = 0;

  /** Both may be changed between a stop and a start, as by a deploy. */
  constructor(files, vars) {
    this.files = files;
    this.vars = vars;
    mkdirSync(this.storage);
    afterRow(() => this.remove());
  }

  get url() {
    return `http://127.0.0.1:${this.port}`;
  }

  get pid() {
    return this.#child.pid;
  }

  cpuMs() {
    return cpuMsOf(this.pid);
  }

  async start() {
    const file = join(this.#directory, "config.capnp");
    writeFileSync(file, this.#config());
    const inspector = options.profile ? ["--inspector-addr=127.0.0.1:0"] : [];
    const args = ["serve", file, "--control-fd=3", ...inspector];
    this.#child = spawn(workerd.default, args, { stdio: ["ignore", 2, 2, "pipe"] });
    this.#closed = once(this.#child, "close");
    for await (const line of createInterface(this.#child.stdio[3])) {
      const { event, port } = JSON.parse(line);
      if (event === "listen-inspector") this.inspectorPort = port;
      if (event !== "listen") continue;
      this.port = port;
      return;
    }
    throw new Error("workerd did not start");
  }

  async stop() {
    this.#child?.kill("SIGKILL");
    await this.#closed;
  }

  async remove() {
    await this.stop();
    rmSync(this.#directory, { recursive: true, force: true });
  }

  #config() {
    const { storage, port } = this;
    const directory = this.#directory;
    const config = workerdConfig({ directory, storage, port, vars: this.vars, services: {} });
    const modules = this.files.map((file) => {
      const [name, path] = [basename(file), relative(directory, file)].map((it) =>
        JSON.stringify(it),
      );
      return `(name = ${name}, ${file.endsWith(".wasm") ? "wasm" : "esModule"} = embed ${path})`;
    });
    const moduleList = /modules = \[$.*?^\s*\]/ms;
    assert.match(config, moduleList);
    return config.replace(moduleList, () => `modules = [${modules.join(", ")}]`);
  }
}
