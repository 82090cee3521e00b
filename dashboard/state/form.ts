/** Reading what was entered in a dialog. A field has the name that the API gives it. */

import { parse } from "../../client/core/json.ts";

/** A field's text, or undefined if it has none. */
export function textOf(fields: FormData, name: string): string | undefined {
  return String(fields.get(name) ?? "").trim() || undefined;
}

/** Those of the named fields that have text. */
export function givenOf<Name extends string>(
  fields: FormData,
  ...names: Name[]
): Partial<Record<Name, string>> {
  const all = names.map((name) => [name, textOf(fields, name)]);
  return Object.fromEntries(all.filter(([, text]) => text));
}

/** A field's JSON, or undefined if it has no text. `what` names it in the error. */
export function jsonOf<T = unknown>(fields: FormData, name: string, what: string): T | undefined {
  const text = textOf(fields, name);
  try {
    return text === undefined ? undefined : parse<T>(text);
  } catch (error) {
    throw new Error(`${what} is not valid JSON: ${(error as Error).message}`);
  }
}

/** The start of an error about one field, such as `subscribers[2].url: `, and its last name. */
const FIELD_PREFIX = /^(?:[\w[\]]+\.)*(\w+)(?:\[\d+\])?: /;

/** An error of the API, with the label of the field that it is about in place of its path. */
export function withLabel(message: string, form: HTMLFormElement | null): string {
  return message.replace(FIELD_PREFIX, (prefix, name) => {
    const label = form?.querySelector<HTMLInputElement>(`[name="${name}"]`)?.labels?.[0];
    return label ? `${label.textContent}: ` : prefix;
  });
}
