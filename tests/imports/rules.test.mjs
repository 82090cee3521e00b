// Plants each kind of fault in a small sound tree, to show that the rules catch it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { violations } from "./support/rules.mjs";

const SOUND = {
  "src/lib.rs": "mod base; mod edge; mod endpoint; mod sender;",
  "src/base/mod.rs": "pub mod sql;",
  "src/base/sql.rs": "pub struct Db;",
  "src/edge/mod.rs": "mod high; mod low; pub use high::High;",
  "src/edge/high.rs": "use super::low::Low;",
  "src/edge/low.rs": "",
  "src/sender/mod.rs": "",
  "src/endpoint/mod.rs": "mod clock; mod store; mod waiters;",
  "src/endpoint/clock.rs": "",
  "src/endpoint/store/mod.rs": 'use crate::base::sql::Db; const ALL: &str = "SELECT * FROM t";',
  "src/endpoint/waiters/mod.rs": "mod create; mod settle;",
  "src/endpoint/waiters/create.rs": "use crate::endpoint::store::Store;",
  "src/endpoint/waiters/settle.rs": "use super::super::clock::now;",
  "client/core/high.ts": 'import { low } from "./low.ts";',
  "client/core/low.ts": "",
  "client/cli/main.ts": 'import { high } from "../core/high.ts";',
  "client/testing/index.ts": "",
  "dashboard/pages/home.tsx": 'import { a } from "../state/a.ts"; export const home = <p>{a}</p>;',
  "dashboard/pages/other.tsx": "",
  "dashboard/state/a.ts": 'import { low } from "../../client/core/low.ts";',
};

const planted = (path, text) => violations({ ...SOUND, [path]: text });

function assertCaught(path, text, expected) {
  const found = planted(path, text);
  assert.equal(found.length, 1, `${text}\n${found.join("\n")}`);
  assert.match(found[0], expected);
}

test("a sound tree passes", () => assert.deepEqual(violations(SOUND), []));

test("a cycle is reported with the file, line and import of each step", () => {
  assert.deepEqual(planted("src/edge/low.rs", "\nuse super::high::High;"), [
    `In src/edge, these import each other: high.rs, low.rs
  src/edge/high.rs:1 imports src/edge/low.rs (super::low::Low)
  src/edge/low.rs:2 imports src/edge/high.rs (super::high::High)`,
  ]);
});

test("a Rust cycle is caught however its import is written", () => {
  for (const text of [
    "use crate::edge::high::High;",
    "use self::super::high::*;",
    "use super::high as other;",
    "use crate::{base::sql::{self, Db as D}, edge::{high::{High}}};",
    "use {std::fmt, super::high::High};",
    "fn f() { if let Some(a) = b && c { super::high::call::<u8>() } }",
    "struct S(Vec<crate::edge::high::High>);",
    'fn f() { format!("{}", crate::edge::high::NAME); }',
    "macro_rules! m { () => { $crate::edge::high::call() }; }",
    "mod inner { use super::super::high::High; }",
    '#[serde(with = "super::high")] struct S;',
  ]) {
    assertCaught("src/edge/low.rs", text, /each other: high\.rs, low\.rs/);
  }
});

test("what only looks like a Rust import is none", () => {
  for (const text of [
    "/// See [`crate::edge::high::High`].\nstruct S; /* super::high */",
    'const S: &str = "use super::high::High;";',
    "pub(in crate::edge) struct S; pub(super) struct T;",
    "mod inner { use super::*; }",
    "use other_crate::high::High;",
  ]) {
    assert.deepEqual(planted("src/edge/low.rs", text), [], text);
  }
});

test("a child may not import from its parent's mod.rs", () => {
  for (const text of ["use super::High;", "use super::*;", "use crate::edge::{self};"]) {
    assertCaught("src/edge/low.rs", text, /parent's mod\.rs:\n.*low\.rs:1/);
  }
  assertCaught("src/endpoint/waiters/create.rs", "use crate::endpoint::Tx;", /parent's mod\.rs/);
  assertCaught("src/edge/low/part.rs", "", /low\.rs belongs in its folder/);
});

test("a cycle through a subfolder is caught, though no file is in one", () => {
  const create = "use super::waiters::create::create;";
  assertCaught("src/endpoint/clock.rs", create, /each other: clock\.rs, waiters/);
  const other = 'import "../pages/other.tsx";';
  assertCaught("dashboard/state/a.ts", other, /each other: pages, state/);
});

test("a cycle of three is caught", () => {
  const found = violations({
    "dashboard/a.ts": 'import "./b.ts";',
    "dashboard/b.ts": 'import "./c.ts";',
    "dashboard/c.ts": 'import "./a.ts";',
  });
  assert.equal(found.length, 1);
  assert.match(found[0], /each other: a\.ts, b\.ts, c\.ts/);
});

test("a TypeScript cycle is caught however its import is written", () => {
  for (const text of [
    'import { high } from "./high.ts";',
    'import type { High } from "./high.ts";',
    'export * from "./high.ts";',
    'export type { High } from "../core/high.ts";',
    'await import("./high.ts");',
    'type High = import("./high.ts").High;',
    'type High = typeof import("./high.ts");',
  ]) {
    assertCaught("client/core/low.ts", text, /each other: high\.ts, low\.ts/);
  }
});

test("an import from a layer above or beside is caught", () => {
  assertCaught("src/base/sql.rs", "use crate::edge::High;", /base may not import edge/);
  assertCaught("src/sender/mod.rs", "use crate::edge::High;", /sender may not import edge/);
  assertCaught("client/core/low.ts", 'import "../cli/main.ts";', /core may not import cli/);
  assertCaught("client/testing/index.ts", 'import "../cli/main.ts";', /testing may not import cli/);
  assertCaught("dashboard/state/a.ts", 'import "../../client/cli/main.ts";', /client's core/);
  assertCaught("client/core/low.ts", 'import "../../scripts/shell.ts";', /from outside it/);
});

test("a new top-level module must be given a layer", () => {
  assertCaught("src/loose.rs", "", /src\/loose\.rs has no layer/);
});

test("the endpoint's store imports no operation, and has all of the SQL", () => {
  assertCaught("src/endpoint/store/mod.rs", "use super::clock::now;", /store imports nothing/);
  for (const text of [
    "use crate::base::sql::{Db as Handle};",
    'const S: &str = "SELECT 1";',
    'const S: &str = concat!(r#"DELETE FROM "#, "waiters");',
    'const S: &str = " AND status = ?";',
  ]) {
    assertCaught("src/endpoint/clock.rs", text, /may hold SQL or a Db:\n.*clock\.rs:1/);
  }
});
