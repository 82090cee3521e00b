/** Builds the dashboard, the Worker that embeds it, and the npm package's JavaScript. */

import { createHash } from "node:crypto";
import {
  chmodSync,
  cpSync,
  existsSync,
  globSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join, resolve } from "node:path";
import esbuild from "esbuild";
import { WRANGLER_CONFIGS } from "../client/local/config-file.ts";
import { defaultConfig } from "../client/local/default-config.ts";
import { buildDashboard } from "../dashboard/build.ts";
import { cargoProgram, setUpRust, WASM_TARGET } from "./setup.ts";
import { announce, npmProgram, run } from "./shell.ts";

const TARGET = resolve(process.env.CARGO_TARGET_DIR ?? "target");
const GLUE = "src/cloudflare/glue";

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
  const compiled = join(TARGET, "worker-build");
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

async function compileWorker(directory: string): Promise<void> {
  setUpRust();
  const bindgen = cargoProgram("wasm-bindgen", "wasm-bindgen-cli", "wasm-bindgen");
  announce("Compiling the Worker to WebAssembly (a few minutes the first time)");
  run("cargo", ["build", "--release", "--locked", `--target=${WASM_TARGET}`], "stderr");
  const compiled = join(TARGET, WASM_TARGET, "release/hookwait.wasm");
  const bindings = join(directory, "bindings");
  const flags = ["--target=web", "--no-typescript", "--omit-default-module-path"];
  const names = [`--out-dir=${bindings}`, "--out-name=index"];
  run(bindgen, [...flags, "--experimental-reset-state-function", ...names, compiled], "stderr");
  renameSync(join(bindings, "index_bg.wasm"), join(directory, "index_bg.wasm"));
  await esbuild.build({
    entryPoints: [join(GLUE, "entry.ts")],
    outfile: join(directory, "index.js"),
    alias: { "hookwait:rust": join(bindings, "index.js"), "hookwait:glue": resolve(GLUE) },
    external: ["./index_bg.wasm", "cloudflare:workers"],
    bundle: true,
    format: "esm",
    minify: true,
    // wasm-bindgen lists a module once for each function that is imported from it.
    logOverride: { "duplicate-object-key": "silent" },
  });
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
