/** Gets the tools that the build and the tests need, each only if it is missing. */

import { execFileSync, spawnSync } from "node:child_process";
import { hash } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { addToPath, CACHE, condaProgram, isOnPath } from "../client/local/toolchain.mjs";
import { announce, run } from "./shell.ts";

export const WASM_TARGET = "wasm32-unknown-unknown";

export function setUpRust(): void {
  if (!isOnPath("cargo")) {
    throw new Error("Building the Worker needs Rust. Install it from https://rustup.rs");
  }
  const query = ["--print", "target-libdir", "--target", WASM_TARGET];
  if (existsSync(execFileSync("rustc", query, { encoding: "utf8" }).trim())) return;
  announce(`Adding Rust's ${WASM_TARGET} target`);
  run("rustup", ["target", "add", WASM_TARGET], "stderr");
}

export function setUpRustComponent(component: "rustfmt" | "clippy"): void {
  setUpRust();
  if (isOnPath(component === "clippy" ? "cargo-clippy" : component)) return;
  run("rustup", ["component", "add", component], "stderr");
}

/** The path of `program` from `crate`, at the version that Cargo.lock holds for `library`. */
export function cargoProgram(program: string, crate: string, library: string): string {
  const entry = new RegExp(`^name = "${library}"\\s+version = "(.+)"`, "m");
  const version = entry.exec(readFileSync("Cargo.lock", "utf8"))?.[1];
  if (!version) throw new Error(`Cargo.lock does not list ${library}`);
  const root = join(CACHE, `${program}-${version}`);
  const path = join(root, "bin", program);
  if (!existsSync(path)) {
    announce(`Compiling ${program} ${version} into ${root} (once; about two minutes)`);
    // A debug build takes a third of the time, and these tools run for only seconds.
    const flags = ["--locked", "--debug", "--root", root, "--bin", program];
    run("cargo", ["install", `${crate}@${version}`, ...flags], "stderr");
  }
  return path;
}

export function setUpTemporal(): void {
  if (isOnPath("temporal")) return;
  addToPath(condaProgram("temporalio-cli", "temporal", "The engine tests need Temporal's CLI"));
}

export function setUpPostgres(): void {
  if (isOnPath("initdb") && isOnPath("postgres")) return;
  // Root has to run it as another user, who cannot read root's home.
  const cache = process.getuid?.() === 0 ? "/var/cache/hookwait" : CACHE;
  addToPath(condaProgram("postgresql=17", "postgres", "DBOS needs PostgreSQL", cache));
}

const RUNTIMES = { bun: "bun=1.3", deno: "deno=2" };

/** The program of another JavaScript runtime, for the client's tests. */
export function runtimeProgram(name: keyof typeof RUNTIMES): string {
  return isOnPath(name) ? name : condaProgram(RUNTIMES[name], name, `This test needs ${name}`);
}

/** A Python that has the pinned packages, and the folder of wheels that they came from. */
export function pythonTools(): { python: string; wheels: string } {
  const pins = "python/requirements-dev.txt";
  const root = join(CACHE, `python-tools-${hash("sha256", readFileSync(pins)).slice(0, 12)}`);
  const tools = { python: join(root, "bin", "python"), wheels: join(root, "wheels") };
  // Written last, so that an install which was cut short is done again.
  const done = join(root, "installed");
  if (existsSync(done) && existsSync(tools.python)) return tools;

  announce(`Installing Python's packages into ${root} (once; about half a minute)`);
  run(recentPython(), ["-m", "venv", "--clear", root], "stderr");
  const pip = (...args: string[]): void =>
    run(tools.python, ["-m", "pip", ...args, "--quiet", "--no-deps", "-r", pins], "stderr");
  pip("wheel", "--wheel-dir", tools.wheels);
  pip("install", "--no-index", "--no-compile", "--find-links", tools.wheels);
  writeFileSync(done, "");
  return tools;
}

function recentPython(): string {
  const check = "import sys, ensurepip; sys.exit(sys.version_info < (3, 11))";
  if (spawnSync("python3", ["-c", check]).status === 0) return "python3";
  return condaProgram("python=3.12", "python3", "The Python package needs Python 3.11, with venv");
}

export function setUpChromium(): void {
  if (process.env.CHROMIUM || isOnPath("chromium")) return;
  if (process.getuid?.() !== 0 || !isOnPath("apt-get")) {
    throw new Error("The dashboard tests need chromium on PATH, or a browser's path in CHROMIUM");
  }
  announce("Installing Chromium for the dashboard tests");
  process.env.DEBIAN_FRONTEND = "noninteractive";
  run("apt-get", ["update", "-qq"]);
  run("apt-get", ["install", "-qq", "--yes", "--no-install-recommends", "chromium"]);
}
