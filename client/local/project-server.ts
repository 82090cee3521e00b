/** The local server that belongs to a project: its port, storage and secrets outlive a restart. */

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { readEnvFileIfAny, writeEnvFile } from "./files.ts";
import { freePortFrom, isTaken } from "./ports.ts";
import { CLIENT_SECRETS, generateSecrets } from "./secrets.ts";
import { type LocalServer, type LocalServerOptions, startLocalServer } from "./server.ts";
import { DEV_ENV_FILE, makeStateFolder, STATE_FOLDER } from "./state-folder.ts";
import { UserFacingError } from "./user-facing-error.ts";

/** Where a project's first run starts to look for a free port. */
export const FIRST_PORT = 8787;
/** The config's values of these are for a deployment, so here only `.dev.vars` can set them. */
const LOCAL_SETTINGS = ["ALLOW_LOOPBACK_CALLBACKS", "PUBLIC_URL"];
/** Which process last ran on this folder's storage, and where. */
const RUNNING_FILE = join(STATE_FOLDER, "running");

/** How to run a project's server. */
export interface ProjectServerOptions
  extends Pick<LocalServerOptions, "config" | "env" | "workers" | "onLog"> {
  /** Default: the last one used here. */
  port: number | undefined;
  /** The origin that its URLs name. Default: `PUBLIC_URL` in `.dev.vars`, or else its own. */
  publicUrl: string | undefined;
}

/** A project's running server, with what it takes to reach it. */
export interface ProjectServer extends LocalServer {
  /** The environment that a client of this server needs. */
  clientEnv: Record<string, string>;
}

/** Starts the server whose storage and secrets belong to the current folder. */
export async function startProjectServer(options: ProjectServerOptions): Promise<ProjectServer> {
  const { config, env, workers, onLog } = options;
  const port = options.port ?? (await choosePort());
  await claimStorage(port);
  const url = `http://127.0.0.1:${port}`;
  const devVarsFile = join(dirname(config ?? "."), ".dev.vars");
  const secrets = localSecrets(url, devVarsFile);

  onLog(`Starting hookwait${config ? ` with ${config}` : ""}`);
  const vars = { ...secrets, PUBLIC_URL: url, ...localSettings(devVarsFile, env) };
  if (options.publicUrl) vars.PUBLIC_URL = options.publicUrl;
  const server = await startLocalServer({
    directory: STATE_FOLDER,
    config,
    env,
    port,
    vars,
    joinRegistry: true,
    workers,
    onLog,
  });
  return { ...server, clientEnv: { HOOKWAIT_URL: url, ...pick(secrets, CLIENT_SECRETS) } };
}

/** The secrets to run with. What a client needs is saved beside `url`, for the other commands. */
function localSecrets(url: string, devVarsFile: string): Record<string, string> {
  const generated = generateSecrets();
  const { HOOKWAIT_URL: _lastUrl, ...saved } = readEnvFileIfAny(DEV_ENV_FILE);
  const own = pick(readEnvFileIfAny(devVarsFile), Object.keys(generated));
  // A saved master or id key is never overwritten: the storage may still depend on it.
  const kept = { ...generated, ...saved, ...pick(own, CLIENT_SECRETS) };
  writeEnvFile(DEV_ENV_FILE, { HOOKWAIT_URL: url, ...kept });
  return { ...kept, ...own, ...pick(process.env, CLIENT_SECRETS) };
}

/** As with wrangler, an environment's own file takes the place of the plain one. */
function localSettings(devVarsFile: string, env: string | undefined): Record<string, string> {
  const file = env && existsSync(`${devVarsFile}.${env}`) ? `${devVarsFile}.${env}` : devVarsFile;
  return pick(readEnvFileIfAny(file), LOCAL_SETTINGS);
}

function pick(values: Record<string, string | undefined>, names: string[]): Record<string, string> {
  const entries = names.map((name) => [name, values[name]?.trim()]);
  return Object.fromEntries(entries.filter(([, value]) => value));
}

/** Only a first run moves to a free port: later, the port is part of URLs that were handed out. */
async function choosePort(): Promise<number> {
  const lastUrl = readEnvFileIfAny(DEV_ENV_FILE).HOOKWAIT_URL;
  return lastUrl ? Number(new URL(lastUrl).port || 80) : freePortFrom(FIRST_PORT);
}

/** Two runtimes on the same files would each fire the alarms and overwrite the other's state. */
async function claimStorage(port: number): Promise<void> {
  const { PID: pid, PORT: lastPort } = readEnvFileIfAny(RUNNING_FILE);
  if (pid && isAlive(Number(pid)) && (await isTaken(Number(lastPort)))) {
    throw new UserFacingError(`hookwait is already running in this folder, on port ${lastPort}`);
  }
  if (await isTaken(port))
    throw new UserFacingError(`Port ${port} is in use`, "Choose another with --port.");
  makeStateFolder();
  writeEnvFile(RUNNING_FILE, { PID: String(process.pid), PORT: String(port) });
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
