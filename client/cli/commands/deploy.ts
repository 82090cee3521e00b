/** `hookwait deploy`: from a config to a healthy Worker on Cloudflare. */

import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { findConfig } from "../../local/config-file.ts";
import { readEnvFileIfAny, writeEnvFile } from "../../local/files.ts";
import { type Expected, healthProblem } from "../../local/health.ts";
import { packageVersion } from "../../local/package-root.ts";
import { originAmong, recordPublicUrl } from "../../local/public-url.ts";
import { generateSecrets } from "../../local/secrets.ts";
import { makeStateFolder, STATE_FOLDER } from "../../local/state-folder.ts";
import { UserFacingError } from "../../local/user-facing-error.ts";
import {
  dryRun,
  readConfig,
  secretNames,
  upload,
  type WorkerConfig,
  type WorkerRef,
} from "../../local/wrangler.ts";
import { command } from "../command.ts";
import { CONFIG_OPTIONS } from "../config-options.ts";
import { examine, failures, isOperator } from "../doctor/examine.ts";
import { requestsTo } from "../doctor/requests.ts";
import { fields, indented, note, print } from "../terminal.ts";

/** A new host name can take a minute or more to resolve and get its certificate. */
const HEALTH_ATTEMPTS = 40;
/** A bad setting lasts, but the version before this one may still answer for a few seconds. */
const LASTING_ATTEMPTS = 4;
const HEALTH_PAUSE_MS = 3_000;

/** Uploads the Worker with the secrets that it lacks, waits until it is healthy, and examines it. */
export const deploy = command({
  summary: "Deploy to Cloudflare, generating the secrets that are missing",
  details: [
    `A secret that exists is never replaced. New ones are saved in ${STATE_FOLDER}/.`,
    "If the Worker has no ALERT_URL, it is given the environment's.",
    "It ends with the checks of `hookwait doctor`, given the saved key or HOOKWAIT_API_KEY.",
  ],
  options: {
    "dry-run": { help: "Check the config and the upload without contacting Cloudflare" },
    "no-doctor": { help: "Leave out the checks of `hookwait doctor`" },
    ...CONFIG_OPTIONS,
  },
  async run(options) {
    const config = findConfig(options.config);
    if (!config)
      throw new UserFacingError("This folder has no hookwait config", "Run `hookwait init` first.");
    const ref = { config, env: options.env ?? process.env.CLOUDFLARE_ENV };
    const worker = await readConfig(ref);
    checkForProduction(worker, ref);
    if (options["dry-run"]) return dryRun(ref);

    const keyFile = join(STATE_FOLDER, "deployed", `${worker.name}.env`);
    note(`Reading which secrets ${worker.name} has`);
    const present = [...secretNames(ref), ...Object.keys(worker.vars)];
    const secrets = { ...missingSecrets(present, keyFile), ...missingAlertUrl(present) };
    note(`Deploying ${worker.name}`);
    const first = upload(ref, worker, secrets);
    const { PUBLIC_URL } = worker.vars;
    const url = PUBLIC_URL ? String(PUBLIC_URL) : await setPublicUrl(ref, first.served);
    const last = PUBLIC_URL ? first : upload(ref, worker);
    const saved = readEnvFileIfAny(keyFile);
    if (saved.HOOKWAIT_API_KEY) writeEnvFile(keyFile, { ...saved, HOOKWAIT_URL: url });
    await waitUntilHealthy(url, { version: packageVersion(), upload: last.id });
    if (worker.updateMode === "deferred") {
      note(`${config} defers updates, so busy endpoints still have the old code and settings.`);
    }
    if (!present.includes("ALERT_URL") && !secrets.ALERT_URL) {
      note("To be told when runs are being lost, deploy with ALERT_URL set to a Slack webhook.");
    }
    if (!options["no-doctor"]) await endWithDoctor(url, saved.HOOKWAIT_API_KEY);
    print(nextSteps(url, saved.HOOKWAIT_API_KEY && keyFile));
  },
});

/** wrangler only warns of these, and would deploy a Worker that cannot run or is not safe. */
function checkForProduction(
  { objectClasses, vars }: WorkerConfig,
  { config, env }: WorkerRef,
): void {
  if (!objectClasses.includes("EndpointObject")) {
    const table = env ? `[env.${env}.durable_objects]` : "[durable_objects]";
    throw new UserFacingError(
      `${config} has no ${table} that binds EndpointObject`,
      "An environment inherits no bindings: repeat those of the top level in it.",
    );
  }
  if ("ALERT_URL" in vars) {
    throw new UserFacingError(
      `${config} has ALERT_URL among its vars, but whoever knows that URL can post to it`,
      "Remove it, and deploy with ALERT_URL in the environment, which makes it a secret.",
    );
  }
  // The Worker trims the value and ignores its case. U+0085 is white space to Rust alone.
  if (/^[\s\u0085]*true[\s\u0085]*$/i.test(String(vars.ALLOW_LOOPBACK_CALLBACKS))) {
    throw new UserFacingError(
      `${config} sets ALLOW_LOOPBACK_CALLBACKS`,
      "Remove it. `hookwait dev` sets it by itself.",
    );
  }
}

/**
 * Values for the secrets that the Worker lacks. Cloudflare never gives a secret back, so they are
 * saved before they are uploaded, and one that an earlier attempt saved is used again.
 */
function missingSecrets(present: string[], keyFile: string): Record<string, string> {
  const saved = readEnvFileIfAny(keyFile);
  const missing = Object.entries(generateSecrets()).filter(([name]) => !present.includes(name));
  if (missing.length === 0) return {};
  const secrets = Object.fromEntries(missing.map(([name, fresh]) => [name, saved[name] || fresh]));
  makeStateFolder();
  writeEnvFile(keyFile, { ...saved, ...secrets });
  note(`Adding ${Object.keys(secrets).join(", ")}. The values are in ${keyFile}: back it up.`);
  return secrets;
}

/** The operator has this one elsewhere, so it is not saved. */
function missingAlertUrl(present: string[]): Record<string, string> {
  const url = process.env.ALERT_URL?.trim();
  if (!url || present.includes("ALERT_URL")) return {};
  // The Worker has the last word, but a secret that it refuses would not be replaced by a deploy.
  if (URL.parse(url)?.protocol !== "https:") {
    throw new UserFacingError("ALERT_URL must be a URL that starts with https://");
  }
  note("Adding ALERT_URL from the environment");
  return { ALERT_URL: url };
}

async function setPublicUrl(ref: WorkerRef, served: string[]): Promise<string> {
  const url = originAmong(served);
  if (!url) {
    throw new UserFacingError(
      "The Worker is deployed, but its routes do not say which origin is its own",
      `Add PUBLIC_URL to the vars in ${ref.config} and deploy again.`,
    );
  }
  await recordPublicUrl(ref, url);
  note(`Added PUBLIC_URL = "${url}" to ${ref.config}. Deploying again with it`);
  return url;
}

async function waitUntilHealthy(url: string, expected: Expected): Promise<void> {
  note(`Checking ${url}/health`);
  for (let attempt = 1; ; attempt++) {
    const problem = await healthProblem(url, expected);
    if (!problem) return;
    if (attempt >= (problem.isLasting ? LASTING_ATTEMPTS : HEALTH_ATTEMPTS)) {
      throw new UserFacingError(
        `The Worker is deployed, but is not healthy: ${problem.message}`,
        ...problem.advice,
      );
    }
    if (attempt % 5 === 1) note(`Not healthy yet: ${problem.message}`);
    await sleep(HEALTH_PAUSE_MS);
  }
}

/** A later deploy may have no key, or a saved one that has been rotated since. That is no failure. */
async function endWithDoctor(baseURL: string, savedKey: string | undefined): Promise<void> {
  const { HOOKWAIT_URL, HOOKWAIT_API_KEY } = process.env;
  const isForThis = !HOOKWAIT_URL || URL.parse(HOOKWAIT_URL)?.origin === new URL(baseURL).origin;
  for (const accessToken of [savedKey, isForThis && HOOKWAIT_API_KEY]) {
    if (!accessToken) continue;
    const connection = { baseURL, accessToken };
    // Any other failure is for the doctor to explain.
    if (!(await isOperator(requestsTo(connection)).catch(() => true))) continue;
    const failed = failures(await examine({ connection }));
    if (failed.length === 0) return;
    throw new UserFacingError(
      `The Worker is deployed, but these checks failed: ${failed.join(", ")}`,
      "`npx hookwait doctor` runs them again.",
    );
  }
  note(
    "Only /health was checked. For the rest, run `npx hookwait doctor` with the Worker's API key.",
  );
}

function nextSteps(url: string, keyFile: string | undefined): string[] {
  const apply = keyFile
    ? `npx hookwait apply --env-file ${keyFile}`
    : `HOOKWAIT_URL=${url} HOOKWAIT_API_KEY=... npx hookwait apply`;
  return [
    "",
    `hookwait is healthy at ${url}`,
    ...indented(fields({ Dashboard: `${url}/dashboard`, Secrets: keyFile })),
    "",
    "Next, create your endpoints and get the URLs to give to their providers:",
    `  ${apply}`,
  ];
}
