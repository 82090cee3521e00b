/** What each setting means. The names are held against the Worker's source, which gives the defaults. */

import { readFileSync } from "node:fs";
import { code, table } from "./markdown.ts";

interface Var {
  meaning: string;
  /** What applies when it is not set, for a var whose default is no number. */
  unset?: string;
  /** Writes a number that is not a plain count. */
  format?: (value: number) => string;
}

const VARS: Record<string, Var> = {
  PUBLIC_URL: {
    meaning:
      "The origin of the URLs that hookwait gives out. Some providers sign the URL, so it must be the one that they call",
    unset: "The request's origin",
  },
  ORCHESTRATORS: { meaning: "The [named engines](callbacks.md#targets)", unset: "None" },
  ALLOW_LOOPBACK_CALLBACKS: {
    meaning: "`true` allows `http://` callbacks to the same machine. It is for local use only",
    unset: "Off",
  },
  JURISDICTION: {
    meaning:
      "`eu`, `us`, `fedramp` or `fedramp-high`: [keeps all stored data there](partitions.md#where-data-lives). Set it before the first deploy",
    unset: "None",
  },
  WEBHOOK_WAITER_MAX_PER_ENDPOINT: { meaning: "The most live waiters on one endpoint" },
  WEBHOOK_WAITER_MAX_PER_ENVIRONMENT: { meaning: "The most live waiters in the whole deployment" },
  WEBHOOK_WAITER_MAX_SHAPES: { meaning: "The most [shapes](waiters.md#limits) on one endpoint" },
  WEBHOOK_INGEST_MAX_PER_SECOND: {
    meaning: "The [rate](api.md#ingest) at which one endpoint takes verified requests",
  },
  WEBHOOK_CALLBACK_CONCURRENCY: {
    meaning:
      "The most callbacks in flight to one destination. While one slow URL has them all, its other URLs get a few more",
  },
  WEBHOOK_RETENTION: {
    meaning:
      "How long deliveries and ended waiters are [kept](operations.md#retention-and-erasure)",
    format: (ms) => code(`${ms / 86_400_000}d`),
  },
  WEBHOOK_STORAGE_LIMIT: {
    meaning: "The bytes that one endpoint may store. It [drops history](operations.md#room) to fit",
    format: (bytes) => `${bytes / 1e9} GB`,
  },
};

const SECRETS: Record<string, string> = {
  HOOKWAIT_API_KEY: "Opens the whole API. Your code, the CLI and the dashboard use it",
  HOOKWAIT_CALLBACK_SECRET:
    "Signs callbacks, so your receivers need it too. It is `whsec_` followed by base64",
  HOOKWAIT_MASTER_KEY: "Encrypts the endpoints' secrets and the targets' URLs in storage",
  HOOKWAIT_ID_KEY:
    "Marks ids and URLs, so that made-up ones are refused. **Never change it:** every id, URL and `hwk_` key would stop working",
  HOOKWAIT_WAITER_KEY:
    "Optional. This *waiter key* opens what a [`run` key](keys.md#roles) with no scope does",
  ALERT_URL: "Optional. [Alerts](operations.md#alerts) are posted there",
};

/** A binding, which no operator gives a value. */
const VERSION_BINDING = "CF_VERSION_METADATA";
const THIS_FILE = "scripts/reference/settings.ts";
const SOURCES = ["src/model/settings.rs", "src/model/orchestrator.rs", "src/base/limits.rs"];
/** A call such as `vars.count("NAME", 25)`, with the name and what follows it. */
const READ = /\b(?:vars|Vars\(env\))\s*\.\w+\(\s*"([A-Z_]+)"(?:,\s*([^,)]+))?/g;

/** The tables of vars and of secrets. Throws unless they have just the names that the Worker reads. */
export function settings(): string[] {
  const rust = SOURCES.map((file) => readFileSync(file, "utf8")).join("");
  const defaults = new Map([...rust.matchAll(READ)].map(([, name = "", value]) => [name, value]));
  const described = [...Object.keys({ ...VARS, ...SECRETS }), VERSION_BINDING];
  const missing = [...defaults.keys()].find((name) => !described.includes(name));
  if (missing) throw new Error(`The Worker reads ${missing}. Describe it in ${THIS_FILE}`);
  const unread = described.find((name) => !defaults.has(name));
  if (unread) throw new Error(`The Worker does not read ${unread}. Remove it from ${THIS_FILE}`);
  const vars = Object.entries(VARS).map(([name, it]) => [
    code(name),
    shownDefault(name, it, defaults.get(name) ?? "None", rust),
    it.meaning,
  ]);
  const secrets = Object.entries(SECRETS).map(([name, meaning]) => [code(name), meaning]);
  return [table(["Var", "Default", "Meaning"], vars), table(["Secret", "Use"], secrets)];
}

function shownDefault(name: string, it: Var, expression: string, rust: string): string {
  const { unset, format = (count) => count.toLocaleString("en") } = it;
  if (unset && ["None", "false"].includes(expression)) return unset;
  const value = product(expression, rust);
  if (Number.isNaN(value)) throw new Error(`Cannot show the default of ${name}: ${expression}`);
  return format(value);
}

/** The value of a product of numbers and constants, such as `30 * DAY_MS`, or else NaN. */
function product(expression: string, rust: string): number {
  const factors = expression.split(" * ").map((factor) => {
    const constant = /^\w+$/.test(factor) && rust.match(`const ${factor}: \\w+ = (.*);`)?.[1];
    return constant ? product(constant, rust) : Number(factor.replaceAll("_", ""));
  });
  return factors.reduce((a, b) => a * b);
}
