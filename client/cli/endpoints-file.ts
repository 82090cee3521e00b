/** Reads the endpoints file: JSON with comments. Every complaint names its line. */

import { existsSync } from "node:fs";
import {
  findNodeAtLocation,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { parse } from "../core/json.ts";
import { readText } from "../local/files.ts";
import { UserFacingError } from "../local/user-facing-error.ts";

/** Where a project declares its endpoints, unless `--file` says otherwise. */
export const ENDPOINTS_FILE = "hookwait.endpoints.jsonc";

/** The option of every command that reads the endpoints file. */
export const FILE_OPTION = {
  file: { value: "FILE", help: `The endpoints file. Default: ${ENDPOINTS_FILE}` },
} as const;

/** One entry of the endpoints file. */
export interface DeclaredEndpoint {
  id: string;
  /** The environment variable that holds its secret. */
  secretVariable: string | undefined;
  /** Its fields but the secret, with `$env` values filled in. Throws if one is not set. */
  settings(): Record<string, unknown>;
  /** `file:line` of the field that an API error names, or else of the endpoint. */
  placeOf(apiMessage: string): string;
}

/** The endpoints that a file declares, in its order. */
export function readEndpointsFile(path: string = ENDPOINTS_FILE): DeclaredEndpoint[] {
  if (path === ENDPOINTS_FILE && !existsSync(path)) {
    throw new UserFacingError(`This folder has no ${path}`, "`hookwait init` writes one.");
  }
  return new EndpointsFile(path).endpoints();
}

class EndpointsFile {
  readonly #path: string;
  readonly #text: string;

  constructor(path: string) {
    this.#path = path;
    this.#text = readText(path);
  }

  endpoints(): DeclaredEndpoint[] {
    const root = this.#parse();
    const members = this.#members(root, "The file");
    const { endpoints, ...others } = Object.fromEntries(members);
    for (const [name, node] of Object.entries(others)) {
      throw this.#refusal(node, `Unknown field "${name}". Endpoints go inside "endpoints"`);
    }
    if (!endpoints) throw this.#refusal(root, 'The file needs an "endpoints" object');
    return [...this.#members(endpoints, '"endpoints"')].map(([id, node]) =>
      this.#endpoint(id, node),
    );
  }

  #parse(): Node {
    // biome-ignore lint/suspicious/noControlCharactersInRegex: UTF-16 read as UTF-8 is full of NULs
    const misread = this.#text.search(/[\uFFFD\x00]/);
    if (misread >= 0)
      throw this.#refusal({ offset: misread }, "This is not UTF-8 text. Save the file as UTF-8");
    const errors: ParseError[] = [];
    const root = parseTree(this.#text, errors, { allowTrailingComma: true });
    const [first] = errors;
    if (root && !first) return root;
    const problem = first ? printParseErrorCode(first.error) : "";
    const words = problem.replace(/\B[A-Z]/g, " $&").toLowerCase();
    throw this.#refusal(first ?? { offset: 0 }, `Not valid JSON: ${words}`);
  }

  #endpoint(id: string, node: Node): DeclaredEndpoint {
    if (/^\.{0,2}$/.test(id)) throw this.#refusal(node, `"${id}" cannot be an endpoint's id`);
    const members = this.#members(node, `Endpoint "${id}"`);
    const secret = members.get("secret");
    members.delete("secret");
    const secretVariable = secret && this.#variableOf(secret);
    if (secret && !secretVariable) {
      throw this.#refusal(
        secret,
        'Keep the secret out of this file: write "secret": { "$env": "NAME" }',
      );
    }
    return {
      id,
      secretVariable,
      settings: () => this.#object(members),
      placeOf: (apiMessage) => this.#place(fieldNamedIn(apiMessage, node)),
    };
  }

  /** A repeated name is refused: one of the two would be dropped without a word. */
  #members(node: Node, what: string): Map<string, Node> {
    if (node.type !== "object") throw this.#refusal(node, `${what} must be an object: { ... }`);
    const members = new Map<string, Node>();
    for (const property of node.children ?? []) {
      const [key, value] = property.children as [Node, Node];
      if (members.has(key.value)) throw this.#refusal(key, `"${key.value}" is given twice`);
      members.set(key.value, value);
    }
    return members;
  }

  #object(members: Map<string, Node>): Record<string, unknown> {
    return Object.fromEntries([...members].map(([name, node]) => [name, this.#value(node)]));
  }

  #value(node: Node): unknown {
    if (node.type === "array") return node.children?.map((child) => this.#value(child));
    if (node.type === "number")
      return parse(this.#text.slice(node.offset, node.offset + node.length));
    if (node.type !== "object") return node.value;
    const variable = this.#variableOf(node);
    if (!variable) return this.#object(this.#members(node, "This"));
    const value = process.env[variable]?.trim();
    if (!value) throw this.#refusal(node, `${variable} is not set in the environment`);
    return value;
  }

  #variableOf(node: Node): string | undefined {
    const name = findNodeAtLocation(node, ["$env"]);
    if (!name) return undefined;
    if (node.children?.length === 1 && name.type === "string" && /^\w+$/.test(name.value))
      return name.value;
    throw this.#refusal(
      name,
      '"$env" takes the name of a variable, and stands alone in its object',
    );
  }

  #refusal(at: { offset: number }, message: string): UserFacingError {
    return new UserFacingError(`${this.#place(at)}: ${message}`);
  }

  #place({ offset }: { offset: number }): string {
    return `${this.#path}:${this.#text.slice(0, offset).split(/\r\n?|\n/).length}`;
  }
}

/** The API starts a complaint with the field's path (`subscribers[0].filter: ...`). */
function fieldNamedIn(apiMessage: string, endpoint: Node): Node {
  const steps = /^[\w.[\]-]+(?=:)/.exec(apiMessage)?.[0].match(/[\w-]+/g) ?? [];
  let node = endpoint;
  for (const step of steps) {
    node = findNodeAtLocation(node, [node.type === "array" ? Number(step) : step]) ?? node;
  }
  return node;
}
