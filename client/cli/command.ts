/** A command is data: its options give both the parser and the help. */

import { parseArgs } from "node:util";
import { UserFacingError } from "../local/user-facing-error.ts";
import { columns, indented } from "./terminal.ts";

/** One `--option` of a command, for the parser and the help. */
export interface Option {
  help: string;
  /** What the help calls its value. An option without one is a flag. */
  value?: string;
  multiple?: true;
}

type Options = Record<string, Option>;

/** What the user gave for each option, typed by its kind. */
export type Values<T extends Options> = {
  [Name in keyof T]?: T[Name] extends { multiple: true }
    ? string[]
    : T[Name] extends { value: string }
      ? string
      : boolean;
};

/** One subcommand of `hookwait`: what it takes, its help and its work. */
export interface Command<T extends Options = Options> {
  /** `<required>` and `[optional]`, in order. */
  positionals?: string[];
  summary: string;
  details?: string[];
  options: T;
  run(options: Values<T>, ...positionals: string[]): Promise<void>;
}

/** A mistake in the arguments. It makes the exit code 2. */
export class UsageError extends UserFacingError {}

/** Declares a command, so that `run` gets the types of its options. */
export function command<const T extends Options>(definition: Command<T>): Command {
  return definition as Command;
}

/** The arguments for a command's `run`. Throws `UsageError` for any that do not fit. */
export function parseArguments(
  { options, positionals: expected = [] }: Command,
  args: string[],
): [Values<Options>, ...string[]] {
  const { values, positionals } = parseStrictly(options, args);
  const missing = expected[positionals.length];
  if (missing?.startsWith("<")) throw new UsageError(`Missing ${missing}`);
  const extra = positionals[expected.length];
  if (extra !== undefined) throw new UsageError(`Unexpected argument "${extra}"`);
  // An unset shell variable must not turn "this one" into "all of them".
  if ([...positionals, ...Object.values(values).flat()].includes("")) {
    throw new UsageError("An argument is empty");
  }
  return [values as Values<Options>, ...positionals];
}

function parseStrictly(options: Options, args: string[]): ReturnType<typeof parseArgs> {
  const parsers = Object.entries(options).map(([name, { value, multiple = false }]) => [
    name,
    { type: value ? "string" : "boolean", multiple },
  ]);
  try {
    return parseArgs({ args, options: Object.fromEntries(parsers), allowPositionals: true });
  } catch (error) {
    // The rest of Node's message is about `--`, which is seldom the mistake.
    throw new UsageError((error as Error).message.replace(/\.\s.*/s, ""));
  }
}

/** Reads an option's value as an integer from `least` to `most`. */
export function wholeNumber(option: string, text: string, least: number, most: number): number {
  const value = Number(text);
  if (/^\d+$/.test(text) && value >= least && value <= most) return value;
  throw new UsageError(`--${option} takes a whole number from ${least} to ${most}, not "${text}"`);
}

/** The lines that `hookwait <name> --help` prints. */
export function helpOf(name: string, { positionals = [], ...command }: Command): string[] {
  const options = Object.entries(command.options).map(([option, { value = "", help }]) => [
    `--${option} ${value}`,
    help,
  ]);
  return [
    ["Usage: hookwait", name, ...positionals, options.length > 0 ? "[options]" : ""].join(" "),
    "",
    `${command.summary}.`,
    ...(command.details ?? []),
    ...(options.length > 0 ? ["", ...indented(columns(options))] : []),
  ];
}
