/** Rewrites the files that are generated: the Rust tests write theirs, and the rest follow. */

import { readFileSync, writeFileSync } from "node:fs";
import { compile, type JSONSchema, type Options } from "json-schema-to-typescript";
import { PYTHON_MODELS, pythonModels } from "./python.ts";
import { referencePages } from "./reference/pages.ts";
import { setUpRust } from "./setup.ts";
import { run } from "./shell.ts";

const OPENAPI = "docs/openapi.json";
const API_TYPES = "client/core/generated/api.ts";
const BANNER = `/** The API's types. Generated from ${OPENAPI} by \`npm run generate\`. */\n`;

const OPTIONS: Partial<Options> = {
  bannerComment: "",
  ignoreMinAndMaxItems: true,
  style: { printWidth: 100 },
};

export async function generate(): Promise<void> {
  setUpRust();
  process.env.HOOKWAIT_UPDATE_DOCS = "1";
  run("cargo", ["test", "--locked", "--test=native", "is_current"]);
  writeFileSync(API_TYPES, await apiTypes());
  writeFileSync(PYTHON_MODELS, pythonModels(OPENAPI));
  for (const [page, text] of await referencePages(OPENAPI)) writeFileSync(page, text);
}

/** Throws if the client's types are not what the OpenAPI file gives now. */
export async function checkApiTypes(): Promise<void> {
  checkCurrent(API_TYPES, await apiTypes());
}

/** The same, for the Python package's. */
export function checkPythonModels(): void {
  checkCurrent(PYTHON_MODELS, pythonModels(OPENAPI));
}

/** The same, for the generated parts of the manual. */
export async function checkReference(): Promise<void> {
  for (const [page, text] of await referencePages(OPENAPI)) checkCurrent(page, text);
}

function checkCurrent(file: string, text: string): void {
  // Git may check a file out with Windows line endings.
  const held = readFileSync(file, "utf8").replaceAll("\r\n", "\n");
  if (held !== text) throw new Error(`${file} is stale. Run: npm run generate`);
}

async function apiTypes(): Promise<string> {
  const { components } = JSON.parse(readFileSync(OPENAPI, "utf8"), withTypeName);
  const schemas = Object.entries<JSONSchema>(components.schemas);
  const types = await Promise.all(schemas.map(([name, schema]) => compile(schema, name, OPTIONS)));
  return [BANNER, ...types].join("\n");
}

/**
 * Names the type where the generator would guess wrong. It copies a referenced type for each field
 * that describes it, and takes a schema that allows anything for an object.
 */
function withTypeName(_key: string, node: JSONSchema | null): JSONSchema | null {
  const description = node?.description;
  if (node?.$ref) return { description, tsType: node.$ref.split("/").pop() };
  const allowsAnything = typeof description === "string" && Object.keys(node ?? {}).length === 1;
  return allowsAnything ? { description, tsType: "unknown" } : node;
}
