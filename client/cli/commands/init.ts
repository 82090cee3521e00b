/** `hookwait init`: the files that a new project needs. */

import { existsSync, writeFileSync } from "node:fs";
import { configFor, findConfig, SIDE_CONFIG, WRANGLER_CONFIGS } from "../../local/config-file.ts";
import { command } from "../command.ts";
import { ENDPOINTS_FILE } from "../endpoints-file.ts";
import { section } from "../listing.ts";
import { columns, print } from "../terminal.ts";

const STARTER_ENDPOINTS = `// \`hookwait apply\` creates or updates these. Each key is the id that your code names.
{
  "endpoints": {
    "stripe": {
      "source": "stripe",
      // Read from the environment, so that this file can be committed.
      "secret": { "$env": "STRIPE_WEBHOOK_SECRET" }
    }
  }
}
`;

/** Writes a wrangler config and an endpoints file, where there are none. */
export const init = command({
  summary: "Write a wrangler config and an endpoints file",
  details: [`No file is replaced. Beside another Worker's config, ours is named ${SIDE_CONFIG}.`],
  options: {},
  async run() {
    const freeName = WRANGLER_CONFIGS.some(existsSync) ? SIDE_CONFIG : "wrangler.toml";
    create(findConfig() ?? freeName, configFor("."));
    create(ENDPOINTS_FILE, STARTER_ENDPOINTS);
    const steps = [
      ["npx hookwait dev", "run it here"],
      ["npx hookwait apply", "create the endpoints, with STRIPE_WEBHOOK_SECRET set"],
      ["npx hookwait deploy", "put it on Cloudflare"],
    ];
    print(section("Next:", columns(steps)));
  },
});

function create(path: string, content: string): void {
  const isNew = !existsSync(path);
  if (isNew) writeFileSync(path, content);
  print(`${isNew ? "Wrote" : "Kept"} ${path}`);
}
