/**
 * JSON that keeps every digit of an integer past 2^53, which `JSON.parse` would round. Node 20 has
 * neither `JSON.rawJSON` nor a reviver that sees the source text.
 */

import { invalid } from "./errors.ts";

/** Every unsafe integer has 16 digits or more, so most texts are parsed only once. */
const LONG_NUMBER = /\d{16}/;
const INTEGER = /^-?\d+$/;
/** An escape, a quote or a number. A pattern for whole strings would overflow on a long one. */
const TOKEN = /\\.|"|-?\d[\d.eE+-]*/g;

type Whole = (digits: string) => unknown;

/** Whether `value` is too large for a number to hold every integer near it. */
function isUnsafeNumber(value: unknown): boolean {
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}

/** Such a number may have been rounded already, and would then name someone else's record. */
export function refuseRounded(name: string, value: unknown): void {
  if (!isUnsafeNumber(value)) return;
  throw invalid(
    `${name} is ${value}, which a number cannot hold exactly. Pass a string or a bigint`,
  );
}

/** As `JSON.parse`, but an integer past 2^53 becomes `whole(digits)`: a bigint by default. */
export function parse<T = unknown>(text: string, whole: Whole = BigInt): T {
  const rounded = JSON.parse(text);
  if (!LONG_NUMBER.test(text)) return rounded;
  return restore(rounded, JSON.parse(quoteUnsafeIntegers(text)), whole) as T;
}

function quoteUnsafeIntegers(text: string): string {
  let inString = false;
  return text.replace(TOKEN, (token) => {
    if (token === '"') inString = !inString;
    return !inString && INTEGER.test(token) && isUnsafeNumber(Number(token)) ? `"${token}"` : token;
  });
}

/** Walks both readings of one text. A number that is a string in the second was rounded. */
function restore(rounded: unknown, quoted: unknown, whole: Whole): unknown {
  if (typeof rounded === "number" && typeof quoted === "string") return whole(quoted);
  if (typeof rounded !== "object" || rounded === null) return rounded;
  const members = rounded as Record<string, unknown>;
  for (const key of Object.keys(members)) {
    members[key] = restore(members[key], (quoted as typeof members)[key], whole);
  }
  return members;
}

/** As `JSON.stringify`, but a bigint is written as a JSON number. */
export function stringify(value: unknown, indent?: number): string {
  const write = (standIn: (bigint: bigint) => number): string =>
    JSON.stringify(
      value,
      (_key, each) => (typeof each === "bigint" ? standIn(each) : each),
      indent,
    );
  const bigints: bigint[] = [];
  const withZeros = write((bigint) => {
    bigints.push(bigint);
    return 0;
  });
  if (bigints.length === 0) return withZeros;
  // The two texts differ only where a bigint goes. A marker could also be in a user's string.
  const withOnes = write(() => 1);
  let next = 0;
  return withZeros.replace(/0/g, (zero, at) =>
    withOnes[at] === zero ? zero : `${bigints[next++]}`,
  );
}
