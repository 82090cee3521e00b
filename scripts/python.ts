/** The Python package's generated models, and its checks. */

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { pythonTools } from "./setup.ts";
import { run } from "./shell.ts";

export const PYTHON_MODELS = "python/src/hookwait/models.py";

/** What the client sends and reads. The types that these use come with them. */
const SCHEMAS =
  "Alert ApprovalRequest CallbackBody Cancellation CreatedWaiter LookbackPick StreamPage Target Waiter";

/** The text of the models, as the OpenAPI file at `path` gives them now. */
export function pythonModels(path: string): string {
  const openapi = JSON.parse(readFileSync(path, "utf8"));
  const { schemas } = openapi.components;
  // The client fetches an event that a callback left out.
  schemas.Output.required.push("event");
  // Without these the generator would give one a number for a name, and the other no keys.
  schemas.CallbackBody.oneOf[1].properties.waiters.items.title = "CallbackWaiter";
  schemas.Metadata.additionalProperties = { description: "Any JSON." };

  const flags = [
    "--input-file-type=openapi",
    "--output-model-type=typing.TypedDict",
    "--target-python-version=3.11",
    "--formatters=builtin",
    "--enum-field-as-literal=all",
    "--no-use-closed-typed-dict",
    "--use-title-as-name",
    "--use-schema-description",
    "--use-field-description",
    "--use-single-line-docstring",
    "--use-double-quotes",
    "--disable-warnings",
    `--custom-file-header="""The API's types. Generated from ${path} by \`npm run generate\`."""`,
    "--openapi-include-schemas",
    ...SCHEMAS.split(" "),
  ];
  const args = ["-m", "datamodel_code_generator", ...flags];
  const input = JSON.stringify(openapi);
  return `${execFileSync(pythonTools().python, args, { input, encoding: "utf8" }).trimEnd()}\n`;
}

export function lintPython(): void {
  const { python } = pythonTools();
  run(python, ["-m", "ruff", "check"]);
  run(python, ["-m", "ruff", "format", "--check"]);
  const cache = "--cache-dir=node_modules/.cache/mypy";
  run(python, ["-m", "mypy", "--strict", cache, "python/src/hookwait", "examples/python"]);
}

export function testPython(): void {
  const { python, wheels } = pythonTools();
  process.env.HOOKWAIT_TEST_WHEELS = wheels;
  // The engines are slow to compile, and the tests start each several times.
  delete process.env.PYTHONDONTWRITEBYTECODE;
  // Each process starts its own runtime and spends much of its time waiting on it.
  run(python, ["-m", "pytest", "--numprocesses=3", "--dist=loadfile", "tests/python"]);
}
