/** What hookwait asks of wrangler: to read a config, list secrets and upload. */

import { type SpawnSyncOptions, spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { stripVTControlCharacters } from "node:util";
import { readText } from "./files.ts";
import { UserFacingError } from "./user-facing-error.ts";

/** One Worker: a config file, and an environment in it. */
export interface WorkerRef {
  config: string;
  env: string | undefined;
}

/** The parts of a config that a deploy checks, with its environment applied. */
export interface WorkerConfig {
  name: string;
  /** With those that are written as `unsafe.bindings`. */
  vars: Record<string, unknown>;
  objectClasses: string[];
  /** When running objects take a deploy, if the config says. */
  updateMode: string | undefined;
}

/** What a deploy came to. */
export interface Upload {
  /** Cloudflare's id for this version of the Worker. */
  id: string;
  /** Where it is served, as wrangler words it. */
  served: string[];
}

/** Reads a config as wrangler would when it deploys. */
export async function readConfig(ref: WorkerRef): Promise<WorkerConfig> {
  const { unstable_readConfig } = await import("wrangler");
  try {
    const config = unstable_readConfig(ref, { hideWarnings: true });
    const { name = "", vars, unsafe, durable_objects } = config;
    const bindings: Record<string, unknown>[] = unsafe?.bindings ?? [];
    const rawVars = bindings
      .filter(({ type }) => type === "plain_text" || type === "secret_text" || type === "json")
      .map((binding) => [binding.name, binding.text ?? binding.json]);
    return {
      name,
      vars: { ...vars, ...Object.fromEntries(rawVars) },
      objectClasses: durable_objects.bindings.map((each) => each.class_name),
      updateMode: durable_objects.code_update_strategy?.mode,
    };
  } catch (error) {
    const [message = "", ...details] = describeError(error).split("\n");
    throw new UserFacingError(message, ...details.filter((line) => line.trim()));
  }
}

/** One of wrangler's errors, with the config's file and line if it has them. */
export function describeError(error: unknown): string {
  const { message, location } = error as Error & { location?: { file: string; line: number } };
  return (
    (location ? `${location.file}:${location.line}: ` : "") + stripVTControlCharacters(message)
  );
}

/** The names of the deployed Worker's secrets: none if it was never deployed. */
export function secretNames(ref: WorkerRef): string[] {
  const { status, stdout, stderr } = wrangler(["secret", "list", "--format=json"], ref, {
    // At another log level, wrangler prints more than the list, or less.
    env: { ...process.env, WRANGLER_LOG: "log" },
  });
  const [printed, complaint] = [stdout, stderr].map((text) =>
    stripVTControlCharacters(String(text)),
  );
  // The list comes last, after any notice about proxies or accounts.
  const list = /^\[\s*(\{.*\}\s*)?\]\s*$/ms.exec(printed ?? "")?.[0];
  if (status === 0 && list) return JSON.parse(list).map(({ name }: { name: string }) => name);
  if (/Worker ".+"( \(env: .+\))? not found\./.test(complaint ?? "")) return [];
  // To take any other failure as "no secrets" would replace the keys of a live deployment.
  throw new UserFacingError(
    "wrangler could not list the Worker's secrets, so nothing was deployed",
    ...(complaint ?? "").split("\n").filter((line) => line.trim()),
    "If you are not logged in, run `npx wrangler login` or set CLOUDFLARE_API_TOKEN.",
  );
}

/** Has wrangler prepare the upload, without contacting Cloudflare. */
export function dryRun(ref: WorkerRef): void {
  const { status } = wrangler(["deploy", "--dry-run"], ref, { stdio: "inherit" });
  if (status !== 0) throw new UserFacingError("wrangler could not prepare the upload");
}

/** Deploys the Worker, with `secrets` added to those it has. */
export function upload(
  ref: WorkerRef,
  { updateMode }: WorkerConfig,
  secrets: Record<string, string> = {},
): Upload {
  const scratch = mkdtempSync(join(tmpdir(), "hookwait-deploy-"));
  const [secretsFile, outputFile] = [join(scratch, "secrets.json"), join(scratch, "output")];
  try {
    writeFileSync(secretsFile, JSON.stringify(secrets), { mode: 0o600 });
    writeFileSync(outputFile, "");
    const hasSecrets = Object.keys(secrets).length > 0;
    const args = ["deploy", ...(hasSecrets ? [`--secrets-file=${secretsFile}`] : [])];
    // By default wrangler leaves busy objects on the old code and settings for 5 minutes.
    if (!updateMode) args.push("--durable-objects-code-update-mode", "immediate");
    const env = { ...process.env, WRANGLER_OUTPUT_FILE_PATH: outputFile };
    const { status } = wrangler(args, ref, { stdio: "inherit", env });
    const entries = readText(outputFile)
      .split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));
    const deployed = entries.find((entry) => entry.type === "deploy");
    // wrangler also exits with 0 when the user declines one of its prompts.
    if (status !== 0 || !deployed?.version_id)
      throw new UserFacingError("wrangler did not finish the deploy");
    return { id: deployed.version_id, served: deployed.targets ?? [] };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

function wrangler(
  args: string[],
  { config, env }: WorkerRef,
  options: SpawnSyncOptions,
): ReturnType<typeof spawnSync> {
  const program = new URL("bin/wrangler.js", import.meta.resolve("wrangler/package.json"));
  const flags = [`--config=${config}`, `--env=${env ?? ""}`];
  return spawnSync(process.execPath, [fileURLToPath(program), ...args, ...flags], options);
}
