/** All of the CLI's output. Much of it is text from webhooks, so none of it may drive the terminal. */

import { stringify } from "../core/json.ts";
import { UserFacingError } from "../local/user-facing-error.ts";

/** Control characters, line separators, and the marks that reorder text. */
const UNSAFE = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Each unsafe character, line breaks included, becomes its JSON escape. */
function visible(text: string): string {
  return text.replace(UNSAFE, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Each string is one line, whatever it holds. */
type Lines = string | string[];

function joined(lines: Lines): string {
  return [lines]
    .flat()
    .map((line) => `${visible(line)}\n`)
    .join("");
}

/** Results, on stdout. */
export function print(lines: Lines): void {
  process.stdout.write(joined(lines));
}

/** Progress and problems, on stderr. */
export function note(lines: Lines): void {
  process.stderr.write(joined(lines));
}

/** Prints a result for `--json`, with every digit of a large integer. */
export function printJson(value: unknown): void {
  print(jsonLines(value));
}

/** A value as indented JSON, in lines that `print` takes. */
export function jsonLines(value: unknown): string[] {
  return stringify(value, 2).split("\n");
}

/** A count with its noun, which takes an `s` in the plural. */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** One value in a table. */
export type Cell = string | number | null | undefined;

/** Lines with the cells in columns. An empty cell is a dash. */
export function columns(rows: Cell[][]): string[] {
  const cells = rows.map((row) => row.map((cell) => visible(String(cell ?? "-"))));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [index, cell] of row.entries()) {
      widths[index] = Math.max(widths[index] ?? 0, cell.length);
    }
  }
  const padded = (cell: string, index: number): string => cell.padEnd(widths[index] ?? 0);
  return cells.map((row) => row.map(padded).join("  ").trimEnd());
}

/** Names and values in two columns, without those that have no value. */
export function fields(record: Record<string, Cell>): string[] {
  return columns(Object.entries(record).filter(([, value]) => (value ?? "") !== ""));
}

/** Sets lines two spaces in, to go under a title. */
export function indented(lines: string[]): string[] {
  return lines.map((line) => `  ${line}`);
}

/** Prints an error and makes the exit code 1. */
export function reportFailure(error: unknown): void {
  const message = error instanceof Error ? error.message : String(error);
  note([`Error: ${message}`, ...(error instanceof UserFacingError ? error.advice : [])]);
  process.exitCode = 1;
}
