/** A deployment of 0.1.0 with waiters asleep: made by that release's build, or read from its files. */

import { globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { bodyOf, ORDER_PATH, payment } from "../../e2e/support/deployment.mjs";
import { eventually, sendStripe, startReceiver, startWorker } from "../../e2e/support/index.mjs";

const NOTES = join(import.meta.dirname, "notes.json");
const DATABASES = join(import.meta.dirname, "storage");

export const ENTRY = join(import.meta.dirname, "entry.mjs");
export const STRIPE_SECRET = "whsec_upgrade";
export const APP = "https://app.example.com";
export const VARS = {
  PUBLIC_URL: "https://hookwait.acme.workers.dev",
  ORCHESTRATORS: { app: { type: "http", url: `${APP}/named` } },
};
export const SECRETS = {
  HOOKWAIT_API_KEY: "a".repeat(40),
  HOOKWAIT_MASTER_KEY: "m".repeat(40),
  HOOKWAIT_ID_KEY: "i".repeat(40),
  HOOKWAIT_CALLBACK_SECRET: `whsec_${"c".repeat(44)}`,
};

/** Leaves the real 0.1.0 running on `storage`. The notes are what the outside world then knows. */
export async function runOldRelease(build, storage) {
  const now = Date.now();
  const app = await startReceiver(() => 503);
  const vars = { ...VARS, ...SECRETS, CLOCK: { stoppedAt: now }, STAND_IN: app.url };
  const worker = await startWorker({ build, storage, vars, entry: ENTRY });
  try {
    const { version } = await (await fetch(`${worker.url}/health`)).json();
    if (version !== "0.1.0") throw new Error(`${build} holds ${version}, not 0.1.0`);
    return { worker, notes: { now, ...(await putRunsToSleep(worker, app, now)) } };
  } catch (error) {
    await worker.stop();
    throw error;
  } finally {
    await app.close();
  }
}

async function putRunsToSleep(worker, app, now) {
  const api = async (...request) => bodyOf(await worker.api(...request));
  const stripe = { source: "stripe", secret: STRIPE_SECRET };
  const subscribers = [{ id: "ledger", filter: "event.id == 'evt_paid'", url: `${APP}/ledger` }];
  const { url } = await api("PUT", "/endpoints/shop", { ...stripe, subscribers });
  await api("PUT", "/endpoints/quiet", stripe);

  const waiters = {};
  const requests = {};
  const sleep = async (name, fields, endpoint = "shop") => {
    const resume = { url: `${APP}/resume?token=${name}` };
    requests[name] = { match: { [ORDER_PATH]: name }, resume, context: name, ...fields };
    waiters[name] = await api("POST", `/endpoints/${endpoint}/waiters`, requests[name]);
  };
  await sleep("paid", { idempotencyKey: "pay-1" });
  await sleep("named", { resume: { orchestrator: "app" } });
  await sleep("job", { match: undefined });
  await sleep("polled", { resume: undefined });
  await sleep("cancelled");
  await sleep("owed");
  await sleep("soon", { timeout: "1s" }, "quiet");
  await sleep("later", { timeout: "3s" }, "quiet");

  // The app is down, so this one's callback is still owed at the upgrade.
  const event = payment("owed");
  const timestamp = Math.floor(now / 1_000);
  const ingest = worker.url + new URL(url).pathname;
  const { deliveryId } = bodyOf(await sendStripe(ingest, STRIPE_SECRET, event, { timestamp }));
  const { headers, text } = await app.next();
  await eventually(
    async () => (await api("GET", `/waiters/${waiters.owed.id}`)).callbacks[0].lastError,
  );
  const owed = { event, deliveryId, callbackId: headers["webhook-id"], text };
  return { url, waiters, keyedRequest: requests.paid, owed };
}

/** Saves the notes, and as SQL each database of a stopped Worker, with workerd's own list of alarms. */
export function save(storage, notes) {
  rmSync(DATABASES, { recursive: true, force: true });
  for (const name of globSync("**/*.sqlite", { cwd: storage })) {
    const database = new DatabaseSync(join(storage, name));
    writeFileSync(withFolder(join(DATABASES, name.replace(/ite$/, ""))), dump(database));
    database.close();
  }
  writeFileSync(NOTES, `${JSON.stringify(notes, null, 2)}\n`);
}

/** Writes what was saved into `storage`. */
export function restore(storage) {
  for (const name of globSync("**/*.sql", { cwd: DATABASES })) {
    const database = new DatabaseSync(withFolder(join(storage, `${name}ite`)));
    database.exec(`BEGIN; ${readFileSync(join(DATABASES, name), "utf8")} COMMIT;`);
    database.close();
  }
  return { notes: JSON.parse(readFileSync(NOTES, "utf8")) };
}

function withFolder(file) {
  mkdirSync(dirname(file), { recursive: true });
  return file;
}

function dump(database) {
  const column = (query) => database.prepare(query).all().flatMap(Object.values);
  const made = column("SELECT sql FROM sqlite_schema WHERE sql NOT NULL");
  const rows = column("SELECT name FROM sqlite_schema WHERE type = 'table'").flatMap((table) => {
    const quoted = column(`SELECT 'quote("' || name || '")' FROM pragma_table_info('${table}')`);
    return column(`SELECT concat_ws(', ', ${quoted.join()}) FROM ${table}`).map(
      (values) => `INSERT INTO ${table} VALUES (${values})`,
    );
  });
  return `${[...made, ...rows].join(";\n")};\n`;
}
