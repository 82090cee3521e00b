/** The tables that several commands print. */

import type { Callback } from "../core/wire.ts";
import { type Cell, columns, indented, note, print, printJson } from "./terminal.ts";

/** Each column's heading, and how to fill it. */
export type Table<T> = Record<string, (item: T) => Cell>;

/** The columns of a list of callbacks. */
export const CALLBACK_TABLE: Table<Callback> = {
  CREATED: (callback) => callback.createdAt,
  STATUS: (callback) => callback.status,
  DESTINATION: (callback) => callback.destination,
  FOR: (callback) => callback.subscriberId ?? callback.waiterId,
  ATTEMPTS: (callback) => callback.attempts,
  NEXT: (callback) => callback.nextAttemptAt,
  "LAST ERROR": (callback) => callback.lastError,
};

/** A line of headings, then a line for each item. */
export function tableLines<T>(table: Table<T>, items: T[]): string[] {
  const rows = items.map((item) => Object.values(table).map((cell) => cell(item)));
  return columns([Object.keys(table), ...rows]);
}

/** Prints up to `limit` items, as a table or as JSON, and notes if there are more. */
export function printList<T>(
  noun: string,
  table: Table<T>,
  items: T[],
  { json, limit = items.length }: { json: boolean | undefined; limit?: number },
): void {
  const shown = items.slice(0, limit);
  if (json) printJson(shown);
  else if (shown.length === 0) print(`No ${noun}.`);
  else print(tableLines(table, shown));
  if (items.length > limit) note(`These are the newest ${limit}. --limit shows more.`);
}

/** A titled block of a detailed view, or nothing if it has no lines. */
export function section(title: string, lines: string[]): string[] {
  return lines.length === 0 ? [] : ["", title, ...indented(lines)];
}
