import { join, resolve } from "node:path";
import { parseArgs } from "node:util";

export const ROOT = join(import.meta.dirname, "../..");
export const BUILD = resolve(process.env.HOOKWAIT_BUILD || join(ROOT, "build"));
export const USAGE =
  "Usage: npm run bench -- [NAME...] [--size=FRACTION] [--quick] [--previous=FOLDER] [--profile]";

const OPTIONS = {
  size: { type: "string" },
  quick: { type: "boolean" },
  previous: { type: "string" },
  profile: { type: "boolean" },
};

function parse() {
  try {
    const { values, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
    const size = Number(values.size ?? (values.quick ? 0.1 : 1));
    if (!(size >= 0.001 && size <= 10)) throw new Error("--size takes a number from 0.001 to 10.");
    const previous = values.previous && resolve(values.previous);
    return { ...values, size, previous, names: positionals };
  } catch (error) {
    console.error(`${error.message}\n${USAGE}`);
    process.exit(2);
  }
}

export const options = parse();

/** A count of things to do in one run, at the size that was asked for. */
export const sized = (count, least = 1) => Math.max(least, Math.round(count * options.size));

export const rounds = (count) => (options.quick ? 1 : count);
