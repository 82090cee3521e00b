/** A delivery in each form that resumes a waiter by a path at its far end, as its body grows. */

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { gzipSync } from "node:zlib";
import { newOrders } from "../../events.mjs";
import { post } from "../../http.mjs";
import { sized } from "../../options.mjs";
import { startHookwait } from "../../servers.mjs";
import { Growth, LINEAR, SCALES, serverCpu } from "./growth.mjs";
import { bulk } from "./samples.mjs";

/** Much more than a hundred times this, once it is written as a form, would be refused. */
const BYTES = Math.min(10_000, sized(10_000, 500));
const SECRET = randomUUID();
const FORM = { "content-type": "application/x-www-form-urlencoded" };
const XML = { "content-type": "application/xml" };
const json = JSON.stringify;

function xml(name, value) {
  if (Array.isArray(value)) return value.map((each) => xml(name, each)).join("");
  const members = typeof value === "object" && Object.entries(value ?? {});
  const content = members
    ? members.map(([key, each]) => xml(`_${key.replace(/\W/g, "")}`, each)).join("")
    : `${value}`.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return `<${name}>${content}</${name}>`;
}

const asXml = (parts, ref) => `<e xmlns="urn:shop">${xml("part", parts)}<ref>${ref}</ref></e>`;
const asJson = (parts, ref) => json({ parts, ref });
const asFields = (parts, ref) => [
  ...parts.map((part, n) => [`part${n}`, json(part)]),
  ["ref", ref],
];
const multipart = ([name, value]) =>
  `--edge\r\ncontent-disposition: form-data; name="${name}"\r\n\r\n${value}\r\n`;

/** `write(parts, ref)` gives the body, in which `path` finds the `ref`. */
const FORMS = {
  JSON: { write: asJson },
  "JSON, with a filter that searches a list": {
    write: (parts, ref) => json({ words: [...json(parts).split(/\W+/), "last"], ref }),
    filter: "event.words contains 'last'",
  },
  "Gzipped JSON": {
    write: (parts, ref) => gzipSync(asJson(parts, ref)),
    headers: { "content-encoding": "gzip" },
  },
  "JSON in a string": {
    write: (parts, ref) => json({ Message: asJson(parts, ref) }),
    path: "event.Message.ref",
  },
  "JSON in base64": {
    write: (parts, ref) => json({ data: Buffer.from(asJson(parts, ref)).toString("base64") }),
    source: { wrapped: [{ path: "data", format: "base64" }] },
    path: "event.data.ref",
  },
  XML: { write: asXml, headers: XML, path: "event.e.ref" },
  "XML in a string": {
    write: (parts, ref) => json({ Message: asXml(parts, ref) }),
    path: "event.Message.e.ref",
  },
  "A form": {
    write: (parts, ref) => `${new URLSearchParams(asFields(parts, ref))}`,
    headers: FORM,
  },
  "A multipart form": {
    write: (parts, ref) => `${asFields(parts, ref).map(multipart).join("")}--edge--\r\n`,
    headers: { "content-type": "multipart/form-data; boundary=edge" },
  },
  "A batch in JSON": {
    write: (parts, ref) => json([...parts.map((part) => ({ part })), { ref }]),
    source: { batch: {} },
  },
  "A batch in XML": {
    write: (parts, ref) => `<e>${xml("part", parts)}<part><ref>${ref}</ref></part></e>`,
    headers: XML,
    source: { batch: { path: "e.part" } },
    path: "event.part.ref",
  },
};

export async function bodies() {
  const hookwait = await startHookwait();
  const growth = new Growth(serverCpu(hookwait));
  for (const [name, form] of Object.entries(FORMS)) {
    const { write, path = "event.ref", filter } = form;
    const source = { scheme: "shared-secret", placement: "bearer", ...form.source };
    const headers = { authorization: `Bearer ${SECRET}`, ...form.headers };
    await hookwait.declare({ source, secret: SECRET });
    for (const bytes of SCALES.map((scale) => scale * BYTES)) {
      const parts = bulk(bytes);
      await growth.time(name, [bytes / 1000, "KB as JSON"], LINEAR, async () => {
        const [ref] = newOrders(1);
        await hookwait.createWaiters([{ match: { [path]: ref }, filter }]);
        const request = post(hookwait.ingestUrl, headers, write(parts, ref));
        return () => hookwait.deliver([request]);
      });
      assert.equal((await hookwait.stats()).liveWaiters, 0, `${name} resumed nothing`);
    }
  }
  return growth.results();
}
