/** The CLI's reference, from the table that also gives its parser and its help. */

import type { Command, Option } from "../../client/cli/command.ts";
import { COMMANDS } from "../../client/cli/commands/index.ts";
import { API_OPTIONS } from "../../client/cli/connect.ts";
import { code, prose } from "./markdown.ts";

const SHARED: Option[] = Object.values(API_OPTIONS);

/** The options that most commands share, and then a section for each command. */
export async function commands(): Promise<string> {
  const all = await Promise.all(
    [...COMMANDS].map(async ([name, load]) => ({ name, ...(await load()) })),
  );
  const others = all
    .filter(({ options }) => !Object.keys(API_OPTIONS).every((name) => name in options))
    .map(({ name }) => code(name));
  return [
    `Every command but ${new Intl.ListFormat("en-GB").format(others)} takes these options:`,
    optionList(Object.entries(API_OPTIONS)),
    ...all.map(section),
  ].join("\n\n");
}

function section(command: Command & { name: string }): string {
  const { name, positionals = [], summary, details = [], options } = command;
  const usage = positionals.length > 0 ? [`${code([name, ...positionals].join(" "))}:`] : [];
  return [
    `### ${name}`,
    prose([...usage, `${summary}.`, ...details].join(" ")),
    optionList(Object.entries(options).filter(([, option]) => !SHARED.includes(option))),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function optionList(options: [string, Option][]): string {
  return options
    .map(([name, { value = "", help }]) => `- ${code(`--${name} ${value}`.trim())}: ${prose(help)}`)
    .join("\n");
}
