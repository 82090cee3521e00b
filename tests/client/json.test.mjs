import assert from "node:assert/strict";
import { test } from "node:test";
import { parse, stringify } from "../../client/core/json.ts";

// As on Node 20: no rawJSON, and a reviver is not shown the source text.
const nativeParse = JSON.parse;
delete JSON.rawJSON;
JSON.parse = (text, reviver) => nativeParse(text, reviver && ((key, value) => reviver(key, value)));

test("an integer past 2^53 is read whole, wherever it is", () => {
  const text = '{"a":[9007199254740993,{"__proto__":-9007199254740993}],"safe":9007199254740991}';
  const { a, safe } = parse(text);
  assert.equal(a[0], 9007199254740993n);
  assert.deepEqual(Object.entries(a[1]), [["__proto__", -9007199254740993n]]);
  assert.equal(safe, 9007199254740991);
  assert.equal(stringify(parse(text)), text);
  assert.equal(parse(" 9007199254740993 ", String), "9007199254740993");
});

test("strings, keys, fractions and exponents are read as JSON.parse reads them", () => {
  const text = String.raw`{"9007199254740993":["\" 9007199254740993","\\",0.9007199254740993123,
    9007199254740993.5,9007199254740993e2,1e-9007199254740993,null,true,"9007199254740993"]}`;
  assert.deepEqual(parse(text), nativeParse(text));
  assert.deepEqual(parse(String.raw`["\\",9007199254740993]`), ["\\", 9007199254740993n]);
  assert.throws(() => parse("[09007199254740993]"), SyntaxError);
});

test("a bigint is written as a number, and zeros beside it stay", () => {
  const value = { 0: [0, 10n, "0", -9007199254740993n, 0n, 1], at: new Date(0) };
  const expected = '{"0":[0,10,"0",-9007199254740993,0,1],"at":"1970-01-01T00:00:00.000Z"}';
  assert.equal(stringify(value), expected);
  assert.equal(stringify([10n], 2), "[\n  10\n]");
});
