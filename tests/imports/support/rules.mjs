// The rules of the layout, which docs/architecture.md explains.

import { rustImports, rustTokens } from "./rust.mjs";
import { typescriptImports } from "./typescript.mjs";

/** Lowest first. A member imports only from layers below its own, so never from one beside it. */
const LAYERS = {
  src: [
    ["base"],
    ["event"],
    ["source"],
    ["model"],
    ["registry", "sender", "endpoint", "edge"],
    ["cloudflare"],
    ["lib.rs"],
  ],
  client: [["core"], ["engines"], ["local", "index.ts"], ["testing", "cli"]],
};

const ENDPOINT_OUTSIDE_STORE = /^src\/endpoint\/(?!store\/)/;

const FORBIDDEN = [
  {
    rule: "The store imports nothing from the rest of the endpoint",
    from: /^src\/endpoint\/store\//,
    to: ENDPOINT_OUTSIDE_STORE,
  },
  { rule: "The client imports nothing from outside it", from: /^client\//, to: /^(?!client\/)/ },
  {
    rule: "The dashboard imports only the client's core",
    from: /^dashboard\//,
    to: /^(?!dashboard\/|client\/core\/)/,
  },
];

const SQL =
  /\b(SELECT|INSERT|UPDATE|DELETE FROM|REPLACE INTO|WHERE|ORDER BY|PRAGMA|(CREATE|ALTER|DROP) (TABLE|INDEX))\b|[=<>] \?|\.sql"$/;

/** A message for each broken rule in source files that are given as `{ path: text }`. */
export function violations(files) {
  const isRust = ([path]) => path.endsWith(".rs");
  const entries = Object.entries(files);
  const rust = Object.fromEntries(
    entries.filter(isRust).map(([path, text]) => [path, rustTokens(text)]),
  );
  const scripts = Object.fromEntries(entries.filter((entry) => !isRust(entry)));
  const imports = [...rustImports(rust), ...typescriptImports(scripts)]
    .filter(({ from, to }) => from !== to)
    .map((each) => ({ ...each, ...whereTheyPart(each) }));
  return [
    ...withoutLayer(Object.keys(files)),
    ...besideOwnFolder(Object.keys(rust)),
    ...imports.flatMap(brokenRules),
    ...cycles(imports),
    ...sqlOutsideStore(rust),
  ];
}

/** The deepest folder that holds both files, and the file or subfolder that each is in there. */
function whereTheyPart({ from, to }) {
  const [fromParts, toParts] = [from.split("/"), to.split("/")];
  const depth = fromParts.findIndex((part, index) => part !== toParts[index]);
  const folder = fromParts.slice(0, depth).join("/");
  return { folder, importer: fromParts[depth], imported: toParts[depth] };
}

function describe({ from, to, line, text }) {
  return `${from}:${line} imports ${to} (${text})`;
}

function layerOf(folder, member) {
  return LAYERS[folder].findIndex((layer) => layer.includes(member));
}

function withoutLayer(paths) {
  const messages = paths
    .map((path) => path.split("/"))
    .filter(([folder, member]) => folder in LAYERS && layerOf(folder, member) < 0)
    .map(
      ([folder, member]) => `${folder}/${member} has no layer in tests/imports/support/rules.mjs`,
    );
  return new Set(messages);
}

/** a.rs and a/ would count as two members, and hide a cycle that passes through both. */
function besideOwnFolder(paths) {
  return paths
    .filter((path) => paths.some((other) => other.startsWith(path.replace(/\.rs$/, "/"))))
    .map((path) => `${path} belongs in its folder, as mod.rs`);
}

function brokenRules(each) {
  const { folder, importer, imported } = each;
  const rules = FORBIDDEN.filter(({ from, to }) => from.test(each.from) && to.test(each.to)).map(
    ({ rule }) => rule,
  );
  if (imported === "mod.rs") rules.push("A child imports nothing from its parent's mod.rs");
  if (folder in LAYERS) {
    const layer = layerOf(folder, importer);
    if (layer >= 0 && layer <= layerOf(folder, imported)) {
      rules.push(`In ${folder}, ${importer} may not import ${imported}`);
    }
  }
  return rules.map((rule) => `${rule}:\n  ${describe(each)}`);
}

/** In each folder, the shortest cycle through each member. Imports that `brokenRules` covers are left out. */
function cycles(imports) {
  const found = new Map();
  const rest = imports.filter(
    ({ folder, imported }) => !(folder in LAYERS) && imported !== "mod.rs",
  );
  for (const [folder, within] of Map.groupBy(rest, (each) => each.folder)) {
    const importsOf = Map.groupBy(within, (each) => each.importer);
    for (const member of importsOf.keys()) {
      const cycle = shortestCycle(member, importsOf);
      if (!cycle) continue;
      const members = cycle.map(({ importer }) => importer).sort();
      const title = `In ${folder}, these import each other: ${members.join(", ")}`;
      if (!found.has(title)) found.set(title, [title, ...cycle.map(describe)].join("\n  "));
    }
  }
  return found.values();
}

function shortestCycle(start, importsOf) {
  // A Map's iterator reaches entries that are added meanwhile, which makes this breadth first.
  const routes = new Map([[start, []]]);
  for (const [member, route] of routes) {
    for (const each of importsOf.get(member) ?? []) {
      if (each.imported === start) return [...route, each];
      if (!routes.has(each.imported)) routes.set(each.imported, [...route, each]);
    }
  }
}

function sqlOutsideStore(rust) {
  return Object.entries(rust).flatMap(([path, tokens]) => {
    if (!ENDPOINT_OUTSIDE_STORE.test(path)) return [];
    const found = tokens.find(({ text, isString }) => (isString ? SQL.test(text) : text === "Db"));
    if (!found) return [];
    const [start] = found.text.split("\n");
    return [
      `Only the endpoint's store may hold SQL or a Db:\n  ${path}:${found.line} has ${start}`,
    ];
  });
}
