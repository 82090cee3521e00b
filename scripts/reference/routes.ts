/** The API's routes and an endpoint's fields, from the OpenAPI file. */

import { code, table } from "./markdown.ts";

interface Operation {
  tags: string[];
  summary: string;
  security?: Record<string, unknown>[];
  parameters?: { in: string; name: string }[];
}

interface OpenApi {
  tags: { name: string }[];
  paths: Record<string, Record<string, Operation>>;
  components: {
    schemas: { EndpointRequest: { properties: Record<string, { description: string }> } };
  };
}

type Route = Operation & { method: string; path: string };

const PREFIX = "/api/v1/webhooks";
const ROLES: Record<string, string> = { readKey: "read", waiterKey: "run" };

/** A table for each subject under the API's prefix, and one for the routes outside it. */
export function routes({ tags, paths }: OpenApi): string {
  const all = Object.entries(paths).flatMap(([path, { parameters: _, ...operations }]) =>
    Object.entries(operations).map(([method, operation]) => ({ ...operation, method, path })),
  );
  const inside = all.filter(({ path }) => path.startsWith(PREFIX));
  const outside = all.filter((route) => !inside.includes(route));
  return [
    `These paths start with ${code(PREFIX)}:`,
    ...tags.flatMap(({ name }) => {
      const tagged = inside.filter((route) => route.tags.includes(name));
      return tagged.length > 0 ? routeTable(name, tagged) : [];
    }),
    "These start at the root:",
    routeTable("Route", outside),
  ].join("\n\n");
}

export function endpointFields({ components }: OpenApi): string {
  const fields = Object.entries(components.schemas.EndpointRequest.properties);
  return table(
    ["Field", "Meaning"],
    fields.map(([name, { description }]) => [code(name), description]),
  );
}

function routeTable(title: string, routes: Route[]): string {
  return table(
    [title, "Does", "Query", "Roles"],
    routes.map(({ method, path, summary, parameters = [], security }) => [
      code(`${method.toUpperCase()} ${path.replace(PREFIX, "")}`),
      summary,
      parameters
        .filter((it) => it.in === "query" && !it.name.startsWith("page["))
        .map(({ name }) => code(name.replace(/^filter\[(.*)\]$/, "$1")))
        .join(", "),
      roles(security),
    ]),
  );
}

function roles(security: Operation["security"]): string {
  if (security?.length === 0) return "No key";
  const schemes = (security ?? []).flatMap(Object.keys);
  return schemes.flatMap((scheme) => (ROLES[scheme] ? code(ROLES[scheme]) : [])).join(", ");
}
