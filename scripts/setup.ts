/** Gets the tools that the build and the tests need, each only if it is missing. */

import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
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

export function setUpPython(): void {
  if (isOnPath("python3")) return;
  addToPath(condaProgram("python=3.12", "python3", "The tests need python3"));
}

export function setUpRuff(): void {
  if (isOnPath("ruff")) return;
  addToPath(condaProgram("ruff", "ruff", "The Python example is linted with ruff"));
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
