/** Reads and writes the user's files, with errors that name the file. */

import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { parseEnv } from "node:util";
import { UserFacingError } from "./user-facing-error.ts";

/** A file's content as it is on disk. */
export function readBytes(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new UserFacingError(
      `Cannot read ${path}: ${code === "ENOENT" ? "no such file" : message}`,
    );
  }
}

/** A file's content as UTF-8, without a byte order mark. */
export function readText(path: string): string {
  return new TextDecoder().decode(readBytes(path));
}

/** The variables of a file in the `.env` format. */
export function readEnvFile(path: string): Record<string, string> {
  return parseEnv(readText(path)) as Record<string, string>;
}

/** As `readEnvFile`, but a missing file has no variables. */
export function readEnvFileIfAny(path: string): Record<string, string> {
  return existsSync(path) ? readEnvFile(path) : {};
}

/** Saves variables as a `.env` file, in one step, since it may be the only copy of a key. */
export function writeEnvFile(path: string, values: Record<string, string>): void {
  const quoted = (value: string): string => (/^[\w+/=:.-]*$/.test(value) ? value : `'${value}'`);
  const lines = Object.entries(values).map(([name, value]) => `${name}=${quoted(value)}\n`);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.new`, lines.join(""), { mode: 0o600 });
  renameSync(`${path}.new`, path);
}
