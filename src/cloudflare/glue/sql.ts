/**
 * Statements' parameters and rows, passed a value at a time. Such calls cost next to nothing, as
 * long as Rust keeps no handle to a JavaScript value.
 */

let parameters: unknown[] = [];
/** The values of the latest statement's rows, the last first. */
let values: SqlStorageValue[] = [];
let columns = 0;

/** Bytes are a view of WASM's memory, which holds still until the statement has run. */
export function bind(value: number | string | Uint8Array | undefined): void {
  parameters.push(value ?? null);
}

export function takeParameters(): unknown[] {
  const taken = parameters;
  parameters = [];
  return taken;
}

/** Runs a statement with what has been bound, and says how many rows it gave. */
export function execute(sql: SqlStorage, statement: string, hasRows: boolean): number {
  const cursor = sql.exec(statement, ...takeParameters());
  if (!hasRows) return 0;
  // Much faster than iterating `raw()`. A row's values are in column order, as long as no two
  // columns have one name, which the native tests check of every statement.
  const rows = cursor.toArray();
  values = [];
  for (const row of rows) values.push(...Object.values(row));
  values.reverse();
  columns = values.length / rows.length;
  return rows.length;
}

export function columnCount(): number {
  return columns;
}

/** 0 for null, 1 for a number, 2 for text and 3 for bytes. */
export function nextKind(): number {
  const value = values.at(-1);
  if (value === null) return 0;
  return typeof value === "number" ? 1 : typeof value === "string" ? 2 : 3;
}

export function takeValue(): SqlStorageValue | Uint8Array | undefined {
  const value = values.pop();
  return value instanceof ArrayBuffer ? new Uint8Array(value) : value;
}

/** Commits if `work` says so. Gives what storage threw, and leaves a trap in `work` to unwind. */
export function transact(storage: DurableObjectStorage, work: () => boolean): unknown {
  let stage = "not begun" as "not begun" | "working" | "committing" | "rolling back";
  try {
    storage.transactionSync(() => {
      stage = "working";
      stage = work() ? "committing" : "rolling back";
      // Only an exception rolls back.
      if (stage === "rolling back") throw stage;
    });
  } catch (thrown) {
    if (stage === "working") throw thrown;
    if (stage !== "rolling back") return thrown;
  }
  return undefined;
}
