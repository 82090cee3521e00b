/** Builds the dashboard, the Worker that embeds it, and the npm package's JavaScript. */

import { createHash } from "node:crypto";
import {
  chmodSync,
  cpSync,
  existsSync,
  globSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import { WRANGLER_CONFIGS } from "../client/local/config-file.ts";
import { defaultConfig } from "../client/local/default-config.ts";
import { buildDashboard } from "../dashboard/build.ts";
import { cargoProgram, setUpRust } from "./setup.ts";
import { announce, npmProgram, run } from "./shell.ts";

/** Every await in Rust queues a microtask, and the runtime's own function for that is slow. */
const QUEUE_MICROTASK = "const queueMicrotask = (task) => void Promise.resolve().then(task);\n";

export async function build(): Promise<void> {
  await buildWorker();
  await buildClient();
}

export async function buildAssets(): Promise<void> {
  const inputs = ["dashboard/*", "dashboard/!(dist)/**", "client/core/**", "package-lock.json"];
  await unlessCurrent("dashboard/dist", inputs, buildDashboard);
}

export async function buildWorker(): Promise<void> {
  await buildAssets();
  const inputs = [
    "src/**",
    "docs/openapi.json",
    "Cargo.{toml,lock}",
    ".cargo/*",
    "dashboard/dist/*",
    "scripts/build.ts",
  ];
  // Kept beside cargo's own output, so that checkouts that share CARGO_TARGET_DIR share it too.
  const compiled = resolve(process.env.CARGO_TARGET_DIR ?? "target", "worker-build");
  await unlessCurrent("build", inputs, async () => {
    await unlessCurrent(compiled, inputs, () => compileWorker(compiled));
    cpSync(join(compiled, "index.js"), "build/index.js");
    // Function names are a tenth of the bundle. The compiled copy keeps them, for profiles.
    const files = [join(compiled, "index_bg.wasm"), "-o", "build/index_bg.wasm"];
    run(
      npmProgram("wasm-opt"),
      ["--strip-debug", "--enable-exception-handling", "--enable-simd", ...files],
      "stderr",
    );
  });
  writeWranglerConfig();
}

/** Gives the checkout the default config, and keeps it current until someone edits it. */
function writeWranglerConfig(): void {
  const lastWritten = "build/.wrangler.toml";
  const config = defaultConfig("build/index.js");
  const read = (path?: string): string | undefined =>
    path && existsSync(path) ? readFileSync(path, "utf8") : undefined;
  const current = read(WRANGLER_CONFIGS.find(existsSync));
  const isEdited = current !== undefined && current !== read(lastWritten);
  if (isEdited || current === config) return;
  for (const path of ["wrangler.toml", lastWritten]) writeFileSync(path, config);
}

export async function buildClient(): Promise<void> {
  await unlessCurrent("dist", ["client/**", "tsconfig.json", "package-lock.json"], () => {
    announce("Compiling the client and the CLI");
    rmSync("dist", { recursive: true, force: true });
    run(npmProgram("tsc"), ["--project", "client"], "stderr");
    chmodSync("dist/cli/main.js", 0o755);
  });
}

function compileWorker(directory: string): void {
  setUpRust();
  const workerBuild = cargoProgram("worker-build", "worker-build", "worker");
  // Unless it is told where these are, worker-build downloads copies that no lockfile pins.
  process.env.WASM_BINDGEN_BIN = cargoProgram("wasm-bindgen", "wasm-bindgen-cli", "wasm-bindgen");
  process.env.ESBUILD_BIN = npmProgram("esbuild");
  announce("Compiling the Worker to WebAssembly (a few minutes the first time)");
  // wasm-opt's passes take a minute, and leave this crate no smaller once it is gzipped.
  run(workerBuild, ["--release", "--no-opt", "--out-dir", directory, "--", "--locked"], "stderr");
  const glue = join(directory, "index.js");
  writeFileSync(glue, QUEUE_MICROTASK + readFileSync(glue, "utf8"));
}

/** Runs `make` unless `directory` was made from files with the content that `inputs` have now. */
async function unlessCurrent(
  directory: string,
  inputs: string[],
  make: () => void | Promise<void>,
): Promise<void> {
  const stamp = join(directory, ".inputs");
  const digest = digestOf(inputs);
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  rmSync(stamp, { force: true });
  await make();
  writeFileSync(stamp, digest);
}

function digestOf(patterns: string[]): string {
  const hash = createHash("sha256");
  for (const path of globSync(patterns).sort()) {
    if (statSync(path).isFile()) hash.update(`${path}\0`).update(readFileSync(path));
  }
  return hash.digest("hex");
}
