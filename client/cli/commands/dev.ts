import { once } from "node:events";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { CliError } from "../../local/failure.ts";
import {
  CONFIG_OPTIONS,
  DEV_ENV_FILE,
  findConfig,
  makeStateFolder,
  readEnvFileIfAny,
  STATE,
  writeEnvFile,
} from "../../local/project.ts";
import { generateSecrets } from "../../local/secrets.ts";
import { type DevServer, startDevServer } from "../../local/server.ts";
import { command, type Values, wholeNumber } from "../command.ts";
import { fields, indented, note, print } from "../terminal.ts";

const FIRST_PORT = 8787;
const CLIENT_SECRETS = ["HOOKWAIT_API_KEY", "HOOKWAIT_CALLBACK_SECRET"];
/** Which process last ran on this folder's storage, and where. */
const RUNNING_FILE = join(STATE, "running");

export const DEV_OPTIONS = {
  port: { value: "N", help: `Default: the last one used here, at first ${FIRST_PORT}` },
  "public-url": { value: "URL", help: "The origin of a tunnel that real providers send to" },
  ...CONFIG_OPTIONS,
} as const;

export interface LocalServer extends DevServer {
  /** The environment that a client of this server needs. */
  clientEnv: Record<string, string>;
}

export const dev = command({
  summary: "Run hookwait on 127.0.0.1",
  details: [
    `Storage and generated secrets are kept in ${STATE}/, so URLs outlive a restart.`,
    "HOOKWAIT_API_KEY and HOOKWAIT_CALLBACK_SECRET are taken from the environment if set.",
  ],
  options: DEV_OPTIONS,
  run: async (options) => serve(await startLocal(options)),
});

/** Starts the server whose storage and secrets belong to the current folder. */
export async function startLocal(options: Values<typeof DEV_OPTIONS>): Promise<LocalServer> {
  const config = findConfig(options.config);
  const port = await choosePort(options.port);
  await claimStorage(port);
  const url = `http://127.0.0.1:${port}`;
  const secrets = localSecrets(url, join(dirname(config ?? "."), ".dev.vars"));

  note(`Starting hookwait${config ? ` with ${config}` : ""}`);
  const vars = { ...secrets, PUBLIC_URL: options["public-url"] ?? url };
  const { env } = options;
  const server = await startDevServer({
    directory: STATE,
    config,
    env,
    port,
    vars,
    joinRegistry: true,
    onLog: note,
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

/** Says how to use the server, and keeps it up until a signal comes. */
export async function serve({ url, ended, stop }: DevServer): Promise<void> {
  let isStopping = false;
  for (const signal of ["SIGINT", "SIGTERM"]) {
    process.on(signal, () => {
      isStopping = true;
      void stop();
    });
  }
  print(directions(url));
  await ended;
  if (!isStopping) throw new CliError("The local server ended by itself");
}

function directions(url: string): string[] {
  const isKeyInEnv = Boolean(process.env.HOOKWAIT_API_KEY?.trim());
  const places = {
    Dashboard: `${url}/dashboard`,
    "API key": `HOOKWAIT_API_KEY in ${isKeyInEnv ? "the environment" : DEV_ENV_FILE}`,
    Storage: join(STATE, "storage"),
  };
  const tryIt = [
    ...(isKeyInEnv ? [] : [`set -a; . ./${DEV_ENV_FILE}; set +a`]),
    `curl -H "Authorization: Bearer $HOOKWAIT_API_KEY" ${url}/api/v1/webhooks/endpoints`,
  ];
  return [
    "",
    `hookwait is running at ${url}`,
    ...indented(fields(places)),
    "",
    "Try it from another terminal in this folder:",
    ...indented(tryIt),
    "",
    "Ctrl-C stops it.",
  ];
}

function pick(values: Record<string, string | undefined>, names: string[]): Record<string, string> {
  const entries = names.map((name) => [name, values[name]?.trim()]);
  return Object.fromEntries(entries.filter(([, value]) => value));
}

/** Only a first run moves to a free port: later, the port is part of URLs that were handed out. */
async function choosePort(given: string | undefined): Promise<number> {
  if (given !== undefined) return wholeNumber("port", given, 1, 65_535);
  const lastUrl = readEnvFileIfAny(DEV_ENV_FILE).HOOKWAIT_URL;
  if (lastUrl) return Number(new URL(lastUrl).port || 80);
  let port = FIRST_PORT;
  while (await isTaken(port)) port++;
  return port;
}

/** Two runtimes on the same files would each fire the alarms and overwrite the other's state. */
async function claimStorage(port: number): Promise<void> {
  const { PID: pid, PORT: lastPort } = readEnvFileIfAny(RUNNING_FILE);
  if (pid && isAlive(Number(pid)) && (await isTaken(Number(lastPort)))) {
    throw new CliError(`hookwait is already running in this folder, on port ${lastPort}`);
  }
  if (await isTaken(port))
    throw new CliError(`Port ${port} is in use`, "Choose another with --port.");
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

async function isTaken(port: number): Promise<boolean> {
  const probe = createServer().listen(port, "127.0.0.1");
  try {
    await once(probe, "listening");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") return true;
    throw error;
  }
  await once(probe.close(), "close");
  return false;
}
