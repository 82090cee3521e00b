/** Every check of `npm test`. Each step sets up what it needs, so any can run alone. */

import { cpSync, globSync } from "node:fs";
import { build, buildAssets, buildWorker } from "./build.ts";
import { checkApiTypes, checkPythonModels, checkReference } from "./generate.ts";
import { installPackages } from "./packages.mjs";
import { lintPython, testPython } from "./python.ts";
import {
  setUpChromium,
  setUpPostgres,
  setUpRust,
  setUpRustComponent,
  setUpTemporal,
  WASM_TARGET,
} from "./setup.ts";
import { announce, npmProgram, run, runInBackground } from "./shell.ts";

type Steps = Record<string, () => void | Promise<void>>;

/** These never wait, so in a whole run they fill the time in which the other steps do. */
const BACKGROUND_STEPS = ["native", "clippy"];

const STEPS: Steps = {
  rustfmt() {
    setUpRustComponent("rustfmt");
    for (const manifest of globSync("{.,tests/fuzz}/Cargo.toml")) {
      run("cargo", ["fmt", "--check", "--manifest-path", manifest]);
    }
  },
  lint: () => run(npmProgram("biome"), ["check", "--error-on-warnings"]),
  types() {
    const projects = globSync([
      "tsconfig.json",
      "{dashboard,examples/*,src/cloudflare/glue}/tsconfig.json",
    ]);
    for (const project of projects) run(npmProgram("tsc"), ["--project", project]);
  },
  "api-types": checkApiTypes,
  reference: checkReference,
  imports: () => runTestFiles("imports"),
  async native() {
    setUpRust();
    await buildAssets();
    run("cargo", ["test", "--locked"]);
  },
  async clippy() {
    setUpRustComponent("clippy");
    await buildAssets();
    clippy("--locked", "--all-targets");
    // The release profile shares its compiled macros with the Worker's build.
    clippy("--locked", "--release", `--target=${WASM_TARGET}`);
    lintFuzzTargets();
  },
  e2e: () => nodeTests("e2e", () => installPackages("tests/e2e/providers")),
  client: () => nodeTests("client"),
  async python() {
    checkPythonModels();
    lintPython();
    setUpTemporal();
    await build();
    testPython();
  },
  engines: () =>
    nodeTests("engines", () => {
      setUpTemporal();
      setUpPostgres();
      installPackages("tests/engines/vercel");
    }),
  dashboard: () => nodeTests("dashboard", setUpChromium),
  cli: () => nodeTests("cli"),
  async "dry-run"() {
    await buildWorker();
    run(npmProgram("wrangler"), ["deploy", "--dry-run"]);
  },
};

/** Runs the named steps, or all. A failure does not stop the rest, so one run shows every fault. */
export async function test(names: string[]): Promise<void> {
  const unknown = names.find((name) => !Object.hasOwn(STEPS, name));
  if (unknown) throw new Error(`No step "${unknown}". Steps: ${Object.keys(STEPS).join(" ")}`);
  // These keep wrangler from calling out.
  process.env.WRANGLER_SEND_METRICS = "false";
  process.env.WRANGLER_HIDE_BANNER = "true";
  process.env.CLOUDFLARE_CF_FETCH_ENABLED = "false";

  const steps = names.length > 0 ? stepsWhere((name) => names.includes(name)) : await wholeRun();
  const report: string[] = [];
  for (const [name, step] of Object.entries(steps)) {
    announce(name);
    const startedAt = Date.now();
    const outcome = (await passes(step)) ? "ok" : "FAILED";
    report.push(`${outcome.padEnd(7)}${name} (${Math.round((Date.now() - startedAt) / 1000)} s)`);
  }
  announce("Summary");
  console.log(report.join("\n"));
}

function stepsWhere(isWanted: (name: string) => boolean): Steps {
  return Object.fromEntries(Object.entries(STEPS).filter(([name]) => isWanted(name)));
}

/** Starts the background steps. The last of the steps that it gives waits for them. */
async function wholeRun(): Promise<Steps> {
  // Both processes need these, and must not make them at once.
  setUpRustComponent("clippy");
  await buildAssets();
  const task = [...process.execArgv, "scripts/tasks.ts", "test", ...BACKGROUND_STEPS];
  return {
    ...stepsWhere((name) => !BACKGROUND_STEPS.includes(name)),
    [BACKGROUND_STEPS.join(", ")]: runInBackground(process.execPath, task),
  };
}

function clippy(...flags: string[]): void {
  run("cargo", ["clippy", ...flags, "--", "--deny=warnings"]);
}

function lintFuzzTargets(): void {
  // The fuzz crate has no lockfile of its own, and is checked with the Worker's versions.
  cpSync("Cargo.lock", "tests/fuzz/Cargo.lock");
  const folder = `--target-dir=${process.env.CARGO_TARGET_DIR ?? "target"}`;
  // Nothing is linked, so naming a libFuzzer that does not exist saves compiling it.
  process.env.CUSTOM_LIBFUZZER_PATH = "/none/libfuzzer.a";
  clippy("--release", "--manifest-path=tests/fuzz/Cargo.toml", folder);
}

async function passes(step: () => void | Promise<void>): Promise<boolean> {
  try {
    await step();
    return true;
  } catch (error) {
    console.error(error instanceof Error ? error.message : error);
    process.exitCode = 1;
    return false;
  }
}

async function nodeTests(area: string, setUp?: () => void): Promise<void> {
  setUp?.();
  await build();
  runTestFiles(area);
}

function runTestFiles(area: string): void {
  const files = globSync(`tests/${area}/*.test.mjs`).sort();
  if (files.length === 0) throw new Error(`tests/${area} holds no tests`);
  run(process.execPath, [
    "--conditions=hookwait-source",
    "--test",
    "--test-reporter=spec",
    // Each file starts its own runtime and spends much of its time waiting on it.
    "--test-concurrency=3",
    "--test-timeout=600000",
    ...files,
  ]);
}
