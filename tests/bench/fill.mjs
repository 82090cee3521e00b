/**
 * Adds records straight to a stopped endpoint's SQLite file: a million requests would take a quarter
 * of an hour. Each row is a copy of one that the Worker wrote, for another order, so only the columns
 * that tell rows apart are named here. Keys are made as src/endpoint/{ids,waiters/match_keys}.rs
 * make them, and are first checked against the Worker's.
 */

import assert from "node:assert/strict";
import { hash, randomBytes } from "node:crypto";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { databasesIn } from "../e2e/support/storage.mjs";
import { matchFor } from "./events.mjs";
import { keyFor } from "./servers.mjs";

const NONCE_BYTES = 8;
const MATCH_KEY_BYTES = 18;
const KEY_BYTES = 16;
/** Between one copy's time and the next: a million span under three hours. */
const STEP_MS = 10;
const TIMES = {
  waiters: ["created_at", "settled_at", "resumed_at"],
  deliveries: ["created_at"],
  callbacks: ["created_at", "updated_at", "round_from"],
};

/** Runs `work` as one transaction on the database of the server's only endpoint. */
export function inDatabase(server, work) {
  const files = databasesIn(join(server.storage, "EndpointObject"));
  const database = new DatabaseSync(files.find((it) => !it.endsWith("metadata.sqlite")));
  try {
    database.exec("PRAGMA journal_mode = DELETE; PRAGMA cache_size = -300000; BEGIN");
    const result = work(database);
    database.exec("COMMIT; PRAGMA journal_mode = WAL");
    return result;
  } finally {
    database.close();
  }
}

/** The API has made one waiter for each of `seeds`, of that index's shape. Orders take turns. */
export function addLiveWaiters(server, seeds, orders) {
  inDatabase(server, (database) => {
    let lastWaiter = lastRow(database, "waiters");
    const copiers = seeds.map((seed, shape) => copier(database, seed, shape));
    const nonces = randomBytes(orders.length * NONCE_BYTES);
    for (const [index, order] of orders.entries()) {
      const nonce = nonces.subarray(index * NONCE_BYTES, (index + 1) * NONCE_BYTES);
      copiers[index % copiers.length](++lastWaiter, nonce, order);
    }
    saveCounters(database);
  });
}

/** The order of the `n`th record that `multiply` leaves, from 2 on. */
export const copiedOrder = (order, n) => `${order}-${n}`;

/**
 * The endpoint holds one delivery, for `order`, and at most one ended waiter and one callback that
 * go with it. This makes that `count` of each, with the last at the time of the original. A pending
 * callback is next due in an hour.
 */
export function multiply(server, order, count) {
  const ownOrder = (text) => `replace(${text}, '${order}', '${copiedOrder(order, "")}' || n)`;
  const ownKey = `randomblob(${KEY_BYTES})`;
  const ifSet = (column) => `iif(${column} IS NULL, NULL, n)`;
  const columns = {
    waiters: {
      key: ownKey,
      delivery: ifSet("delivery"),
      resumed_by: ifSet("resumed_by"),
      targets: "json_set(targets, '$[0].callback', n)",
      details: ownOrder("details"),
    },
    deliveries: {
      dedupe_key: ownKey,
      first_resumed: ifSet("first_resumed"),
      size: `length(${ownOrder("CAST(event AS TEXT)")})`,
      details: `CAST(json_replace(CAST(details AS TEXT), '$.routes[0].callback', n) AS BLOB)`,
      event: `CAST(${ownOrder("CAST(event AS TEXT)")} AS BLOB)`,
    },
    callbacks: { delivery: "n", letter: "json_replace(letter, '$.subject.waiters.waiters[0]', n)" },
  };
  inDatabase(server, (database) => {
    database.exec("UPDATE callbacks SET leased_until = 0, due_at = due_at + 3600000");
    for (const [table, own] of Object.entries(columns)) multiplyRow(database, table, own, count);
    saveCounters(database);
  });
}

function multiplyRow(database, table, own, count) {
  const [row, ...others] = database.prepare(`SELECT * FROM ${table}`).all();
  if (!row) return;
  assert(row.seq === 1 && others.length === 0, `More than one row has been in ${table}`);
  const times = TIMES[table].filter((time) => time in row);
  const earlier = times.map((time) => `${time} = ${time} - ${count * STEP_MS}`);
  database.exec(`UPDATE ${table} SET ${earlier.join(", ")}`);
  const values = { seq: "n", nonce: `randomblob(${NONCE_BYTES})`, ...own };
  for (const time of times) values[time] = `${time} + n * ${STEP_MS}`;
  // From a copy, since SQLite would set aside every row of a statement that read its own table.
  database.exec(`
    CREATE TEMP TABLE original AS SELECT * FROM ${table};
    WITH RECURSIVE numbers (n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM numbers WHERE n < ${count})
    INSERT INTO ${table} SELECT ${Object.keys(row).map((column) => values[column] ?? column)}
    FROM numbers CROSS JOIN original;
    DROP TABLE original`);
}

function lastRow(database, table) {
  return database.prepare(`SELECT max(seq) AS last FROM ${table}`).get().last ?? 0;
}

/** Saves the counters as the endpoint would have after these rows, so that they have no tail. */
function saveCounters(database) {
  const saved = readDocument(database, "counters");
  const { waiting, lastArrival } = database
    .prepare(
      `SELECT (SELECT count(*) FROM waiters WHERE status = 'waiting') AS waiting,
        (SELECT created_at FROM deliveries ORDER BY seq DESC LIMIT 1) AS lastArrival`,
    )
    .get();
  const counters = {
    ...saved,
    waiting,
    lastWaiter: lastRow(database, "waiters"),
    savedAfterDelivery: lastRow(database, "deliveries"),
    unsweptSince: saved.unsweptSince ?? lastArrival,
  };
  const save = "UPDATE documents SET json = ? WHERE name = 'counters'";
  database.prepare(save).run(JSON.stringify(counters));
}

function readDocument(database, name) {
  return JSON.parse(database.prepare("SELECT json FROM documents WHERE name = ?").get(name).json);
}

function copier(database, seed, shape) {
  const [keyOf, matchKeyOf] = [keyMaker(database), matchKeyMaker(database, shape)];
  const row = database.prepare("SELECT * FROM waiters WHERE key = ?").get(keyOf(seed));
  assert(row, "Idempotency keys are no longer stored as this file expects");
  assert.equal(row.probe, matchKeyOf(seed), "Match keys are no longer made as this file expects");
  const details = row.details.split(seed);
  const own = { seq: "?1", nonce: "?2", probe: "?3", key: "?4", details: "?5" };
  const columns = Object.keys(row).map((column) => own[column] ?? column);
  const insert = database.prepare(
    `INSERT INTO waiters SELECT ${columns.join(", ")} FROM waiters WHERE seq = ${row.seq}`,
  );
  return (seq, nonce, order) =>
    insert.run(seq, nonce, matchKeyOf(order), keyOf(order), details.join(order));
}

function keyMaker(database) {
  const scope = Buffer.from([...readDocument(database, "config").idNonce, ...Buffer.alloc(8)]);
  return (order) =>
    hash("sha256", Buffer.concat([scope, Buffer.from(keyFor(order))]), "buffer").subarray(
      0,
      KEY_BYTES,
    );
}

function matchKeyMaker(database, shape) {
  const paths = Object.keys(matchFor("", shape)).sort();
  const json = JSON.stringify(paths);
  const { id } = database.prepare("SELECT id FROM shapes WHERE paths = ?").get(json);
  return (order) => {
    const match = matchFor(order, shape);
    const text = json + paths.map((path) => `${match[path].length}:${match[path]}`).join("");
    return `${id}:${hash("sha256", text, "base64").slice(0, (MATCH_KEY_BYTES / 3) * 4)}`;
  };
}
