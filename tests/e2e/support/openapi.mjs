import assert from "node:assert/strict";
import Ajv from "ajv/dist/2020.js";
import document from "../../../docs/openapi.json" with { type: "json" };
import { jsonOrUndefined } from "./receiver.mjs";

export { document };
export const API_PREFIX = "/api/v1/webhooks";

const ajv = new Ajv({
  allowUnionTypes: true,
  strictTypes: false,
  formats: { "date-time": (text) => new Date(text).toJSON() === text },
  keywords: ["components"],
});
const validators = new Map();

/** Follows a `$ref`, if that is what `node` is. */
export function resolve(node) {
  const keys = node?.$ref?.split("/").slice(1);
  return keys ? keys.reduce((parent, key) => parent[key], document) : node;
}

export const operations = Object.entries(document.paths).flatMap(([path, item]) =>
  Object.entries(item)
    .filter(([key]) => key !== "parameters")
    .map(([method, operation]) => ({
      ...operation,
      method: method.toUpperCase(),
      path,
      pattern: new RegExp(`^${path.replace(/\{\w+\}/g, "[^/]+")}$`),
      queryNames: (operation.parameters ?? []).map((parameter) => resolve(parameter).name),
      bodySchema: operation.requestBody?.content["application/json"]?.schema,
    })),
);

export function assertFits(schema, value, what) {
  if (!validators.has(schema)) {
    validators.set(schema, ajv.compile({ ...schema, components: document.components }));
  }
  const validate = validators.get(schema);
  if (validate(value)) return;
  const faults = validate.errors.map(
    ({ instancePath, message, params }) => `${instancePath} ${message} ${JSON.stringify(params)}`,
  );
  const shown = JSON.stringify(value)?.slice(0, 2000);
  assert.fail(`${what} departs from openapi.json:\n${faults.join("\n")}\n${shown}`);
}

export function assertDocumentedCallback(body) {
  const { schema } = document.webhooks.callback.post.requestBody.content["application/json"];
  assertFits(schema, body, "The callback");
}

/** Fails unless the answer is documented, and so is a request that succeeded. Gives the operation. */
export function assertDocumented({ method, url, body }, response) {
  const operation = operations.find(
    (each) => each.method === method && each.pattern.test(url.pathname),
  );
  assert.ok(operation, `${method} ${url.pathname} is not in openapi.json`);
  assertDocumentedResponse(operation, response);
  // What a request to an ingest URL holds is the provider's business.
  if (response.status === 200 && !operation.tags.includes("Ingest")) {
    assertDocumentedRequest(operation, url, body);
  }
  return operation;
}

function assertDocumentedResponse({ operationId, responses }, { status, headers, body, text }) {
  const what = `${operationId}'s ${status}`;
  const documented = resolve(responses[status] ?? responses[`${String(status)[0]}XX`]);
  assert.ok(documented, `${what} is not in openapi.json: ${text}`);
  for (const name of Object.keys(documented.headers ?? {})) {
    assert.ok(headers.has(name), `${what} lacks ${name}`);
  }
  if (!documented.content) return;
  const type = headers.get("content-type")?.split(";")[0];
  assert.ok(documented.content[type], `${what} has the undocumented type ${type}`);
  assertFits(documented.content[type].schema, type === "application/json" ? body : text, what);
}

function assertDocumentedRequest({ operationId, queryNames, bodySchema }, url, body) {
  for (const name of url.searchParams.keys()) {
    const isKnown = queryNames.includes(name) || queryNames.includes(`filter[${name}]`);
    assert.ok(isKnown, `${operationId} took the undocumented parameter ${name}`);
  }
  const sent = typeof body === "string" ? jsonOrUndefined(body) : body;
  if (bodySchema && sent !== undefined) assertFits(bodySchema, sent, `${operationId}'s request`);
}
