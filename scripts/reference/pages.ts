/** The pages of the manual that have generated parts. The prose around those is written by hand. */

import { readFileSync } from "node:fs";
import { commands } from "./commands.ts";
import { endpointFields, routes } from "./routes.ts";
import { settings } from "./settings.ts";

const PART = /^(<!-- Made from .* -->\n)[\s\S]*?(?=^<!-- End -->$)/gm;

/** Each such page's path, and the text that it should have now. */
export async function referencePages(openapiPath: string): Promise<[string, string][]> {
  const openapi = JSON.parse(readFileSync(openapiPath, "utf8"));
  const pages = {
    "docs/api.md": [routes(openapi), endpointFields(openapi)],
    "docs/cli.md": [await commands()],
    "docs/settings.md": settings(),
  };
  return Object.entries(pages).map(([page, parts]) => [page, withParts(page, parts)]);
}

function withParts(page: string, parts: string[]): string {
  const text = readFileSync(page, "utf8").replaceAll("\r\n", "\n");
  if (text.match(PART)?.length !== parts.length) {
    throw new Error(`${page} must mark ${parts.length} generated parts`);
  }
  let next = 0;
  return text.replace(PART, (_, marker) => `${marker}\n${parts[next++]}\n\n`);
}
