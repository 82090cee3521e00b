// Reads what each TypeScript or JavaScript file imports, types and `import()` included.

import { posix } from "node:path";
import { Lang, parse } from "@ast-grep/napi";

const RELATIVE_SPECIFIER = {
  kind: "string",
  regex: "^.\\.\\.?/",
  any: [
    { inside: { kind: "import_statement", field: "source" } },
    { inside: { kind: "export_statement", field: "source" } },
    { inside: { kind: "arguments", follows: { kind: "import" } } },
  ],
};

/** The relative imports of files that are given as `{ path: text }`. */
export function typescriptImports(files) {
  return Object.entries(files).flatMap(([from, source]) => {
    const root = parse(from.endsWith("x") ? Lang.Tsx : Lang.TypeScript, source).root();
    return root.findAll({ rule: RELATIVE_SPECIFIER }).map((node) => {
      const text = node.text().slice(1, -1);
      const to = posix.join(posix.dirname(from), text);
      return { from, to, line: node.range().start.line + 1, text };
    });
  });
}
