// Reads what each Rust file imports. Paths are read from tokens, because the arguments of a macro
// have no other structure, so one reader serves `use` lines, code and macros.

import rust from "@ast-grep/lang-rust";
import { parse, registerDynamicLanguage } from "@ast-grep/napi";

registerDynamicLanguage({ rust });

const NAME = /^(\$crate|(r#)?[A-Za-z_]\w*)$/;
/** As in `#[serde(with = "crate::base::time")]`. */
const QUOTED_PATH = /^"((?:crate|super|self)(?:::\w+)+)"$/;

/**
 * Every token of a file but its comments, as `{ text, line, isString, inside }`. `inside` names the
 * inline modules round it.
 */
export function rustTokens(source) {
  const tokens = [];
  function visit(node, inside) {
    const kind = node.kind();
    // `pub(in crate::a)` says who may import an item, and imports nothing.
    if (/_comment$|^visibility_modifier$/.test(kind)) return;
    const isString = kind.endsWith("string_literal");
    if (isString || node.isLeaf()) {
      tokens.push({ text: node.text(), line: node.range().start.line + 1, isString, inside });
      return;
    }
    const within = kind === "mod_item" ? [...inside, node.field("name").text()] : inside;
    for (const child of node.children()) {
      visit(child, child.kind() === "declaration_list" ? within : inside);
    }
  }
  visit(parse("rust", source).root(), []);
  return tokens;
}

/** The imports among a crate's files, which are given as `{ path: tokens }`. */
export function rustImports(files) {
  const fileOf = new Map(Object.keys(files).map((file) => [moduleOf(file).join("::"), file]));
  const holderOf = (path) => fileOf.get(path.join("::")) ?? holderOf(path.slice(0, -1));
  return Object.entries(files).flatMap(([from, tokens]) =>
    [...pathsIn(tokens)].flatMap(({ segments, token }) => {
      const text = segments.join("::");
      const path = absolute(segments, [...moduleOf(from), ...token.inside]);
      return path[0] === "crate" ? [{ from, to: holderOf(path), line: token.line, text }] : [];
    }),
  );
}

function moduleOf(file) {
  const [_src, ...names] = file.replace(/(\/(lib|mod))?\.rs$/, "").split("/");
  return ["crate", ...names];
}

/** A path into another crate comes out as an item of `scope`, so as no import of another file. */
function absolute([first, ...rest], scope) {
  if (first === "crate" || first === "$crate") return ["crate", ...rest];
  const path = [...scope];
  for (const segment of [first, ...rest]) {
    if (segment === "super") path.pop();
    else if (segment !== "self") path.push(segment);
  }
  return path;
}

function* pathsIn(tokens) {
  let at = 0;
  const textAt = (offset) => tokens[at + offset]?.text ?? "";

  /** The paths that begin here: one, or each leaf of a `use` tree. */
  function* tree(prefix) {
    const token = tokens[at];
    if (textAt(0) === "{") {
      for (at++; at < tokens.length && textAt(0) !== "}"; ) {
        if (textAt(0) === "as") at += 2;
        else if (/^[{*]$/.test(textAt(0)) || NAME.test(textAt(0))) yield* tree(prefix);
        else at++;
      }
      at++;
    } else if (!NAME.test(textAt(0))) {
      at++;
      yield { segments: prefix, token };
    } else if (textAt(1) === "::") {
      at += 2;
      yield* tree([...prefix, token.text.replace("r#", "")]);
    } else {
      at++;
      yield { segments: [...prefix, token.text.replace("r#", "")], token };
    }
  }

  while (at < tokens.length) {
    const token = tokens[at];
    if (NAME.test(token.text) && textAt(1) === "::") {
      yield* tree([]);
      continue;
    }
    const quoted = QUOTED_PATH.exec(token.text)?.[1];
    if (quoted) yield { segments: quoted.split("::"), token };
    at++;
  }
}
